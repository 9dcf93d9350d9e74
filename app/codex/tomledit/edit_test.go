package tomledit

import (
	"errors"
	"strings"
	"testing"
)

func parse(t *testing.T, text string) *Document {
	t.Helper()
	doc, err := Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return doc
}

func expect(t *testing.T, doc *Document, want string) {
	t.Helper()
	if got, err := doc.Result(); err != nil || string(got) != want {
		t.Fatalf("got %q, %v\nwant %q", got, err, want)
	}
}

func path(dotted string) Key { return strings.Split(dotted, ".") }

func TestSetAddsAKeyAndDeleteTakesItBack(t *testing.T) {
	for _, c := range []struct{ name, before, key, after string }{
		{"empty", "", "k", "k = 1\n"},
		{"only a byte order mark", "\ufeff", "k", "\ufeffk = 1\n"},
		{"after the root keys", "a = 1 # one\n\n# t\n[t]\n", "k", "a = 1 # one\nk = 1\n\n# t\n[t]\n"},
		{"above the first table", "# t\n[t]\n", "k", "k = 1\n# t\n[t]\n"},
		{"below the schema line", "#:schema s\n[t]\n", "k", "#:schema s\nk = 1\n[t]\n"},
		{"CRLF without a last line end", "a = 1\r\nb = 2", "k", "a = 1\r\nb = 2\r\nk = 1"},
		{"look-alike in a string", "a = '''\nk = 2\n[t]\n'''\n", "k", "a = '''\nk = 2\n[t]\n'''\nk = 1\n"},
		{"after a long array", "a = [\n 1, # x\n]\n", "k", "a = [\n 1, # x\n]\nk = 1\n"},
		{"quoted header", "[ \"t\" ] # x\n[u]\n", "t.k", "[ \"t\" ] # x\nk = 1\n[u]\n"},
		{"dotted", "t.a = 1\nb = 2\n", "t.k", "t.a = 1\nt.k = 1\nb = 2\n"},
		{"dotted below a header", "[s]\nt.a = 1\n", "s.t.k", "[s]\nt.a = 1\nt.k = 1\n"},
		{"inline", "t = { a = 1 }\n", "t.k", "t = { a = 1, k = 1 }\n"},
		{"empty inline", "t = {}\n", "t.k", "t = {k = 1}\n"},
		{"nested inline", "t = { u = { a = 1 } }\n", "t.k", "t = { u = { a = 1 }, k = 1 }\n"},
		{"below an inline", "t = { a = 1 }\n", "t.u.k", "t = { a = 1, u.k = 1 }\n"},
		{"inline over lines", "t = {\n a = 1, # x\n}\n", "t.k", "t = {\n a = 1, k = 1, # x\n}\n"},
		{"new table", "a = 1\n", "t.k", "a = 1\n\n[t]\nk = 1\n"},
		{"only tables inside", "[t.u]\na = 1", "t.k", "[t.u]\na = 1\n\n[t]\nk = 1"},
		{"beside a list of tables", "[[t.u]]\nk = 2\n", "t.k", "[[t.u]]\nk = 2\n\n[t]\nk = 1\n"},
		{"odd name", "", "a b", "\"a b\" = 1\n"},
	} {
		t.Run(c.name, func(t *testing.T) {
			key := path(c.key)
			doc := parse(t, c.before)
			table := key[:len(key)-1]
			hadHeader := doc.HasHeader(table)
			doc.Set(key, Int(1))
			expect(t, doc, c.after)
			doc = parse(t, c.after)
			doc.Delete(key)
			if !hadHeader {
				doc.DeleteHeader(table)
			}
			expect(t, doc, c.before)
		})
	}
}

func TestDelete(t *testing.T) {
	for _, c := range []struct{ name, before, key, after string }{
		{"keeps the comment", "  k = 1 # why\n", "k", "  # why\n"},
		{"first of an inline", "t = { k = 1, a = 2 }", "t.k", "t = { a = 2 }"},
		{"between comments", "t = { a = 1, # x\n k = 1 # y\n , b = 2 }", "t.k", "t = { a = 1, # x\n # y\n b = 2 }"},
		{"a whole table", "[t]\na = 1\n[u]\n\n[[t.v]]\nb = 1\n", "t", "[u]\n"},
		{"a missing key", "a = 1", "k", "a = 1"},
	} {
		t.Run(c.name, func(t *testing.T) {
			doc := parse(t, c.before)
			doc.Delete(path(c.key))
			expect(t, doc, c.after)
		})
	}
}

func TestAHeaderWithKeysStays(t *testing.T) {
	doc := parse(t, "[t]\na = 1\n")
	doc.DeleteHeader(path("t"))
	expect(t, doc, "[t]\na = 1\n")
}

func TestSetRefuses(t *testing.T) {
	for _, c := range []struct {
		text, key string
		value     Value
		want      string
	}{
		{"a = 1\nt = 3", "t.k", True, "line 2: t is not a table"},
		{"[[t]]", "t.k", True, "t is not a table"},
		{"[[t]]", "t", True, "t is a list of tables"},
		{"t.a = 1", "t", True, "t is a table"},
		{"", "k", "1\nother = 2", "not a TOML value"},
		{"", "k", "", "not a TOML value"},
	} {
		doc := parse(t, c.text)
		doc.Set(path(c.key), c.value)
		if _, err := doc.Result(); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("setting %s in %q: got %v, want %q", c.key, c.text, err, c.want)
		}
	}
}

func TestResultCatchesAChangeOfOtherKeys(t *testing.T) {
	doc := parse(t, "a = nan\n[t]\nb = 2\n")
	doc.Set(path("k"), True)
	expect(t, doc, "a = nan\nk = true\n[t]\nb = 2\n")
	header, _ := doc.find(path("t"))
	doc.remove(header)
	if _, err := doc.Result(); err == nil {
		t.Fatal("b moved to the root unnoticed")
	}
}

func TestComments(t *testing.T) {
	const text = "s = '''\n# no'''\na = 1  # mine\n# above\nb = 2\n"
	doc := parse(t, text)
	if a, b := doc.Above(path("a")), doc.Above(path("b")); a != "" || b != "# above" {
		t.Errorf("above: %q and %q", a, b)
	}
	doc.Annotate(path("a"), "# ours")
	if got := doc.Comment(path("a")); got != "# ours  # mine" {
		t.Errorf("comment: %q", got)
	}
	doc.Unannotate(path("a"), "# ours")
	expect(t, doc, text)

	doc = parse(t, "a = 1 # ours, and more")
	doc.Unannotate(path("a"), "# ours")
	expect(t, doc, "a = 1 #, and more")
}

func TestPasteStaysAmongTheRootKeys(t *testing.T) {
	doc := parse(t, "a = 1\nb = 2\n 'k'= 3 # why\nc = 4\n")
	line := doc.Cut("k")
	expect(t, doc, "a = 1\nb = 2\nc = 4\n")
	for before, after := range map[string]string{
		"a = 1\nb = 2\nc = 4\n": "a = 1\nb = 2\n 'k'= 3 # why\nc = 4\n",
		"[t]\na = 1\nb = 2\n":   " 'k'= 3 # why\n[t]\na = 1\nb = 2\n",
		"a = 1\nb = [\n]\n":     "a = 1\n 'k'= 3 # why\nb = [\n]\n",
		"a = 1":                 "a = 1\n 'k'= 3 # why",
	} {
		doc = parse(t, before)
		doc.Paste(line)
		expect(t, doc, after)
	}
}

func TestSyntaxErrorsGiveTheLineAndNoValue(t *testing.T) {
	for _, text := range []string{"a = 1\nkey = sk-secret\n", "a = 1\r\na = 'sk-secret'", "\ufeff[t]\n[t]", "\nb = \"sk-secret"} {
		_, err := Parse([]byte(text))
		if syntax, ok := errors.AsType[*SyntaxError](err); !ok || syntax.Line != 2 || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestLimits(t *testing.T) {
	for _, text := range []string{
		strings.Repeat("[[t]]\n", maxEntries+1),
		"[" + strings.Repeat("a.", maxDepth) + "a]",
		"a = " + strings.Repeat("{a = ", maxDepth) + "1" + strings.Repeat("}", maxDepth),
	} {
		if _, err := Parse([]byte(text)); !errors.Is(err, ErrTooComplex) {
			t.Errorf("%.20q: %v", text, err)
		}
	}
}

func TestValues(t *testing.T) {
	if got := Value("'''\na\\b'''").Canonical(); got != `"a\\b"` {
		t.Errorf("canonical: %s", got)
	}
	for value, want := range map[Value]int{"1_000": 1000, "+4": 4, "0x10": 16, "0o17": 15, "0b11": 3, `"4"`: 0, "": 0} {
		if got := value.Int(); got != want {
			t.Errorf("%s is %d", value, got)
		}
	}
}
