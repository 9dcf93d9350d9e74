package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
	"github.com/spf13/pflag"

	"opencodex/app/cli"
)

func writeCommands(share string, desktops []string) error {
	err := errors.Join(writeCompletions(share, "ocx"), writeCompletions(share, "opencodex"), writePages(share, cli.Commands("")))
	for _, desktop := range desktops {
		err = errors.Join(err, writeDesktopPage(share, desktop))
	}
	return err
}

func writeCompletions(share, name string) error {
	root := cli.Commands("")
	root.Use = name
	bash := func(w io.Writer) error { return root.GenBashCompletionV2(w, true) }
	fish := func(w io.Writer) error { return root.GenFishCompletion(w, true) }
	return errors.Join(
		write(filepath.Join(share, "bash-completion/completions", name), bash),
		write(filepath.Join(share, "zsh/site-functions", "_"+name), root.GenZshCompletion),
		write(filepath.Join(share, "fish/vendor_completions.d", name+".fish"), fish),
	)
}

// writePages writes the manual page of a command, and of each under it.
func writePages(share string, cmd *cobra.Command) error {
	date := released()
	header := &doc.GenManHeader{Section: "1", Date: &date, Source: "opencodex " + os.Getenv("VERSION"), Manual: "opencodex"}
	cmd.DisableAutoGenTag = true
	keepLiteral(cmd)
	name := strings.ReplaceAll(cmd.CommandPath(), " ", "-")
	err := write(filepath.Join(share, "man/man1", name+".1"), func(w io.Writer) error { return doc.GenMan(cmd, header, w) })
	for _, sub := range cmd.Commands() {
		if sub.IsAvailableCommand() {
			err = errors.Join(err, writePages(share, sub))
		}
	}
	return err
}

// keepLiteral saves a <placeholder>. The page is made by way of Markdown, which would drop it as a tag.
func keepLiteral(cmd *cobra.Command) {
	escape := strings.NewReplacer("<", `\<`, ">", `\>`).Replace
	cmd.Use = escape(cmd.Use)
	cmd.Short = escape(cmd.Short)
	cmd.Long = escape(cmd.Long)
	cmd.NonInheritedFlags().VisitAll(func(flag *pflag.Flag) { flag.Usage = escape(flag.Usage) })
}

// writeDesktopPage asks the program, which cannot be imported.
func writeDesktopPage(share, program string) error {
	help, err := exec.Command(program, "--help").CombinedOutput()
	// Fyne may complain of the builder's locale first.
	_, text, found := strings.Cut(string(help), "Usage:")
	if err != nil || !found {
		return errors.Join(fmt.Errorf("%s --help gave no usage: %s", program, help), err)
	}
	return writePages(share, &cobra.Command{
		Use: "ocx-desktop", Short: "The tray icon and settings window of opencodex", Long: "```\nUsage:" + text + "```",
	})
}

func write(path string, generate func(io.Writer) error) error {
	var text bytes.Buffer
	if err := generate(&text); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, text.Bytes(), 0o644)
}
