package ui

import (
	"slices"
	"strings"
	"testing"

	"fyne.io/fyne/v2/test"
	"pgregory.net/rapid"
)

func squeeze(text string) string { return strings.Join(strings.Fields(text), "") }

func TestTextFitsAndLosesNothing(t *testing.T) {
	test.NewTempApp(t).Settings().SetTheme(NewTheme())
	pieces := []string{"a", "word", " ", "  ", "\n", "модель", "模型", "。", "https://example.com/v1", strings.Repeat("W", 40), "%s", "**"}
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 12).Draw(t, "pieces"), "")
		width := float32(rapid.IntRange(30, 400).Draw(t, "width"))
		paragraph := Paragraph(text)
		label := Label(text)
		size := paragraph.measure(width)
		label.measure(width)
		if got := strings.Join(paragraph.lines, ""); squeeze(got) != squeeze(text) {
			t.Fatalf("the lines are %q", paragraph.lines)
		}
		if len(label.lines) != 1 || !strings.HasPrefix(squeeze(text), squeeze(strings.TrimSuffix(label.lines[0], "…"))) {
			t.Fatalf("the label is %q", label.lines)
		}
		for _, line := range slices.Concat(paragraph.lines, label.lines) {
			// Kerning across words may add a little.
			if got := paragraph.width(strings.TrimRight(line, " ")); got > width+2 {
				t.Fatalf("%q is %v wide", line, got)
			}
		}
		if again := paragraph.measure(size.Width); again != size {
			t.Fatalf("given the %v that it asked for, it wants %v", size, again)
		}
	})
}

func TestNoCharacterIsLeftAlone(t *testing.T) {
	test.NewTempApp(t).Settings().SetTheme(NewTheme())
	paragraph := Paragraph(strings.Repeat("模型", 10) + "。")
	paragraph.measure(paragraph.width(paragraph.text) - 1)
	if len(paragraph.lines) != 2 || len([]rune(paragraph.lines[1])) <= 2 {
		t.Errorf("the lines are %q", paragraph.lines)
	}
}

func TestRowServesFixedNodesFirst(t *testing.T) {
	test.NewTempApp(t).Settings().SetTheme(NewTheme())
	widths := Row(10, Shrink(Label(strings.Repeat("long ", 50))), nil, Box{W: 40, H: 1}, Spacer()).(row).widths(200)
	if widths[1] != 40 || widths[0] > 140 || widths[0] < 120 || widths[0]+widths[2] != 140 {
		t.Errorf("the widths are %v", widths)
	}
}

func TestAxisTop(t *testing.T) {
	for most, want := range map[int]int{0: 2, 2: 2, 3: 4, 11: 20, 650_000: 800_000, 1_000_000: 1_000_000} {
		if got := axisTop(most); got != want {
			t.Errorf("axisTop(%d) = %d, want %d", most, got, want)
		}
	}
}
