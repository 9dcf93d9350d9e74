package ui

import "fyne.io/fyne/v2"

type gauge struct {
	fraction float64
	fill     Color
}

// Gauge is a track of which a fraction is filled.
func Gauge(fraction float64, fill Color) Node { return gauge{min(fraction, 1), fill} }

func (g gauge) measure(width float32) fyne.Size { return fyne.NewSize(width, 6) }

func (g gauge) draw(p *painter, r rect) {
	fill := g.fill
	if g.fraction <= 0 {
		fill = Clear
	}
	p.rect(r, Well, Clear, 0, r.h/2)
	p.rect(rect{r.x, r.y, max(r.w*float32(g.fraction), r.h), r.h}, fill, Clear, 0, r.h/2)
}
