package llm

import (
	"fmt"
	"strings"
	"testing"

	"opencodex/proxy/rawjson"
)

func BenchmarkSearchForQuotableMarkup(b *testing.B) {
	for _, lines := range []int{100, 1_000_000} {
		blocks := []Block{{Text: rawjson.Escape(strings.Repeat("  <li><a href=\"x\">one of the items</a></li>\n", lines))}}
		b.Run(fmt.Sprint(lines), func(b *testing.B) {
			for b.Loop() {
				new(quotable).add(blocks)
			}
		})
	}
}

func TestEachMarkupIsKnownAgainInAResult(t *testing.T) {
	for name, markup := range markups {
		var read quotable
		read.add([]Block{{Kind: Result, Content: []Block{Say(User, "<b>[a]</b>\n"+markup+"<")}}})
		if !read.holds(rawjson.Escape(markup)) {
			t.Error(name)
		}
	}
}
