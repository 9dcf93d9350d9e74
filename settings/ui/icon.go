package ui

import (
	"fmt"
	"image"
	"image/color"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"github.com/srwiley/oksvg"
	"github.com/srwiley/rasterx"
)

// Glyph is the outline of an icon: an SVG path on a square of 24.
type Glyph string

const ring = "M3 12A9 9 0 0 1 21 12A9 9 0 0 1 3 12Z"

// The icons.
const (
	NoGlyph   Glyph = ""
	Tiles     Glyph = "M4 4H10V12H4ZM14 4H20V8H14ZM14 12H20V20H14ZM4 16H10V20H4Z"
	Cube      Glyph = "M12 3L20 7.5V16.5L12 21L4 16.5V7.5ZM4 7.5L12 12L20 7.5M12 12V21"
	Plug      Glyph = "M9 3V7M15 3V7M6 7H18V11A6 6 0 0 1 6 11ZM12 17V21"
	Layers    Glyph = "M12 3.5L21 8L12 12.5L3 8ZM3 12.2L12 16.7L21 12.2M3 16.4L12 20.9L21 16.4"
	Tree      Glyph = "M9 3H15V8H9ZM3 16H9V21H3ZM15 16H21V21H15ZM12 8V12M6 16V12H18V16"
	People    Glyph = "M6 7.5A3 3 0 0 1 12 7.5A3 3 0 0 1 6 7.5ZM3 20A6 6 0 0 1 15 20M16 4.7A3 3 0 0 1 16 10.3M17.5 14.5A6 6 0 0 1 21 20"
	Pencil    Glyph = "M4 20L5 15L16 4L20 8L9 19ZM13.5 6.5L17.5 10.5"
	Bars      Glyph = "M5 20V13M12 20V4M19 20V9"
	Pulse     Glyph = "M2.5 12H7L10 4.5L14 19.5L17 12H21.5"
	Sliders   Glyph = "M3 7H13M19 7H21M3 17H5M11 17H21M13 7A3 3 0 0 1 19 7A3 3 0 0 1 13 7ZM5 17A3 3 0 0 1 11 17A3 3 0 0 1 5 17Z"
	Flag      Glyph = "M5 21V4H19L16 8.5L19 13H5"
	Power     Glyph = "M12 3V11M7 6.3A8 8 0 1 0 17 6.3"
	Tick      Glyph = "M5 12.5L10 17.5L19 7"
	Cross     Glyph = "M6 6L18 18M18 6L6 18"
	Plus      Glyph = "M12 5V19M5 12H19"
	Up        Glyph = "M6 15L12 9L18 15"
	Down      Glyph = "M6 9L12 15L18 9"
	Forward   Glyph = "M9 6L15 12L9 18"
	Star      Glyph = "M12 3.5L14.6 9L20.5 9.8L16.2 14L17.3 20L12 17.1L6.7 20L7.8 14L3.5 9.8L9.4 9Z"
	Bin       Glyph = "M4 7H20M9 7V4H15V7M6.5 7L7.5 20H16.5L17.5 7"
	Elsewhere Glyph = "M14 4H20V10M20 4L11 13M10 6H4V20H18V14"
	Sheets    Glyph = "M9 9H20V20H9ZM5 15H4V4H15V5"
	Passed    Glyph = ring + "M8 12.3L11 15.2L16 9.3"
	Info      Glyph = ring + "M12 11.5V16.5M12 7.7V8"
	Failed    Glyph = ring + "M9 9L15 15M15 9L9 15"
	Alert     Glyph = "M12 3.5L21.5 20H2.5ZM12 10V13.8M12 16.8V17"
)

type icon struct {
	glyph Glyph
	color Color
	size  float32
}

// Icon is a glyph in a colour, or nil for NoGlyph.
func Icon(glyph Glyph, color Color, size float32) Node {
	return If(glyph != NoGlyph, icon{glyph, color, size})
}

func (i icon) measure(float32) fyne.Size { return fyne.NewSquareSize(i.size) }

func (i icon) draw(p *painter, r rect) {
	raster := p.icons.next()
	if ink := resolve(i.color); raster.glyph != i.glyph || raster.ink != ink {
		raster.glyph = i.glyph
		raster.ink = ink
		raster.drawn = nil
		raster.Generator = raster.generate
	}
	p.add(&raster.Raster, rect{r.x + (r.w-i.size)/2, r.y + (r.h-i.size)/2, i.size, i.size})
}

// iconRaster draws a glyph at the screen's own density. Fyne's SVG icons would
// not do: they can be recoloured and scaled only if they have no strokes.
type iconRaster struct {
	canvas.Raster
	glyph Glyph
	ink   color.Color
	drawn *image.RGBA
}

func (r *iconRaster) generate(w, h int) image.Image {
	if r.drawn != nil && r.drawn.Rect.Size() == image.Pt(w, h) {
		return r.drawn
	}
	r.drawn = image.NewRGBA(image.Rect(0, 0, w, h))
	red, green, blue, _ := r.ink.RGBA()
	const template = `<svg viewBox="0 0 24 24"><path d="%s" fill="none" stroke="#%02x%02x%02x" stroke-width="%f" ` +
		`stroke-linecap="round" stroke-linejoin="round"/></svg>`
	svg := fmt.Sprintf(template, r.glyph, red>>8, green>>8, blue>>8, float32(w)/12)
	shape, err := oksvg.ReadIconStream(strings.NewReader(svg))
	if err == nil {
		shape.SetTarget(0, 0, float64(w), float64(h))
		shape.Draw(rasterx.NewDasher(w, h, rasterx.NewScannerGV(w, h, r.drawn, r.drawn.Rect)), 1)
	}
	return r.drawn
}

type picture struct {
	image *canvas.Image
	size  float32
}

// Picture is a square image. Make it once, and show it in one place.
func Picture(resource fyne.Resource, size float32) Node {
	return picture{canvas.NewImageFromResource(resource), size}
}

func (n picture) measure(float32) fyne.Size { return fyne.NewSquareSize(n.size) }
func (n picture) draw(p *painter, r rect)   { p.add(n.image, r) }
