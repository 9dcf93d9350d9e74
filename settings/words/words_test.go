package words

import (
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"opencodex/app/api"
	"opencodex/app/messages"
	"opencodex/app/setting"
)

func inspect(t *testing.T, root string, visit func(ast.Node)) {
	t.Helper()
	err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		source, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, source, 0)
		if err == nil {
			ast.Inspect(file, func(node ast.Node) bool { visit(node); return true })
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

// spoken returns every text that the tray or the window passes to T or N.
func spoken(t *testing.T) map[string]bool {
	t.Helper()
	texts := map[string]bool{}
	for _, root := range []string{"..", "../../tray"} {
		inspect(t, root, func(node ast.Node) {
			call, ok := node.(*ast.CallExpr)
			if !ok {
				return
			}
			if method, ok := call.Fun.(*ast.SelectorExpr); ok && (method.Sel.Name == "T" || method.Sel.Name == "N") {
				argument := call.Args[map[string]int{"T": 0, "N": 2}[method.Sel.Name]]
				constantText, err := types.Eval(token.NewFileSet(), nil, token.NoPos, types.ExprString(argument))
				if err != nil {
					t.Fatalf("%s in %s is given something other than a literal", method.Sel.Name, root)
				}
				text := constant.StringVal(constantText.Value)
				texts[text] = true
			}
		})
	}
	for _, wording := range messages.Wordings() {
		texts[wording.Headline] = true
		texts[wording.Detail] = true
	}
	for _, label := range messages.Labels() {
		texts[label] = true
	}
	for _, row := range setting.Rows() {
		if row.Section != "" {
			texts[row.Title] = true
			texts[row.Help] = true
		}
	}
	delete(texts, "")
	delete(texts, "%[2]s")
	return texts
}

func placeholders(text string) []string {
	found := regexp.MustCompile(`%[^a-z%]*[a-z%]|\{\{\w+\}\}`).FindAllString(strings.ReplaceAll(text, "%02", "%"), -1)
	slices.Sort(found)
	return found
}

func TestEveryTextIsTranslated(t *testing.T) {
	texts := spoken(t)
	if len(texts) < 100 {
		t.Fatalf("found only %d texts", len(texts))
	}
	for _, language := range Languages()[1:] {
		table := New(language.Code).table
		for text := range texts {
			if table[text] == "" {
				t.Errorf("%s lacks %q", language.Code, text)
			}
		}
		for text, translation := range table {
			if !texts[text] {
				t.Errorf("%s has %q, which nothing says", language.Code, text)
			}
			for form := range strings.SplitSeq(translation, "|") {
				if !slices.Equal(placeholders(form), placeholders(text)) {
					t.Errorf("%s: %q and %q have different placeholders", language.Code, text, form)
				}
			}
		}
	}
}

func TestAProblemIsTranslatedWithItsArguments(t *testing.T) {
	problem := messages.New(api.Warning, messages.EffortLowered, nil, "local/m", "max", "high")
	headline, detail := New("ru").Problem(problem)
	if !strings.Contains(headline, "local/m") || !strings.Contains(detail, "high") || strings.Contains(detail, "Children") {
		t.Errorf("it reads %q, %q", headline, detail)
	}
	if headline, _ := New("ru").Problem(api.Problem{Code: "from_a_newer_service", Message: "English"}); headline != "English" {
		t.Errorf("an unknown problem reads %q", headline)
	}
}

func TestLanguageFollowsTheFirstKnownLocale(t *testing.T) {
	for want, locales := range map[string][]string{
		"ja": {"", "ja-JP", "en-US"}, "ru": {"ru", "ja-JP"}, "zh-Hans": {"de-DE", "zh-CN"}, "en": {"", "C", "fr"},
	} {
		if got := New(locales...).code; got != want {
			t.Errorf("%q gives %s, want %s", locales, got, want)
		}
	}
}

func TestPlurals(t *testing.T) {
	for _, c := range []struct {
		language string
		n        int
		want     string
	}{
		{"en", 1, "1 model"}, {"en", 0, "0 models"}, {"en", 2000, "2,000 models"},
		{"ru", 21, "21 модель"}, {"ru", 3, "3 модели"}, {"ru", 11, "11 моделей"}, {"zh-Hans", 1, "1 个模型"},
	} {
		if got := New(c.language).N(c.n, "%s model", "%s models"); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestShort(t *testing.T) {
	for n, want := range map[int]string{0: "0", 999: "999", 1000: "1K", 12_480: "12.5K", 999_600: "1M", 1_048_576: "1.05M", 350_000: "350K"} {
		if got := Short(n); got != want {
			t.Errorf("Short(%d) = %s, want %s", n, got, want)
		}
	}
}

func TestCount(t *testing.T) {
	for text, want := range map[string]int{
		"": 0, " 8 ": 8, "350,000": 350_000, "350 000": 350_000, "350K": 350_000,
		"1.1m": 1_100_000, "２００ｋ": 200_000, "２００，０００": 200_000,
	} {
		if got, err := New().Count(text); got != want || err != nil {
			t.Errorf("Count(%q) = %d, %v; want %d", text, got, err, want)
		}
	}
	for _, text := range []string{"-1", "many", "k", "1.5", "350.000", "1,5m", "1e9", "0x10", "nan", "99999999999999999999", ","} {
		if got, err := New().Count(text); err == nil {
			t.Errorf("Count(%q) = %d, want a refusal", text, got)
		}
	}
}

func TestCountReadsWhatNumberWrites(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := Words{code: rapid.SampledFrom(Languages()).Draw(t, "language").Code}
		n := rapid.IntRange(0, 1e15).Draw(t, "n")
		if got, err := w.Count(w.Number(n)); got != n || err != nil {
			t.Fatalf("%q reads as %d, %v", w.Number(n), got, err)
		}
	})
}
