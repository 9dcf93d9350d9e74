package ui

import (
	"image/color"
	"math"
	"testing"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"
)

// luminance is WCAG's relative luminance.
func luminance(c color.Color) float64 {
	linear := func(channel uint32) float64 {
		v := float64(channel) / 0xFFFF
		linear := math.Pow((v+0.055)/1.055, 2.4)
		if v <= 0.04045 {
			linear = v / 12.92
		}
		return linear
	}
	r, g, b, _ := c.RGBA()
	return 0.2126*linear(r) + 0.7152*linear(g) + 0.0722*linear(b)
}

func TestColorsMeetWCAGContrast(t *testing.T) {
	const text, control = 4.5, 3
	for _, pair := range []struct {
		ink, ground Color
		least       float64
	}{
		{Ink, Paper, text}, {Muted, Paper, text}, {Muted, Sidebar, text}, {Muted, Raised, text}, {Muted, BadTint, text},
		{OnAccent, Accent, text}, {Link, AccentTint, text}, {Good, GoodTint, text}, {Caution, CautionTint, text}, {Bad, BadTint, text},
		{theme.ColorNamePlaceHolder, theme.ColorNameInputBackground, text},
		{Unset, Paper, control}, {Unset, Page, control}, {Accent, Paper, control},
	} {
		for name, variant := range map[string]fyne.ThemeVariant{"light": theme.VariantLight, "dark": theme.VariantDark} {
			a := luminance(NewTheme().Color(pair.ink, variant))
			b := luminance(NewTheme().Color(pair.ground, variant))
			if ratio := (max(a, b) + 0.05) / (min(a, b) + 0.05); ratio < pair.least {
				t.Errorf("%s on %s has a contrast of %.2f in the %s theme", pair.ink, pair.ground, ratio, name)
			}
		}
	}
}
