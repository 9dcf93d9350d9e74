package cli

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"opencodex/docs"
	"opencodex/internal/suggest"
)

// examples has one command line to a line. Each shows in the help of its command.
//
//go:embed examples.txt
var examples string

// maxExamples bounds those of a group, which shows the first of each of its commands.
const maxExamples = 6

func addExamples(root *cobra.Command) {
	for line := range strings.Lines(examples) {
		words := strings.Fields(line)
		cmd := commandAt(root, words[slices.Index(words, "ocx")+1:])
		for shown := cmd; shown != nil; shown = shown.Parent() {
			isFirst := shown.Example == ""
			if strings.Count(shown.Example, "\n") < maxExamples-1 {
				shown.Example = strings.TrimPrefix(shown.Example+"\n  "+strings.TrimSpace(line), "\n")
			}
			if !isFirst {
				break
			}
		}
	}
}

// commandAt returns the command that the leading words name.
func commandAt(cmd *cobra.Command, words []string) *cobra.Command {
	for _, sub := range cmd.Commands() {
		if len(words) > 0 && sub.Name() == words[0] {
			return commandAt(sub, words[1:])
		}
	}
	return cmd
}

// addManual lets `ocx help` show the manual's pages as well as the commands.
func (p *program) addManual(root *cobra.Command) {
	root.Long = root.Short + ".\n\nStart with `ocx init`. `ocx help topics` lists the pages of the manual."
	help := &cobra.Command{Use: "help [command|topic]", Short: "Show a command's help, or a page of the manual"}
	help.Example = "  ocx help topics\n  ocx help provider add"
	help.PersistentPreRun = func(*cobra.Command, []string) {} // help needs no home
	help.RunE = func(_ *cobra.Command, args []string) error { return p.help(root, args) }
	help.ValidArgsFunction = func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
		return helpWords(commandAt(root, args)), cobra.ShellCompDirectiveNoFileComp
	}
	root.SetHelpCommand(help)
}

// helpWords returns what may follow a command after `ocx help`.
func helpWords(cmd *cobra.Command) (words []string) {
	for _, sub := range cmd.Commands() {
		if !sub.Hidden {
			words = append(words, sub.Name())
		}
	}
	if cmd.HasParent() {
		return words
	}
	return slices.Concat(words, []string{"topics"}, docs.Topics())
}

func (p *program) help(root *cobra.Command, args []string) error {
	cmd, _, err := root.Find(args)
	switch {
	case len(args) == 0, err == nil && cmd != root:
		cmd.InitDefaultHelpFlag()
		return cmd.Help()
	case args[0] == "topics":
		var rows [][]string
		for _, topic := range docs.Topics() {
			rows = append(rows, []string{"ocx help " + topic, docs.Title(topic)})
		}
		p.table(rows)
		return nil
	}
	page := docs.Page(strings.TrimSuffix(args[0], ".md") + ".md")
	if page == nil {
		return fmt.Errorf("there is no command or topic %q.%s", args[0], suggest.Question(args[0], helpWords(root)))
	}
	p.printf("%s", page)
	return nil
}
