package cli

import (
	"context"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"opencodex/app/api"
)

func (p *program) threadsCommand() *cobra.Command {
	var yes bool
	release := command("release", "Make threads that used a routed model resumable without opencodex", 0,
		func(ctx context.Context, _ []string) error {
			if yes {
				return p.releaseThreads(ctx)
			}
			preview, err := p.client.PreviewRelease(ctx)
			if err != nil {
				return err
			}
			if p.json {
				return p.report(preview, nil)
			}
			return p.proposeRelease(ctx, preview)
		})
	release.Flags().BoolVar(&yes, "yes", false, "make the change without asking")
	threads := &cobra.Command{Use: "threads", Short: "Let Codex's threads go on without opencodex", Args: noUnknownCommand}
	threads.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	threads.AddCommand(release)
	return threads
}

func (p *program) canAsk() bool { return !p.json && term.IsTerminal(int(p.stdin.Fd())) }

// proposeRelease shows what would change, and on a terminal asks whether to change it.
func (p *program) proposeRelease(ctx context.Context, preview api.ThreadRelease) error {
	p.showThreads(preview)
	pending := preview.Count(api.ThreadPending)
	if pending == 0 {
		return nil
	}
	p.printf("A released thread goes on with a model of OpenAI, which is then sent its history.\n")
	if !p.canAsk() {
		p.printf("Nothing was changed. `ocx threads release --yes` releases %s, and keeps a backup.\n", countThreads(pending))
		return nil
	}
	declined := p.agreeToDestroy(false, "Release "+countThreads(pending)+" to go on without opencodex? A backup is kept.") != nil
	if declined {
		p.printf("No thread was changed. `ocx threads release` asks again.\n")
		return nil
	}
	return p.releaseThreads(ctx)
}

// offerRelease is the step of `ocx uninstall`, which goes on whatever becomes of it.
func (p *program) offerRelease(ctx context.Context, mayAsk bool) {
	preview, err := p.client.PreviewRelease(ctx)
	switch {
	case err != nil:
		p.notef("note: Codex's threads could not be checked (%v). See `ocx threads release`.\n", err)
	case len(preview.Threads) == 0:
	case !mayAsk || !p.canAsk():
		p.notef("note: %s cannot go on without opencodex until you run `ocx threads release`.\n", countThreads(len(preview.Threads)))
	case p.proposeRelease(ctx, preview) != nil:
		p.notef("note: not every thread was released. See `ocx threads release`.\n")
	}
}

// releaseThreads fails if any thread still needs opencodex afterwards.
func (p *program) releaseThreads(ctx context.Context) error {
	result, err := p.client.ReleaseThreads(ctx)
	if err != nil {
		return err
	}
	err = p.report(result, func() { p.showThreads(result) })
	if err == nil && result.Count(api.ThreadReleased) < len(result.Threads) {
		return errReported
	}
	return err
}

func (p *program) showThreads(release api.ThreadRelease) {
	if len(release.Threads) == 0 {
		p.printf("No thread in %s needs opencodex.\n", release.CodexHome)
		return
	}
	rows := [][]string{{"THREAD", "STATE", "TITLE", "CHANGE"}}
	for _, thread := range release.Threads {
		rows = append(rows, []string{thread.ID, string(thread.State), cell(thread.Title), describeChange(thread, release.Model)})
	}
	p.table(rows)
	if released := release.Count(api.ThreadReleased); released > 0 {
		p.printf("Released %s.\n", countThreads(released))
	}
	if release.Backup != "" {
		p.printf("The originals are in %s.\n", release.Backup)
	}
	if open := release.Count(api.ThreadOpen); open > 0 {
		p.printf("Open in Codex, or forked from an open one: %s. Close Codex, and run `ocx threads release` again.\n", countThreads(open))
	}
}

func describeChange(thread api.ThreadChange, model string) string {
	if thread.Error != "" {
		return thread.Error
	}
	var changes []string
	if thread.RoutedModel != "" {
		changes = append(changes, became(thread.RoutedModel, model))
	}
	if thread.OwnProvider {
		changes = append(changes, "provider opencodex → openai")
	}
	if thread.Reasoning > 0 {
		changes = append(changes, english.Plural(thread.Reasoning, "reasoning item", "")+" removed")
	}
	if thread.Summaries > 0 {
		changes = append(changes, english.Plural(thread.Summaries, "summary", "summaries")+" as text")
	}
	if thread.Messages > 0 {
		changes = append(changes, english.Plural(thread.Messages, "agent message", "")+" as text")
	}
	return strings.Join(changes, ", ")
}

func countThreads(n int) string { return english.Plural(n, "thread", "") }
