package routed

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"opencodex/proxy/provider"
)

func targetAt(address string) provider.Target {
	return provider.New("p", provider.Config{Adapter: "openai-chat", BaseURL: address}, nil, nil).Target("m")
}

func TestEveryGuessIsARemedy(t *testing.T) {
	for _, g := range guesses {
		for _, id := range g.remedies {
			if provider.FindRemedy(id) == nil {
				t.Errorf("there is no remedy %q", id)
			}
		}
	}
}

func TestLessonsComeUpForARetestOneAtATime(t *testing.T) {
	var lessons Lessons
	target := targetAt("http://127.0.0.1:1")
	guessed := provider.FindRemedy("fields/no-caching")
	sure := provider.FindRemedy("images/none")
	start := time.Now()
	lessons.keep(target, []*provider.Remedy{sure, guessed, provider.FindRemedy("images/unreadable")}, sure, start)
	for _, c := range []struct {
		after time.Duration
		want  *provider.Remedy
	}{{0, nil}, {retestGuessAfter, guessed}, {retestGuessAfter, nil}, {retestSureAfter, sure}, {retestSureAfter, guessed}} {
		if remedies, doubted := lessons.recall(target, start.Add(c.after)); len(remedies) != 2 || doubted != c.want {
			t.Errorf("after %s: %d remedies, doubting %v", c.after, len(remedies), doubted)
		}
	}
	if remedies, _ := lessons.recall(targetAt("http://127.0.0.1:2"), start); remedies != nil {
		t.Error("another address got the lessons of the first")
	}
}

func TestADamagedFileIsLearnedAgain(t *testing.T) {
	target := targetAt("http://127.0.0.1:1")
	unknown := `{"lessons":[{"provider":"p","service":"` + serviceOf(target.Provider) + `","model":"m","remedy":"no/such"}]}`
	for _, content := range []string{"", `{"lessons":[`, unknown} {
		path := filepath.Join(t.TempDir(), LessonsFile)
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		var before, after Lessons
		before.Open(path, func() {})
		before.keep(target, []*provider.Remedy{provider.FindRemedy("images/none")}, nil, time.Now())
		after.Open(path, func() {})
		if got := after.Of(target.Provider); len(got) != 1 || got[0].Remedy != "images/none" {
			t.Errorf("%q: got %v", content, got)
		}
	}
}
