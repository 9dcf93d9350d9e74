package ui

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"
)

// scroller shows a part of a taller node.
type scroller struct {
	widget.BaseWidget
	scroll  *container.Scroll
	content surface
	child   Node
}

func (k *Kit) scroller(id string) *scroller {
	return keep(k, id, func() *scroller {
		s := &scroller{}
		s.ExtendBaseWidget(s)
		s.content.extend(&s.content)
		s.content.painter.scroller = s
		s.content.paint = func(p *painter, r rect) {
			r.h = s.content.minimum.Height
			s.child.draw(p, r)
		}
		s.scroll = container.NewVScroll(&s.content)
		return s
	})
}

// Scroll shows as much of the child as there is room for.
func (k *Kit) Scroll(id string, child Node) Node {
	s := k.scroller(id)
	s.child = child
	return s
}

func (s *scroller) CreateRenderer() fyne.WidgetRenderer { return widget.NewSimpleRenderer(s.scroll) }

func (s *scroller) measure(width float32) fyne.Size { return s.child.measure(width) }

func (s *scroller) draw(p *painter, r rect) {
	s.content.minimum = fyne.NewSize(0, s.child.measure(r.w).Height)
	s.scroll.Offset.Y = max(min(s.scroll.Offset.Y, s.content.minimum.Height-r.h), 0)
	p.add(s, r)
	s.scroll.Refresh()
}

func (s *scroller) moveTo(offset float32) {
	offset = max(min(offset, s.content.minimum.Height-s.Size().Height), 0)
	if offset != s.scroll.Offset.Y {
		s.scroll.Offset.Y = offset
		s.scroll.Refresh()
	}
}

// show scrolls as little as it takes to show a span of the content.
func (s *scroller) show(y, height float32) {
	s.moveTo(min(max(s.scroll.Offset.Y, y+height-s.Size().Height), y))
}

// reveal scrolls to one of the content's controls. A nil scroller has nothing to do.
func (s *scroller) reveal(control fyne.CanvasObject) {
	if s == nil {
		return
	}
	y := control.Position().Y
	height := control.Size().Height
	if y < s.scroll.Offset.Y || y+height > s.scroll.Offset.Y+s.Size().Height {
		s.showClear(control)
	}
}

// showClear scrolls until a control has room around it, enough below for a toast.
func (s *scroller) showClear(control fyne.CanvasObject) {
	const above, below = 24, 80
	if s != nil {
		s.show(control.Position().Y-above, above+control.Size().Height+below)
	}
}

func (s *scroller) key(name fyne.KeyName) {
	const line = 40
	page := s.Size().Height - line
	all := s.content.minimum.Height
	s.moveTo(s.scroll.Offset.Y + map[fyne.KeyName]float32{
		fyne.KeyUp: -line, fyne.KeyDown: line, fyne.KeyPageUp: -page, fyne.KeyPageDown: page, fyne.KeyHome: -all, fyne.KeyEnd: all,
	}[name])
}

type list struct {
	count  int
	height float32
	row    func(i int) Node
}

// List scrolls rows of one height, and makes only those that can be seen.
func (k *Kit) List(id string, count int, height float32, row func(i int) Node) Node {
	s := k.scroller(id)
	s.child = list{count, height, row}
	s.scroll.OnScrolled = func(fyne.Position) { s.content.Refresh() }
	return s
}

func (l list) measure(width float32) fyne.Size { return fyne.NewSize(width, float32(l.count)*l.height) }

func (l list) draw(p *painter, r rect) {
	// One more row on each side gives Tab somewhere to go.
	offset := p.scroller.scroll.Offset.Y
	first := int(offset/l.height) - 1
	last := int((offset+p.scroller.Size().Height)/l.height) + 1
	for i := max(first, 0); i <= min(last, l.count-1); i++ {
		l.row(i).draw(p, rect{r.x, r.y + float32(i)*l.height, r.w, l.height})
	}
}
