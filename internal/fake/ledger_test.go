package fake

import (
	"strings"
	"testing"
)

func TestLedgerBillsAsAnthropicDocuments(t *testing.T) {
	const mark = `,"cache_control":{"type":"ephemeral"}`
	text := func(letter string, tokens int, extra string) string {
		return `{"type":"text","text":"` + strings.Repeat(letter, 4*tokens) + `"` + extra + `}`
	}
	system := text("s", 2000, mark)
	var ledger Ledger
	for _, step := range []struct {
		name, model, system, content string
		want                         Bill
	}{
		{"a short prefix is not stored", "a", text("s", 10, mark), text("u", 10, mark), Bill{Fresh: 20}},
		{"the first request writes", "a", system, text("u", 100, mark), Bill{Written: 2100}},
		{"a longer one reads it", "a", system, text("u", 100, "") + "," + text("v", 50, mark), Bill{Read: 2100, Written: 50}},
		{"what follows the last mark is fresh", "a", system, text("w", 100, ""), Bill{Read: 2000, Fresh: 100}},
		{"another model has another cache", "b", system, text("u", 100, mark), Bill{Written: 2100}},
		{
			"a mark looks back twenty blocks", "a", system,
			text("u", 100, "") + strings.Repeat(","+text("x", 1, ""), 19) + "," + text("x", 1, mark), Bill{Read: 2000, Written: 120},
		},
	} {
		body := `{"model":"` + step.model + `","system":[` + step.system + `],"messages":[{"role":"user","content":[` + step.content + `]}]}`
		if got := ledger.charge(&Request{Body: []byte(body)}); got != step.want {
			t.Errorf("%s: got %+v, want %+v", step.name, got, step.want)
		}
	}
}
