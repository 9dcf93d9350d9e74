package ui

import (
	"runtime"
	"sort"
	"strings"
	"unicode/utf8"

	"fyne.io/fyne/v2"
	"github.com/go-text/typesetting/segmenter"
)

const (
	bodySize = 13
	firstCJK = '\u2e80'
)

// Text is plain text. Its methods restyle it and return it.
type Text struct {
	text            string
	size            float32
	style           fyne.TextStyle
	color           Color
	wraps, centered bool
	keepsEnd        bool

	// lines is the text as it was last fitted, to the width fitted.
	lines  []string
	fitted float32
	widest float32
}

// Label is one line, which ends in an ellipsis if it has too little room.
func Label(text string) *Text {
	// No window is wide enough for more, and measuring it would take long.
	const longest = 400
	runes := []rune(strings.Join(strings.Fields(text), " "))
	return &Text{text: string(runes[:min(len(runes), longest)]), size: bodySize, color: Ink}
}

// Paragraph is text that wraps.
func Paragraph(text string) *Text { return &Text{text: text, size: bodySize, color: Ink, wraps: true} }

// Note is a small, quiet paragraph, or nil if the text is empty.
func Note(text string) Node { return If(text != "", Paragraph(text).Small().Color(Muted)) }

// Bold makes it bold.
func (t *Text) Bold() *Text { t.style.Bold = true; return t }

// Small makes it the size of a caption.
func (t *Text) Small() *Text { return t.Size(12) }

// Size sets its size in points.
func (t *Text) Size(size float32) *Text { t.size = size; return t }

// Color sets its colour.
func (t *Text) Color(color Color) *Text { t.color = color; return t }

// KeepEnd shortens it in the middle, for names that differ at their ends.
func (t *Text) KeepEnd() *Text { t.keepsEnd = true; return t }

// Centered centres each line.
func (t *Text) Centered() *Text { t.centered = true; return t }

func (t *Text) width(text string) float32 { return fyne.MeasureText(text, t.size, t.style).Width }

func (t *Text) lineHeight() float32 { return round(t.size * 1.4) }

func (t *Text) fit(width float32) {
	if t.lines != nil && width >= t.widest && width <= t.fitted {
		return
	}
	t.lines = nil
	t.fitted = width
	t.widest = 0
	for line := range strings.SplitSeq(t.text, "\n") {
		switch {
		case t.wraps:
			t.lines = append(t.lines, t.wrap(line, width)...)
		case t.width(line) > width:
			t.lines = append(t.lines, t.shorten([]rune(line), width))
		default:
			t.lines = append(t.lines, line)
		}
	}
	for _, line := range t.lines {
		t.widest = max(t.widest, min(ceil(t.width(line)), width))
	}
}

func (t *Text) shorten(runes []rune, width float32) string {
	const endLength = 12
	end := "…"
	if t.keepsEnd {
		end += string(runes[len(runes)-min(endLength, t.fitting(runes, width/2)):])
	}
	return string(runes[:t.fitting(runes, width-t.width(end))]) + end
}

// fitting counts the leading runes that fit the width.
func (t *Text) fitting(runes []rune, width float32) int {
	// No glyph that matters is narrower than two points.
	return sort.Search(min(len(runes), int(max(width, 0)/2)), func(n int) bool { return t.width(string(runes[:n+1])) > width })
}

// wrap breaks a line, and leaves no Chinese or Japanese character alone at its end.
func (t *Text) wrap(text string, width float32) []string {
	lines := t.breakLine(text, width)
	if last := []rune(lines[len(lines)-1]); len(lines) > 1 && len(last) > 0 && len(last) <= 2 && last[0] >= firstCJK {
		if evener := t.breakLine(text, width-3*t.size); len(evener) == len(lines) {
			return evener
		}
	}
	return lines
}

// breakLine breaks where Unicode allows, and inside a word only if that alone is too wide.
func (t *Text) breakLine(text string, width float32) (lines []string) {
	if len(text) < 200 && t.width(text) <= width {
		return []string{text}
	}
	var breaks segmenter.Segmenter
	breaks.Init([]rune(text))
	line := ""
	used := float32(0)
	for words := breaks.LineIterator(); words.Next(); {
		word := words.Line().Text
		needed := t.width(strings.TrimRight(string(word), " "))
		if line != "" && used+needed > width {
			lines = append(lines, strings.TrimRight(line, " "))
			line = ""
			used = 0
		}
		for needed > width && len(word) > 1 {
			n := max(t.fitting(word, width), 1)
			if n == len(word) {
				break
			}
			lines = append(lines, string(word[:n]))
			word = word[n:]
		}
		line = line + string(word)
		used = used + t.width(string(word))
	}
	return append(lines, line)
}

func (t *Text) measure(width float32) fyne.Size {
	t.fit(width)
	return fyne.NewSize(t.widest, t.lineHeight()*float32(len(t.lines)))
}

func (t *Text) draw(p *painter, r rect) {
	// The font leaves more room above its letters than below.
	y := r.y + round((r.h-t.measure(r.w).Height)/2) - 1
	for _, line := range t.lines {
		object := p.texts.next()
		object.Text = line
		object.TextSize = t.size
		object.TextStyle = t.style
		object.Color = resolve(t.color)
		at := rect{r.x, y - t.sag(line), ceil(t.width(line)), t.lineHeight()}
		if t.centered {
			at.x += (r.w - at.w) / 2
		}
		p.add(object, at)
		y += t.lineHeight()
	}
}

// sag is how much too low Fyne draws a line. It takes the baseline from the
// first letter's font, and Noto's for Chinese and Japanese is taller than ours.
func (t *Text) sag(line string) float32 {
	if first, _ := utf8.DecodeRuneInString(line); first >= firstCJK && runtime.GOOS == "linux" {
		return round(t.size / 8)
	}
	return 0
}

// Badge is a short word on a tinted pill.
func Badge(text string, ink, tint Color) Node {
	return Box{Child: Label(text).Size(11).Color(ink), Fill: tint, Radius: 9, PadX: 7, H: 18}
}
