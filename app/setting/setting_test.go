package setting

import (
	"reflect"
	"testing"

	"opencodex/internal/manualtest"
)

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
	manualtest.Check(t, "../../docs/configuration.md", Reference())
}
