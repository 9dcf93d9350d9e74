package supervisor

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"opencodex/internal/home"
)

func TestLogIsBoundedAndKeepsItsNewestLines(t *testing.T) {
	dir := home.Dir(t.TempDir())
	var logs [2]*Log // the supervisor's and the service's
	for i := range logs {
		var err error
		if logs[i], err = OpenLog(dir); err != nil {
			t.Fatal(err)
		}
		defer logs[i].Close()
	}
	var all strings.Builder
	for i := range 350 {
		line := fmt.Sprintf("%10000d\n", i)
		all.WriteString(line)
		if _, err := logs[i%2].Write([]byte(line)); err != nil {
			t.Fatal(err)
		}
	}
	older, _ := os.ReadFile(dir.Log() + ".old")
	newer, _ := os.ReadFile(dir.Log())
	if kept := string(older) + string(newer); max(len(older), len(newer)) > maxLogBytes || len(kept) < maxLogBytes ||
		!strings.HasSuffix(all.String(), kept) {
		t.Errorf("kept %d and %d bytes, which should be bounded and the end of what was written", len(older), len(newer))
	}
}
