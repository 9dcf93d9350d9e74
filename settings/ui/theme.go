package ui

import (
	"image/color"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"
)

// Color is a role in the palette, which the theme turns into a light or a dark colour.
type Color = fyne.ThemeColorName

// The palette.
const (
	Clear    Color = ""
	Page     Color = theme.ColorNameBackground
	Sidebar  Color = "sidebar"
	Paper    Color = "paper"
	Well     Color = "well"
	Raised   Color = theme.ColorNameButton
	Hairline Color = theme.ColorNameSeparator
	Outline  Color = theme.ColorNameInputBorder
	Hover    Color = theme.ColorNameHover
	Ink      Color = theme.ColorNameForeground
	Muted    Color = "muted"
	Faint    Color = theme.ColorNameDisabled
	Accent   Color = theme.ColorNamePrimary
	OnAccent Color = theme.ColorNameForegroundOnPrimary
	Link     Color = theme.ColorNameHyperlink
	Good     Color = theme.ColorNameSuccess
	Caution  Color = theme.ColorNameWarning
	Bad      Color = theme.ColorNameError
	// Unset marks a switch, a checkbox or a radio button that is off.
	Unset Color = "unset"
	// Second is the second series of a chart.
	Second Color = "second"

	AccentTint  Color = "accentTint"
	GoodTint    Color = "goodTint"
	CautionTint Color = "cautionTint"
	BadTint     Color = "badTint"

	scrim  Color = "scrim"
	shadow Color = "dropShadow"
)

// Theme is our look, in the variant that the system asks for.
type Theme struct {
	fyne.Theme
	// Variant, if set, is used whatever the system asks for.
	Variant *fyne.ThemeVariant
	// colors holds the light and the dark colour, as 0xRRGGBBAA.
	colors map[Color][2]uint32
}

// NewTheme returns the theme.
func NewTheme() *Theme {
	return &Theme{Theme: theme.DefaultTheme(), colors: map[Color][2]uint32{
		Page: {0xF7F7F9FF, 0x19191DFF}, Sidebar: {0xEDEDF2FF, 0x121215FF}, Paper: {0xFFFFFFFF, 0x232329FF},
		Well: {0xEFEFF3FF, 0x18181CFF}, Raised: {0xFFFFFFFF, 0x33333BFF}, Hover: {0x2020400F, 0xFFFFFF14},
		Hairline: {0xE4E4EAFF, 0x313139FF}, Outline: {0xCDCDD7FF, 0x484853FF}, Unset: {0x8C8C99FF, 0x737380FF},
		Ink: {0x1B1B21FF, 0xEDEDF2FF}, Muted: {0x62626FFF, 0xA5A5B2FF}, Faint: {0xA0A0ACFF, 0x6C6C79FF},
		Accent: {0x4F59DCFF, 0x5E68E8FF}, OnAccent: {0xFFFFFFFF, 0xFFFFFFFF}, Link: {0x434CC9FF, 0xA3AAFFFF},
		Good: {0x187A45FF, 0x5CCB8DFF}, Caution: {0x9A5B00FF, 0xF2B452FF}, Bad: {0xC22F36FF, 0xFF8589FF},
		Second:     {0x22B3A4FF, 0x3CCDBEFF},
		AccentTint: {0xE8EAFDFF, 0x2C2F55FF}, GoodTint: {0xE7F6EDFF, 0x1F352AFF},
		CautionTint: {0xFDF3DFFF, 0x3A2F1CFF}, BadTint: {0xFDECECFF, 0x3E2528FF},
		scrim: {0x14142055, 0x000000A0}, shadow: {0x10102008, 0x00000018},

		theme.ColorNameInputBackground:     {0xFFFFFFFF, 0x1B1B20FF},
		theme.ColorNamePlaceHolder:         {0x747481FF, 0x8A8A97FF},
		theme.ColorNameSelection:           {0x4F59DC40, 0x7F88FF60},
		theme.ColorNameScrollBar:           {0x00000040, 0xFFFFFF40},
		theme.ColorNameScrollBarBackground: {},
		theme.ColorNameShadow:              {0x00000014, 0x00000050},
		theme.ColorNameMenuBackground:      {0xFFFFFFFF, 0x33333BFF},
	}}
}

// Color implements fyne.Theme.
func (t *Theme) Color(name fyne.ThemeColorName, variant fyne.ThemeVariant) color.Color {
	if t.Variant != nil {
		variant = *t.Variant
	}
	pair, ours := t.colors[name]
	if !ours {
		return t.Theme.Color(name, variant)
	}
	c := pair[0]
	if variant == theme.VariantDark {
		c = pair[1]
	}
	return color.NRGBA{R: uint8(c >> 24), G: uint8(c >> 16), B: uint8(c >> 8), A: uint8(c)} //nolint:gosec // takes the bytes apart
}

// Size implements fyne.Theme.
func (t *Theme) Size(name fyne.ThemeSizeName) float32 {
	switch name {
	case theme.SizeNameText:
		return bodySize
	case theme.SizeNameInnerPadding:
		return 7
	case theme.SizeNameInputRadius:
		return controlRadius
	case theme.SizeNameInlineIcon:
		return 16
	case theme.SizeNameScrollBar:
		return 10
	}
	return t.Theme.Size(name)
}

func resolve(name Color) color.Color {
	if name == Clear {
		return color.Transparent
	}
	return theme.Color(name)
}
