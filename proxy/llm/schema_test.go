package llm

import (
	"testing"

	"opencodex/proxy/rawjson"
)

func TestSchemasAreWrittenAsProvidersReadThem(t *testing.T) {
	for _, c := range []struct {
		dialect        Dialect
		property, want string
	}{
		{"", `{"items":[{"type":"string"}]}`, `{"prefixItems":[{"type":"string"}]}`},
		{"", `{"anyOf":[{"items":[{}],"additionalItems":false}]}`, `{"anyOf":[{"items":false,"prefixItems":[{}]}]}`},
		{"", `{"const":1}`, `{"const":1}`},
		{IdentifierDialect, `{"const":"a"}`, `{"enum":["a"]}`},
		{IdentifierDialect, `{"properties":{"const":{"const":2}}}`, `{"properties":{"const":{"enum":[2]}}}`},
		{plainDialect, `{"type":"string","pattern":"a","format":"uri","description":"d"}`, `{"type":"string","description":"d"}`},
	} {
		lowered := lowerSchema(rawjson.Value(`{"properties":{"p":`+c.property+`}}`), c.dialect)
		if got := string(lowered.wire.Object().Get("properties").Object().Get("p")); got != c.want {
			t.Errorf("%q, %s: got %s", c.dialect, c.property, got)
		}
	}
}
