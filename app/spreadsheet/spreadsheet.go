// Package spreadsheet writes usage as CSV, for the command line and the window.
package spreadsheet

import (
	"encoding/csv"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"opencodex/app/api"
)

// Usage returns a row for each day with any use. With one of api.Groupings, each day has a row for each
// of its shares. An amount that is unknown is left empty.
func Usage(usage api.Usage, grouping string) string {
	heading := []string{"date"}
	if grouping != "" {
		heading = append(heading, grouping)
	}
	rows := [][]string{append(heading,
		"requests", "inputTokens", "cachedInputTokens", "cacheWriteTokens", "outputTokens", "childTokens", "totalTokens",
		"costUsd", "unpricedTokens", "planValueUsd", "unvaluedTokens", "savedUsd", "uncomparedTokens")}
	for _, day := range usage.Days {
		if grouping != "" {
			for _, share := range day.By(grouping) {
				rows = append(rows, append([]string{day.Date, asText(share.Name())}, figures(share.Totals)...))
			}
		} else if day.Used() {
			rows = append(rows, append([]string{day.Date}, figures(day.Totals)...))
		}
	}
	var file strings.Builder
	_ = csv.NewWriter(&file).WriteAll(rows) // into memory
	return file.String()
}

func figures(t api.Totals) []string {
	n := strconv.Itoa
	return []string{
		n(t.Requests), n(t.Input), n(t.CachedInput), n(t.CacheWrite), n(t.Output), n(t.ChildTokens), n(t.TotalTokens),
		t.CostUSD.Decimal(), n(t.UnpricedTokens), t.PlanValueUSD.Decimal(), n(t.UnvaluedTokens), t.SavedUSD.Decimal(), n(t.UncomparedTokens),
	}
}

// asText puts an apostrophe wherever a spreadsheet could begin a formula, a number or a date. In some
// countries a semicolon ends a cell too.
func asText(name string) string {
	return cellStart().ReplaceAllString(name, "$1'$2")
}

var cellStart = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(^|[;\t\r\n]+)([^\pL;\t\r\n])`) })
