package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"opencodex/internal/manualtest"
)

func TestTheManualHasEveryCommand(t *testing.T) {
	root := new(program).root()
	var text strings.Builder
	for _, group := range root.Groups() {
		fmt.Fprintf(&text, "## %s\n\n| Command | Does | Flags |\n|---|---|---|\n", group.ID)
		for _, cmd := range root.Commands() {
			if cmd.GroupID == group.ID && !cmd.Hidden {
				eachCommand(cmd, func(cmd *cobra.Command) { text.WriteString(referenceRow(cmd)) })
			}
		}
		text.WriteString("\n")
	}
	manualtest.Check(t, "../../docs/cli.md", text.String())
}

func referenceRow(cmd *cobra.Command) string {
	var flags []string
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if !flag.Hidden {
			flags = append(flags, "`--"+flag.Name+"`")
		}
	})
	about := cmd.Short
	if len(cmd.Aliases) > 0 {
		about += ". Also `" + strings.Join(cmd.Aliases, "`, `") + "`"
	}
	escape := strings.NewReplacer("|", `\|`).Replace
	return fmt.Sprintf("| `%s %s` | %s. | %s |\n", cmd.Parent().CommandPath(), escape(cmd.Use), escape(about), strings.Join(flags, " "))
}
