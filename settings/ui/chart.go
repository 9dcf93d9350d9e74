package ui

import (
	"cmp"
	"math"

	"fyne.io/fyne/v2"
)

// Bar is two amounts, one on the other: First in Accent, and Second in Second.
type Bar struct {
	Label         string
	First, Second int
}

// Chart is a row of bars, of which one may be selected.
type Chart struct {
	Bars []Bar
	// Format writes an amount on the axis.
	Format func(int) string
	// Selected is the index of a bar, or -1.
	Selected int
	Select   func(index int)
}

const axisWidth, chartHeight = 56, 150

// Chart shows the chart. A click or the arrow keys select a bar, and a second click or Space selects none.
func (k *Kit) Chart(id string, chart Chart) Node {
	control := k.Pressable(id, func(bool) Node { return chart }, func() { chart.Select(-1) })
	count := len(chart.Bars)
	control.step = func(by int) {
		next := max(min(chart.Selected+by, count-1), 0)
		if chart.Selected < 0 {
			next = count - 1
		}
		chart.Select(next)
	}
	control.point = func(fraction float32) {
		width := control.Size().Width
		i := min(int(math.Floor(float64((fraction*width-axisWidth)/(width-axisWidth)*float32(count)))), count-1)
		next := i
		if i < 0 || i == chart.Selected {
			next = -1
		}
		chart.Select(next)
	}
	return control
}

// axisTop returns a round number that is at least most, and whose half is whole.
func axisTop(most int) int {
	for power := 1; ; power *= 10 {
		for _, factor := range []int{2, 4, 6, 8, 10} {
			if factor*power >= most {
				return factor * power
			}
		}
	}
}

func (c Chart) measure(width float32) fyne.Size { return fyne.NewSize(width, chartHeight) }

func (c Chart) draw(p *painter, r rect) {
	most := 0
	for _, bar := range c.Bars {
		most = max(most, bar.First+bar.Second)
	}
	const emptyTop = 1000
	highest := axisTop(cmp.Or(most, emptyTop))
	plot := rect{r.x + axisWidth, r.y + 8, r.w - axisWidth, r.h - 30}
	base := plot.y + plot.h
	slot := plot.w / float32(max(len(c.Bars), 1))
	if c.Selected >= 0 {
		p.rect(rect{plot.x + slot*float32(c.Selected), plot.y, slot, plot.h}, AccentTint, Clear, 0, 0)
	}
	for half := range 3 {
		y := base - plot.h*float32(half)/2
		p.rect(rect{plot.x, y, plot.w, 1}, Hairline, Clear, 0, 0)
		Right(Label(c.Format(highest/2*half)).Size(11).Color(Muted)).draw(p, rect{r.x, y - 8, axisWidth - 8, 16})
	}
	const labelWidth = 64
	width := max(min(slot*0.7, 36), 1)
	every := int(ceil(labelWidth / slot))
	for i, bar := range c.Bars {
		centre := plot.x + slot*(float32(i)+0.5)
		first := length(bar.First, highest, plot.h)
		second := length(bar.Second, highest, plot.h)
		firstColor := Clear
		if first > 0 {
			firstColor = Accent
		}
		p.rect(rect{centre - width/2, base - first, width, first}, firstColor, Clear, 0, 0)
		secondColor := Clear
		if second > 0 {
			secondColor = Second
		}
		p.rect(rect{centre - width/2, base - first - second, width, second}, secondColor, Clear, 0, 0)
		if (len(c.Bars)-1-i)%every == 0 {
			label := Label(bar.Label).Size(11).Color(Muted)
			w := label.measure(2 * labelWidth).Width
			label.draw(p, rect{min(centre-w/2, r.x+r.w-w), base + 5, w, 16})
		}
	}
}

// length scales an amount, and keeps the smallest one visible.
func length(amount, full int, room float32) float32 {
	if amount <= 0 {
		return 0
	}
	return max(room*float32(amount)/float32(full), 1)
}

type meter struct {
	Bar
	full int
}

// Meter lays a Bar on its side, in a track that stands for full.
func Meter(bar Bar, full int) Node { return meter{bar, max(full, 1)} }

func (m meter) measure(width float32) fyne.Size { return fyne.NewSize(width, 8) }

func (m meter) draw(p *painter, r rect) {
	first := length(m.First, m.full, r.w)
	second := length(m.Second, m.full, r.w)
	p.rect(r, Well, Clear, 0, 0)
	firstColor := Clear
	if first > 0 {
		firstColor = Accent
	}
	p.rect(rect{r.x, r.y, first, r.h}, firstColor, Clear, 0, 0)
	secondColor := Clear
	if second > 0 {
		secondColor = Second
	}
	p.rect(rect{r.x + first, r.y, second, r.h}, secondColor, Clear, 0, 0)
}

type branches []bool

const branchWidth, deepestBranch = 24, 6

// Branches draws the lines of a tree before one of its rows. For each level
// down to the row's own, more says whether another row of that level follows.
func Branches(more []bool) Node { return branches(more[max(len(more)-deepestBranch, 0):]) }

func (b branches) measure(float32) fyne.Size { return fyne.NewSize(float32(len(b))*branchWidth, 0) }

func (b branches) draw(p *painter, r rect) {
	for level, more := range b {
		x := r.x + float32(level)*branchWidth + 14
		own := level == len(b)-1
		if more || own {
			height := r.h / 2
			if more {
				height = r.h
			}
			p.rect(rect{x, r.y, 1, height}, Outline, Clear, 0, 0)
		}
		if own {
			p.rect(rect{x, r.y + r.h/2, branchWidth - 8, 1}, Outline, Clear, 0, 0)
		}
	}
}
