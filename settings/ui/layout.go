package ui

import (
	"slices"

	"fyne.io/fyne/v2"
)

// Node is a piece of a view. A nil Node takes no room in a Row or a Column.
type Node interface {
	// measure returns the size that the node wants, given at most that width.
	measure(width float32) fyne.Size
	draw(p *painter, r rect)
}

// If returns the node if the condition holds, and else nil.
func If(condition bool, node Node) Node {
	if condition {
		return node
	}
	return nil
}

func present(nodes []Node) []Node {
	return slices.DeleteFunc(slices.Clone(nodes), func(n Node) bool { return n == nil })
}

type flexible struct {
	Node
	grows bool
}

// Grow gives the node an equal share of what its Row or Column has left.
func Grow(node Node) Node { return flexible{node, true} }

// Shrink lets the node give up width to the rest of its Row.
func Shrink(node Node) Node { return flexible{node, false} }

// Spacer pushes its neighbours apart.
func Spacer() Node { return Grow(Box{}) }

func grows(node Node) bool {
	f, ok := node.(flexible)
	return ok && f.grows
}

type alignment int

const (
	middle alignment = iota
	top
	stretch
)

type row struct {
	gap   float32
	align alignment
	nodes []Node
}

// Row puts nodes side by side, centred on one line.
func Row(gap float32, nodes ...Node) Node { return row{gap, middle, present(nodes)} }

// TopRow is a Row whose nodes hang from its top.
func TopRow(gap float32, nodes ...Node) Node { return row{gap, top, present(nodes)} }

// Columns is a Row whose nodes all take its height.
func Columns(gap float32, nodes ...Node) Node { return row{gap, stretch, present(nodes)} }

// widths serves the fixed nodes first, then those that shrink, then those that grow.
func (r row) widths(total float32) []float32 {
	widths := make([]float32, len(r.nodes))
	left := total - r.gap*float32(len(r.nodes)-1)
	growers := float32(0)
	for _, late := range []bool{false, true} {
		for i, node := range r.nodes {
			if f, isFlexible := node.(flexible); isFlexible != late {
				continue
			} else if f.grows {
				growers++
			} else {
				widths[i] = node.measure(max(left, 0)).Width
				left -= widths[i]
			}
		}
	}
	for i, node := range r.nodes {
		if grows(node) {
			widths[i] = max(left, 0) / growers
		}
	}
	return widths
}

func (r row) measure(width float32) fyne.Size {
	size := fyne.NewSize(r.gap*float32(max(len(r.nodes)-1, 0)), 0)
	for i, w := range r.widths(width) {
		wanted := r.nodes[i].measure(w)
		size.Width = size.Width + wanted.Width
		size.Height = max(size.Height, wanted.Height)
	}
	return size
}

func (r row) draw(p *painter, area rect) {
	x := area.x
	for i, w := range r.widths(area.w) {
		cell := rect{x, area.y, w, area.h}
		if r.align != stretch {
			cell.h = r.nodes[i].measure(w).Height
		}
		if r.align == middle {
			cell.y += round((area.h - cell.h) / 2)
		}
		r.nodes[i].draw(p, cell)
		x += w + r.gap
	}
}

type column struct {
	gap   float32
	nodes []Node
}

// Column stacks nodes, each at its full width. With no nodes it is nil.
func Column(gap float32, nodes ...Node) Node {
	nodes = present(nodes)
	if len(nodes) == 0 {
		return nil
	}
	return column{gap, nodes}
}

func (c column) measure(width float32) fyne.Size {
	size := fyne.NewSize(0, c.gap*float32(len(c.nodes)-1))
	for _, node := range c.nodes {
		wanted := node.measure(width)
		size.Width = max(size.Width, wanted.Width)
		size.Height = size.Height + wanted.Height
	}
	return size
}

func (c column) draw(p *painter, area rect) {
	heights := make([]float32, len(c.nodes))
	left := area.h - c.gap*float32(len(c.nodes)-1)
	growers := float32(0)
	for i, node := range c.nodes {
		if grows(node) {
			growers++
		} else {
			heights[i] = node.measure(area.w).Height
			left -= heights[i]
		}
	}
	for i, node := range c.nodes {
		if grows(node) {
			heights[i] = max(left, 0) / growers
		}
		node.draw(p, rect{area.x, area.y, area.w, heights[i]})
		area.y += heights[i] + c.gap
	}
}

// Box is a rectangle around a child, if it has one.
type Box struct {
	Child        Node
	Fill, Stroke Color
	Radius       float32
	// PadX and PadY are the space on each side of the child.
	PadX, PadY float32
	// W and H fix the size, unless they are zero.
	W, H float32
}

func (b Box) measure(width float32) fyne.Size {
	if b.W > 0 && b.H > 0 {
		return fyne.NewSize(b.W, b.H)
	}
	if b.W > 0 {
		width = b.W
	}
	size := fyne.NewSize(2*b.PadX, 2*b.PadY)
	if b.Child != nil {
		size = size.Add(b.Child.measure(width - 2*b.PadX))
	}
	if b.W > 0 {
		size.Width = b.W
	}
	if b.H > 0 {
		size.Height = b.H
	}
	return size
}

func (b Box) draw(p *painter, r rect) {
	p.rect(r, b.Fill, b.Stroke, 1, b.Radius)
	if b.Child != nil {
		b.Child.draw(p, rect{r.x + b.PadX, r.y + b.PadY, r.w - 2*b.PadX, r.h - 2*b.PadY})
	}
}

// Pad surrounds a node with space.
func Pad(x, y float32, node Node) Node { return Box{Child: node, PadX: x, PadY: y} }

// Width fixes a node's width.
func Width(width float32, node Node) Node { return Box{Child: node, W: width} }

// Rule is a horizontal line.
func Rule() Node { return Box{Fill: Hairline, H: 1} }

// Dot is a small disc.
func Dot(color Color) Node { return Box{Fill: color, W: 8, H: 8, Radius: 4} }

type placed struct {
	Node
	// x and y are the share of the spare room that goes before the node.
	x, y float32
}

// Center puts a node in the middle of its room.
func Center(node Node) Node { return placed{node, 0.5, 0.5} }

// Left puts a node, at its own size, at the left of its room.
func Left(node Node) Node { return placed{node, 0, 0.5} }

// Right puts a node, at its own size, at the right of its room.
func Right(node Node) Node { return placed{node, 1, 0.5} }

// Bottom puts a node in the middle of the bottom of its room.
func Bottom(node Node) Node { return placed{node, 0.5, 1} }

func (n placed) draw(p *painter, r rect) {
	size := n.measure(r.w)
	n.Node.draw(p, rect{r.x + round((r.w-size.Width)*n.x), r.y + round((r.h-size.Height)*n.y), size.Width, size.Height})
}

type readable struct{ Node }

// readableWidth is as wide as a page's content gets, so that labels stay near their controls.
const readableWidth = 920

// Readable centres a node in a wide window.
func Readable(node Node) Node { return readable{node} }

func (n readable) measure(width float32) fyne.Size { return n.Node.measure(min(width, readableWidth)) }

func (n readable) draw(p *painter, r rect) {
	width := min(r.w, readableWidth)
	n.Node.draw(p, rect{r.x + round((r.w-width)/2), r.y, width, r.h})
}

type over struct {
	Node
	top Node
}

// Over draws top, if it is not nil, on base.
func Over(base, top Node) Node { return over{base, top} }

func (n over) draw(p *painter, r rect) {
	n.Node.draw(p, r)
	if n.top != nil {
		n.top.draw(p, r)
	}
}
