package setting

import (
	"flag"
	"os"
	"reflect"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "write the reference into docs/configuration.md")

func TestEveryFieldHasOneRow(t *testing.T) {
	rows := map[string]int{}
	for _, row := range Rows() {
		rows[row.Key]++
		if row.Meaning() == "" {
			t.Errorf("%s has no words", row.Key)
		}
		if row.Section != "" && row.Title == "" {
			t.Errorf("%s is in the window, and has no title", row.Key)
		}
	}
	for key, index := range fieldIndexes() {
		isGroup := reflect.TypeFor[Values]().FieldByIndex(index).Type.Kind() == reflect.Struct
		if !isGroup && rows[key] != 1 {
			t.Errorf("%s has %d rows", key, rows[key])
		}
	}
}

func TestNearest(t *testing.T) {
	for typed, want := range map[string]string{"websocket": "websockets", "CAFILE": "caFile", "something else entirely": ""} {
		if got := Nearest(typed); got != want {
			t.Errorf("%q gives %q, want %q", typed, got, want)
		}
	}
}

func TestTheManualHasTheReference(t *testing.T) {
	const path, begin, end = "../../docs/configuration.md", "<!-- From the table in app/setting. -->\n\n", "<!-- End of the table. -->"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	before, rest, _ := strings.Cut(string(page), begin)
	reference, after, _ := strings.Cut(rest, end)
	if reference == Reference() {
		return
	}
	if !*update {
		t.Fatal("docs/configuration.md is out of date; run: go test ./app/setting -update")
	}
	if err := os.WriteFile(path, []byte(before+begin+Reference()+end+after), 0o644); err != nil {
		t.Fatal(err)
	}
}
