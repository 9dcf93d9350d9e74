package responses

import (
	"strings"
	"testing"
)

func TestLimitsCountWhatIsNested(t *testing.T) {
	repeat := func(element string, n int) string { return strings.Repeat(element+",", n-1) + element }
	namespace := `{"type":"namespace","tools":[` + repeat(`{"type":"function"}`, MaxTools/2) + `]}`
	item := `{"content":[` + repeat(`{"text":""}`, maxParts) + `]}`
	for rest, words := range map[string]string{
		`"tools":[` + repeat(namespace, 3) + `]`:                   "more than 20000 tools",
		`"input":[` + repeat(item, maxTotalParts/maxParts+1) + `]`: "more than 400000 parts",
	} {
		if _, err := Parse([]byte(`{"model":"m",` + rest + `}`)); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want %q", err, words)
		}
	}
}

func TestLatestDefinitionOfALiteToolComesFirst(t *testing.T) {
	lite := func(name string) string {
		return `{"type":"additional_tools","tools":[{"type":"namespace","name":"n","tools":[{"type":"function","name":"` + name + `"}]}]}`
	}
	const found = `{"type":"tool_search_output","tools":[{"type":"function","name":"c"}]}`
	r, err := Parse([]byte(`{"model":"m","input":[` + lite("a") + "," + found + "," + lite("b") + `]}`))
	if err != nil {
		t.Fatal(err)
	}
	var order string
	for namespace, tool := range r.OfferedTools().All() {
		order += namespace + "." + tool.Name.String() + " "
	}
	if order != "n.b n.a .c " {
		t.Error(order)
	}
}
