package ui

import (
	"math"
	"strings"

	"fyne.io/fyne/v2"
)

// usable returns the controls on a surface that can take the keyboard, in the order of Tab.
func usable(s *surface) (controls []Control) {
	for _, object := range s.painter.objects {
		if area, scrolls := object.(*scroller); scrolls {
			controls = append(controls, usable(&area.content)...)
		}
		control, isControl := object.(Control)
		if disableable, ok := object.(fyne.Disableable); isControl && ok && !disableable.Disabled() {
			controls = append(controls, control)
		}
	}
	return controls
}

// FocusFirst draws the view and gives the keyboard to the first control whose id lacks the prefix.
func (k *Kit) FocusFirst(skippedPrefix string) {
	k.Render()
	for _, control := range usable(&k.root) {
		if !strings.HasPrefix(control.ID(), skippedPrefix) {
			k.canvas.Focus(control)
			return
		}
	}
}

// stepThroughRows moves the keyboard to the row above or below in a list, or into the list
// from outside it. It reports whether the key was for that.
func (k *Kit) stepThroughRows(name fyne.KeyName, area *scroller) bool {
	rows, isList := area.child.(list)
	step := map[fyne.KeyName]int{fyne.KeyUp: -1, fyne.KeyDown: 1}[name]
	if !isList || step == 0 {
		return false
	}
	rowOf := func(control Control) int { return int((control.Position().Y + control.Size().Height/2) / rows.height) }
	rightOf := func(control Control) float64 { return float64(control.Position().X + control.Size().Width) }
	controls := usable(&area.content)
	wantedRow := int(area.scroll.Offset.Y / rows.height)
	wantedRight := math.MaxFloat32
	for _, control := range controls {
		if control == k.canvas.Focused() {
			wantedRow = rowOf(control) + step
			wantedRight = rightOf(control)
		}
	}
	var nearest Control
	for _, control := range controls {
		if rowOf(control) == wantedRow && (nearest == nil || math.Abs(rightOf(control)-wantedRight) <= math.Abs(rightOf(nearest)-wantedRight)) {
			nearest = control
		}
	}
	if nearest != nil {
		k.canvas.Focus(nearest)
		area.content.Refresh()
	}
	return nearest != nil
}
