package spreadsheet

import (
	"encoding/csv"
	"strings"
	"testing"

	"opencodex/app/api"
	"opencodex/proxy/cost"
)

func TestNamesStayText(t *testing.T) {
	for name, want := range map[string]string{
		"shop":                "shop",
		"店, \"new\"":          "店, \"new\"",
		"":                    "",
		"=SUM(A1:A9)":         "'=SUM(A1:A9)",
		"+1":                  "'+1",
		"-1":                  "'-1",
		"@home":               "'@home",
		" =1":                 "' =1",
		"＝1":                  "'＝1",
		"007":                 "'007",
		"2027-01-04":          "'2027-01-04",
		"\t=1":                "\t'=1",
		"a;=1;;@b\n-2;plain;": "a;'=1;;'@b\n'-2;plain;",
	} {
		day := api.UsageDay{Date: "2027-01-04"}
		day.Projects = []api.UsageShare{{Project: name}}
		rows, err := csv.NewReader(strings.NewReader(Usage(api.Usage{Days: []api.UsageDay{day}}, "project"))).ReadAll()
		if err != nil || len(rows) != 2 || rows[1][1] != want {
			t.Errorf("%q was read back as %q, %v", name, rows, err)
		}
	}
}

func TestAmountsAreNumbersAndUnknownIsEmpty(t *testing.T) {
	used := api.UsageDay{Date: "2027-01-04"}
	used.Requests = 1
	used.Cost = api.Cost{CostUSD: cost.Unknown, UnpricedTokens: 7, PlanValueUSD: cost.Dollars(0.000012)}
	used.SavedUSD = -cost.Dollars(1.5)
	_, got, _ := strings.Cut(Usage(api.Usage{Days: []api.UsageDay{{Date: "2027-01-03"}, used}}, ""), "\n")
	if want := "2027-01-04,1,0,0,0,0,0,0,,7,0.000012,0,-1.5,0\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
