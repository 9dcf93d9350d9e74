package main

import (
	"cmp"
	"os"
	"strconv"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"

	"opencodex/settings/ui"
)

// look keeps the window's theme and scale those of the system, unless the user has chosen.
// Use it on the UI thread.
type look struct {
	// baseScale is what Fyne's own idea of the system's scale must be multiplied by.
	baseScale float64
	// systemTheme is "light" or "dark", or empty where Fyne knows it.
	systemTheme  string
	chosenTheme  string
	scalePercent int
	// applied is the theme and the scale that Fyne has.
	applied [2]string
}

func newLook(do func(func())) *look {
	l := &look{}
	l.baseScale, _ = strconv.ParseFloat(os.Getenv("FYNE_SCALE"), 64)
	if l.baseScale <= 0 {
		l.baseScale = systemScale()
	}
	l.systemTheme = followSystemTheme(func(name string) {
		do(func() {
			l.systemTheme = name
			l.apply()
		})
	})
	l.apply()
	return l
}

func (l *look) choose(name string, scalePercent int) {
	l.chosenTheme = name
	l.scalePercent = scalePercent
	l.apply()
}

func (l *look) apply() {
	name := cmp.Or(l.chosenTheme, os.Getenv("FYNE_THEME"), l.systemTheme)
	scale := strconv.FormatFloat(l.baseScale*float64(cmp.Or(l.scalePercent, 100))/100, 'f', 2, 64)
	if l.applied == [2]string{name, scale} {
		return
	}
	l.applied = [2]string{name, scale}
	colors := ui.NewTheme()
	switch name {
	case "light":
		colors.Variant = new(theme.VariantLight)
	case "dark":
		colors.Variant = new(theme.VariantDark)
	}
	_ = os.Setenv("FYNE_SCALE", scale) // Fyne has no other way to set it, and reads it with each new theme
	fyne.CurrentApp().Settings().SetTheme(colors)
}
