package ui

import (
	"math"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/widget"
)

type rect struct{ x, y, w, h float32 }

func (r rect) inset(by float32) rect { return rect{r.x + by, r.y + by, r.w - 2*by, r.h - 2*by} }

func round(v float32) float32 { return float32(math.Round(float64(v))) }
func ceil(v float32) float32  { return float32(math.Ceil(float64(v))) }

// pool hands out the objects of the last drawing before it makes new ones.
type pool[T any] struct {
	items []*T
	used  int
}

func (p *pool[T]) next() *T {
	if p.used == len(p.items) {
		p.items = append(p.items, new(T))
	}
	p.used++
	return p.items[p.used-1]
}

// painter turns nodes into a flat list of canvas objects.
type painter struct {
	objects []fyne.CanvasObject
	texts   pool[canvas.Text]
	rects   pool[canvas.Rectangle]
	icons   pool[iconRaster]
	// scroller is what the drawing is inside of, if anything.
	scroller *scroller
}

// add places an object on whole pixels, which keeps edges and text sharp.
func (p *painter) add(object fyne.CanvasObject, r rect) {
	x := round(r.x)
	y := round(r.y)
	if at := fyne.NewPos(x, y); object.Position() != at {
		object.Move(at)
	}
	object.Resize(fyne.NewSize(round(r.x+r.w)-x, round(r.y+r.h)-y))
	p.objects = append(p.objects, object)
}

func (p *painter) rect(r rect, fill, stroke Color, strokeWidth, radius float32) {
	if fill == Clear && stroke == Clear {
		return
	}
	if stroke == Clear {
		strokeWidth = 0
	}
	shape := p.rects.next()
	shape.FillColor = resolve(fill)
	shape.StrokeColor = resolve(stroke)
	shape.StrokeWidth = strokeWidth
	shape.CornerRadius = min(radius, r.w/2, r.h/2)
	p.add(shape, r)
}

// surface is a widget that shows whatever its paint function draws.
type surface struct {
	widget.BaseWidget
	// self is the widget that embeds the surface.
	self    fyne.Widget
	paint   func(p *painter, r rect)
	minimum fyne.Size
	painter painter
}

func (s *surface) extend(self fyne.Widget) {
	s.self = self
	s.ExtendBaseWidget(self)
}

func (s *surface) CreateRenderer() fyne.WidgetRenderer { return surfaceRenderer{s} }

func (s *surface) redraw() {
	p := &s.painter
	p.objects = nil
	p.texts.used = 0
	p.rects.used = 0
	p.icons.used = 0
	if size := s.Size(); s.paint != nil && size.Width > 0 {
		s.paint(p, rect{0, 0, size.Width, size.Height})
	}
	canvas.Refresh(s.self)
}

type surfaceRenderer struct{ *surface }

func (r surfaceRenderer) Layout(fyne.Size)             { r.redraw() }
func (r surfaceRenderer) Refresh()                     { r.redraw() }
func (r surfaceRenderer) MinSize() fyne.Size           { return r.minimum }
func (r surfaceRenderer) Objects() []fyne.CanvasObject { return r.painter.objects }
func (r surfaceRenderer) Destroy()                     {}

// shield keeps the pointer from whatever is beneath it.
type shield struct {
	surface
	tapped func()
}

func (s *shield) Tapped(*fyne.PointEvent) {
	if s.tapped != nil {
		s.tapped()
	}
}

func (s *shield) MouseIn(*desktop.MouseEvent)    {}
func (s *shield) MouseMoved(*desktop.MouseEvent) {}
func (s *shield) MouseOut()                      {}

func newShield() *shield {
	s := &shield{}
	s.extend(s)
	return s
}
