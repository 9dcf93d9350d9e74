package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"opencodex/app/api"
	"opencodex/internal/suggest"
)

// Exit codes other than 0 and 1.
const (
	exitUsage      = 2
	exitNotFound   = 4
	exitConflict   = 5
	exitReadyUsage = 64
)

// usageExit is the annotation that gives a command and those under it an exit
// code for bad usage other than exitUsage.
const usageExit = "usageExit"

// usageError is a mistake in the command line that a command found.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// errReported ends a command that has already said what is wrong.
var errReported = errors.New("reported")

// failUnless ends a command whose report has said what is wrong.
func failUnless(ok bool, err error) error {
	if err == nil && !ok {
		return errReported
	}
	return err
}

// The causes of a failure, which are the same in every command.
const (
	causeUsage      = "usage"
	causeInvalid    = "invalid"
	causeNotFound   = "not_found"
	causeConflict   = "conflict"
	causeNotRunning = "not_running"
	causeOther      = "failed"
)

// failure is an error as --json prints it.
type failure struct {
	OK    bool   `json:"ok"`
	Code  string `json:"code"`
	Error string `json:"error"`
}

// fail says why a command failed, and returns the exit code.
func (p *program) fail(cmd *cobra.Command, err error) int {
	if errors.Is(err, errReported) {
		return 1
	}
	cause := causeOf(err)
	if !p.began {
		cause = causeUsage
	}
	p.notef("ocx: %v\n", err)
	if cause == causeUsage {
		p.notef("See `%s --help`.\n", cmd.CommandPath())
	}
	if p.json {
		_ = p.printJSON(failure{Code: cause, Error: err.Error()}) // standard error has it too
	}
	switch {
	case cause == causeUsage:
		return usageCode(cmd)
	case cause == causeNotFound && usageCode(cmd) == exitUsage:
		return exitNotFound
	case cause == causeConflict && usageCode(cmd) == exitUsage:
		return exitConflict
	}
	return 1
}

func causeOf(err error) string {
	if _, misuse := errors.AsType[usageError](err); misuse {
		return causeUsage
	}
	if refusal, refused := errors.AsType[*api.Error](err); refused {
		byStatus := map[int]string{http.StatusBadRequest: causeInvalid, http.StatusNotFound: causeNotFound, http.StatusConflict: causeConflict}
		return cmp.Or(byStatus[refusal.Status], causeOther)
	}
	if errors.Is(err, api.ErrNotRunning) || errors.Is(err, api.ErrNotAnswering) {
		return causeNotRunning
	}
	return causeOther
}

func usageCode(cmd *cobra.Command) int {
	for ; cmd.HasParent(); cmd = cmd.Parent() {
		switch cmd.Annotations[usageExit] {
		case "1":
			return 1
		case "64":
			return exitReadyUsage
		}
		if !cmd.Parent().HasParent() {
			return exitUsage
		}
	}
	return 1
}

// exitOneOnError marks a command whose every failure exits 1.
func exitOneOnError(cmd *cobra.Command) *cobra.Command {
	cmd.Annotations = map[string]string{usageExit: "1"}
	return cmd
}

// noUnknownCommand refuses a word after a group that is none of its commands.
func noUnknownCommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	var known []string
	for _, sub := range cmd.Commands() {
		known = append(known, sub.Name())
	}
	return fmt.Errorf("unknown command %q for %q.%s", args[0], cmd.CommandPath(), suggest.Question(args[0], known))
}

func withNearestFlag(cmd *cobra.Command, err error) error {
	unknown, isUnknown := errors.AsType[*pflag.NotExistError](err)
	if !isUnknown || unknown.GetSpecifiedShortnames() != "" {
		return err
	}
	var known []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { known = append(known, "--"+flag.Name) })
	return fmt.Errorf("%w.%s", err, suggest.Question("--"+unknown.GetSpecifiedName(), known))
}
