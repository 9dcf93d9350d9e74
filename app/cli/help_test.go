package cli

import (
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func eachCommand(cmd *cobra.Command, visit func(*cobra.Command)) {
	visit(cmd)
	for _, sub := range cmd.Commands() {
		if !sub.Hidden {
			eachCommand(sub, visit)
		}
	}
}

func TestEveryCommandHasExamplesThatParse(t *testing.T) {
	eachCommand(new(program).root(), func(cmd *cobra.Command) {
		if cmd.Example == "" {
			t.Errorf("examples.txt has nothing for %s", cmd.CommandPath())
		}
	})
	for line := range strings.Lines(examples) {
		line, _, _ = strings.Cut(line, ">")
		words := shellWords(line)
		cmd, rest, err := new(program).root().Find(words[slices.Index(words, "ocx")+1:])
		if err == nil {
			err = cmd.ParseFlags(rest)
		}
		if err == nil {
			err = cmd.ValidateArgs(cmd.Flags().Args())
		}
		if err != nil {
			t.Errorf("%s: %v", line, err)
		}
	}
}

// shellWords splits at spaces that are outside single quotes.
func shellWords(line string) (words []string) {
	for i, part := range strings.Split(line, "'") {
		if i%2 == 1 {
			words = append(words, part)
		} else {
			words = append(words, strings.Fields(part)...)
		}
	}
	return words
}

func TestMistakesAreNamedWithTheNearestWord(t *testing.T) {
	t.Setenv("OPENCODEX_HOME", t.TempDir())
	t.Setenv("CODEX_HOME", t.TempDir())
	for _, c := range []struct {
		line, stdout, stderr string
		code                 int
	}{
		{"agent tre", "", `Did you mean "tree"?`, 2},
		{"logs --folow", "", `Did you mean "--follow"?`, 2},
		{"logs --folow --json", `{"ok":false,"code":"usage","error":"unknown flag: --folow.`, "", 2},
		{"help provders", "", `Did you mean "provider`, 2},
		{"help providers", "# Providers", "", 0},
		{"help topics", "ocx help providers", "", 0},
		{"help provider add", "ocx provider add anthropic", "", 0},
		{"provider show opnai --json", `"code":"not_found"`, `Did you mean "openai"?`, 4},
		{"provider test opnai --json", `"code":"not_found"`, "", 4},
		{"provider remove opnai --json", `"code":"not_found"`, "", 1},
		{"logs --provider opnai", "", `Did you mean "openai"?`, 4},
		{"agent role set reviewer --effort hihg", "", `Did you mean "high"?`, 1},
		{"usage --by rol", "", `Did you mean "role"?`, 2},
		{"config set effortCap hihg --json", `"code":"invalid"`, `Did you mean "high"?`, 1},
	} {
		var stdout, stderr strings.Builder
		code := Main("test", strings.Fields(c.line), nil, &stdout, &stderr)
		if code != c.code || !strings.Contains(stdout.String(), c.stdout) || !strings.Contains(stderr.String(), c.stderr) {
			t.Errorf("ocx %s: exit %d\n%s\n%s", c.line, code, &stdout, &stderr)
		}
	}
}
