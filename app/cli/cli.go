// Package cli is the ocx command. Its commands call the REST API through the
// shared client, which answers in this process when no service runs.
package cli

import (
	"context"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"opencodex/app/api"
	"opencodex/app/codex"
	"opencodex/app/daemon"
	"opencodex/internal/home"
)

// program is one run of ocx.
type program struct {
	version        string
	stdin          *os.File
	stdout, stderr io.Writer
	// json is the --json flag.
	json bool

	dir    home.Dir
	codex  codex.Home
	client *api.Client
	// began means that the command line was understood.
	began bool
}

// Main runs ocx with the arguments, and returns its exit code.
func Main(version string, args []string, stdin *os.File, stdout, stderr io.Writer) int {
	p := &program{version: version, stdin: stdin, stdout: stdout, stderr: stderr}
	// Cobra words this flag's answer by a template, and with text/template in it the linker
	// must keep every method of every type: a tenth more program, which the service holds in memory.
	if len(args) > 0 && (args[0] == "--version" || args[0] == "-v") {
		p.printf("opencodex %s\n", version)
		return 0
	}
	root := p.root()
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	cmd, err := root.ExecuteContextC(context.Background())
	if err == nil {
		return 0
	}
	if !p.began && slices.Contains(args, "--json") {
		p.json = true // a bad flag ends the reading before this one is reached
	}
	return p.fail(cmd, err)
}

func (p *program) root() *cobra.Command {
	root := &cobra.Command{
		Use: "ocx", Short: "Let Codex use any LLM provider, and control its sub-agents", Version: p.version,
		SilenceErrors: true, SilenceUsage: true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			if err := cmd.ValidateFlagGroups(); err != nil {
				return err
			}
			p.began = true
			return p.connect()
		},
	}
	root.PersistentFlags().BoolVar(&p.json, "json", false, "print JSON")
	add := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	add("Sub-agents", p.surfaceCommand(), p.agentCommand(), p.teamCommand())
	add("Models", p.providerCommand(), p.modelsCommand(), p.comboCommand(), p.lendCommand())
	add("Service", append(p.serviceCommands(), p.installCommands()...)...)
	add("History", p.threadsCommand())
	add("Reports", slices.Concat(p.statusCommands(), p.activityCommands())...)
	add("Settings", p.configCommand())
	root.SetFlagErrorFunc(withNearestFlag)
	addExamples(root)
	p.addManual(root)
	return root
}

// connect finds the directories and makes the client. It touches no file of Codex's.
func (p *program) connect() (err error) {
	if p.client != nil {
		return nil
	}
	p.dir, err = home.Default()
	if err != nil {
		return err
	}
	p.codex, err = codex.DefaultHome()
	if err != nil {
		return err
	}
	p.client = api.NewClient(p.dir)
	p.client.Offline = daemon.Offline{Options: p.daemonOptions()}
	p.shareSession()
	if service, running := p.dir.Running(); running && service.CodexHome != string(p.codex) {
		p.notef("note: the running service wires the Codex in %s, not this shell's in %s\n", service.CodexHome, p.codex)
	}
	return nil
}

func (p *program) daemonOptions() daemon.Options {
	return daemon.Options{Dir: p.dir, Codex: p.codex, Version: p.version}
}

// command returns a command that takes exactly n arguments.
func command(use, short string, n int, run func(ctx context.Context, args []string) error) *cobra.Command {
	cmd := &cobra.Command{
		Use: use, Short: short, Args: cobra.ExactArgs(n), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error { return run(cmd.Context(), args) },
	}
	if n == 0 {
		cmd.Args = cobra.NoArgs
	}
	return cmd
}

// group returns a command that alone does what the first of its subcommands does.
func group(use, short string, subcommands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: noUnknownCommand, RunE: subcommands[0].RunE}
	cmd.Flags().AddFlagSet(subcommands[0].Flags())
	cmd.AddCommand(subcommands...)
	return cmd
}

func aliased(cmd *cobra.Command, aliases ...string) *cobra.Command {
	cmd.Aliases = aliases
	return cmd
}
