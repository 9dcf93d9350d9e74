package tomledit

import (
	"bytes"
	"errors"
	"strings"
	"testing"
	"unicode/utf8"
)

// FuzzSplice checks that any key of any document can be set to any text, unless
// a table or value is in its way, that undoing it gives the same bytes, and that
// it can be deleted.
func FuzzSplice(f *testing.F) {
	for _, text := range []string{
		"", "\ufeffa = 1\r\n[t]\r\nk = 'x' # c", "t.u.a = 1\n[t.v]\n", "t = { a = 1, u = {k = 2}, 'k' = [1] }",
		"t = {\n # c\n k = 1, # d\n u.k = 2,\n}\n", "k = \"\"\"\n[t]\nk = 1\"\"\"\n[[t.u]]\nk = nan\n", "#:schema\n\n[ t . 'u' ]\n",
	} {
		for _, key := range []string{"k", "t.k", "t.u.k"} {
			f.Add([]byte(text), key, "a\"\\\n\x7f'''# é")
		}
	}
	f.Fuzz(func(t *testing.T, data []byte, dotted, text string) {
		doc, err := Parse(data)
		if err != nil || !utf8.ValidString(dotted) || !utf8.ValidString(text) {
			return
		}
		key := path(dotted)
		table := key[:len(key)-1]
		prior := doc.Get(key)
		hadHeader := doc.HasHeader(table)
		doc.Set(key, String(text))
		doc.Annotate(key, "# note")
		edited, err := doc.Result()
		if err != nil {
			inTheWay := strings.Contains(err.Error(), "is not a table") || strings.Contains(err.Error(), "a single value belongs")
			if !inTheWay && !errors.Is(err, ErrTooComplex) {
				t.Fatal(err)
			}
			return
		}
		if got := lookUp(t, edited, key); got != text {
			t.Fatalf("%q holds %q", edited, got)
		}
		doc = parse(t, string(edited))
		doc.Unannotate(key, "# note")
		if prior != "" {
			doc.Set(key, prior)
		} else if doc.Delete(key); !hadHeader {
			doc.DeleteHeader(table)
		}
		expect(t, doc, string(data))

		doc.Delete(key)
		if deleted, err := doc.Result(); err != nil || lookUp(t, deleted, key) != nil {
			t.Fatalf("deleting gives %q, %v", deleted, err)
		}
	})
}

// lookUp reads a key with the decoder, which shares nothing with the index.
func lookUp(t *testing.T, data []byte, key Key) any {
	t.Helper()
	table, err := decode(string(bytes.TrimPrefix(data, []byte(byteOrderMark))))
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range key[:len(key)-1] {
		table, _ = table[name].(tree)
	}
	return table[key[len(key)-1]]
}
