// Package words is what the tray and the window say, in each of our languages.
//
// Text is written in English where it is used, as the literal argument of T or N,
// or in the tables of the packages messages and setting. It is looked up by that
// English in assets/translations.
package words

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"golang.org/x/text/feature/plural"
	"golang.org/x/text/language"

	"opencodex/app/api"
	"opencodex/app/setting"
	"opencodex/assets"
)

// Language is one that we speak. Its Name is in that language.
type Language struct{ Code, Name string }

// Languages returns them all, English first.
func Languages() []Language {
	return []Language{{"en", "English"}, {"zh-Hans", "简体中文"}, {"ja", "日本語"}, {"ru", "Русский"}}
}

// Words speaks one language.
type Words struct {
	code  string
	table map[string]string
}

// New speaks the first of the locales, such as "ru" or "zh-CN", that it can, and else English.
func New(locales ...string) Words {
	for _, locale := range locales {
		wanted, confidence := language.Make(locale).Base()
		for _, known := range Languages() {
			if base, _ := language.Make(known.Code).Base(); base == wanted && confidence == language.Exact {
				w := Words{code: known.Code}
				for _, topic := range assets.Translations(known.Code) {
					_ = json.Unmarshal(topic, &w.table) // a test reads them all
				}
				return w
			}
		}
	}
	return Words{code: "en"}
}

// Translate looks up a text from one of the tables of problems and settings.
func (w Words) Translate(english string) string { return cmp.Or(w.table[english], english) }

// T translates the text, and fills it in as fmt.Sprintf does.
func (w Words) T(english string, args ...any) string {
	return fmt.Sprintf(w.Translate(english), args...)
}

// N translates a text about n things, in which %s stands for n. A translation
// is found by the plural, and has either one form or "one|few|many".
func (w Words) N(n int, singular, plurals string) string {
	forms := []string{singular, plurals, plurals}
	if translated, ok := w.table[plurals]; ok {
		forms = strings.Split(translated, "|")
	}
	form := len(forms) - 1
	switch plural.Cardinal.MatchPlural(language.Make(w.code), n, 0, 0, 0, 0) {
	case plural.One:
		form = 0
	case plural.Few:
		form = min(1, form)
	}
	return fmt.Sprintf(forms[form], w.Number(n))
}

// Number writes a count with its thousands set apart.
func (w Words) Number(n int) string {
	separator := ","
	if w.code == "ru" {
		separator = "\u00a0"
	}
	digits := strconv.Itoa(n)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + separator + digits[i:]
	}
	return digits
}

// Short writes a count of tokens to three figures, as in 950, 12.5K or 1.05M.
func Short(n int) string {
	value := float64(n)
	suffixes := []string{"", "K", "M", "B", "T"}
	for value >= 999.5 && len(suffixes) > 1 {
		value = value / 1000
		suffixes = suffixes[1:]
	}
	return strconv.FormatFloat(value, 'g', 3, 64) + suffixes[0]
}

// Count reads a whole number as people type it: 350000, 350,000, 350 000 or 350k.
// Nothing at all is 0.
func (w Words) Count(text string) (int, error) {
	refusal := errors.New(w.T("“%s” is not a whole number. Type one such as 8, 200,000 or 350k.", text))
	plain := strings.Map(func(r rune) rune {
		if r >= '！' && r <= '～' { // as a Chinese or Japanese keyboard types them
			return r - '！' + '!'
		}
		return r
	}, text)
	plain = strings.ToLower(strings.TrimSpace(plain))
	scale := 1.0
	if plain == "" {
		return 0, nil
	}
	if rest, ok := strings.CutSuffix(plain, "k"); ok {
		plain = rest
		scale = 1e3
	} else if rest, ok := strings.CutSuffix(plain, "m"); ok {
		plain = rest
		scale = 1e6
	}
	groups := strings.Fields(strings.ReplaceAll(plain, ",", " "))
	for i, group := range groups {
		// Only thousands are set apart, so that "1,5m" is not taken for 15 million.
		if strings.Trim(group, "0123456789.") != "" || i > 0 && len(group) != 3 {
			return 0, refusal
		}
	}
	digits := strings.Join(groups, "")
	value, err := strconv.ParseFloat(digits, 64)
	// Without a suffix, a point is as likely to set thousands apart as to begin a fraction.
	value *= scale
	if err != nil || value > 1e15 || math.Abs(value-math.Round(value)) > 1e-6 || scale == 1 && strings.Contains(digits, ".") {
		return 0, refusal
	}
	return int(math.Round(value)), nil
}

// WindowSize is Count for a context window, and refuses a number that was meant in thousands.
func (w Words) WindowSize(text string) (int, error) {
	tokens, err := w.Count(text)
	if tokens > 0 && tokens < setting.LeastSensibleWindow {
		return 0, errors.New(w.T("%[1]d tokens is too few for Codex’s own prompt. Did you mean %[1]dk?", tokens))
	}
	return tokens, err
}

// Error says why a call failed.
func (w Words) Error(err error) string {
	if errors.Is(err, api.ErrNotRunning) {
		return w.T("opencodex is not running")
	}
	return err.Error()
}

// Sentences puts sentences one after another.
func (w Words) Sentences(sentences ...string) string {
	if w.code == "zh-Hans" || w.code == "ja" {
		return strings.Join(sentences, "")
	}
	return strings.Join(sentences, " ")
}
