package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
)

// serviceLog is the JSON of `ocx service logs`.
type serviceLog struct {
	Path  string   `json:"path"`
	Lines []string `json:"lines"`
}

func (p *program) serviceLogsCommand() *cobra.Command {
	var count int
	var follow bool
	cmd := command("logs", "Show the service's own messages; `ocx logs` shows its requests", 0, func(context.Context, []string) error {
		if count < 0 {
			return usagef("--lines must be 0 or more")
		}
		return p.showServiceLog(count, follow)
	})
	cmd.Flags().IntVarP(&count, "lines", "n", 50, "how many of the last lines to show")
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "go on printing lines as they come")
	return cmd
}

func (p *program) showServiceLog(count int, follow bool) error {
	if follow && p.json {
		return usagef("--follow prints text, so it cannot go with --json")
	}
	older, olderErr := readLog(p.dir.Log() + ".old")
	current, err := readLog(p.dir.Log())
	if err := errors.Join(olderErr, err); err != nil {
		return err
	}
	lines := slices.Collect(strings.Lines(older + current))
	if len(lines) == 0 && !p.json {
		p.notef("%s is empty. Only a service in the background, as after `ocx ensure`, writes to it.\n", p.dir.Log())
	}
	log := serviceLog{Path: p.dir.Log()}
	for _, line := range lines[max(0, len(lines)-count):] {
		log.Lines = append(log.Lines, strings.TrimSuffix(line, "\n"))
	}
	err = p.report(log, func() {
		for _, line := range log.Lines {
			p.printf("%s\n", line)
		}
	})
	if err != nil || !follow {
		return err
	}
	return p.followServiceLog(current)
}

// followServiceLog reads the whole log each time. It is small, and starts again when it is full.
func (p *program) followServiceLog(shown string) error {
	for {
		time.Sleep(250 * time.Millisecond)
		current, err := readLog(p.dir.Log())
		if err != nil {
			return err
		}
		p.printf("%s", strings.TrimPrefix(current, shown))
		shown = current
	}
}

func readLog(path string) (string, error) {
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("the log cannot be read: %w", err)
	}
	return string(text), nil
}
