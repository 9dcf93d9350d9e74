// Package supervisor keeps the service running in the background.
//
// It is the same under every login manager, because none of them can start a
// service again while the old process still finishes its streams. The service
// tells it over a pipe when it has let go of the port, and why.
package supervisor

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"runtime/debug"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"opencodex/internal/atomicfile"
	"opencodex/internal/home"
)

// So many failures within the window are a crash loop.
const (
	maxFailures   = 5
	failureWindow = time.Minute
	// backoff is the wait for each earlier failure in the window.
	backoff = 250 * time.Millisecond
)

// The supervisor's files in the state directory.
const (
	lockFile    = home.SupervisorLock
	failureFile = "service-failure"
)

// Files returns their names.
func Files() []string { return []string{lockFile, failureFile} }

// Options say what to supervise.
type Options struct {
	Dir home.Dir
	// Command runs the service, which reports through a Link.
	Command []string
	// Restore and Hold settle the wiring that a dead service left: the first if the
	// user has asked for the end, and the second if not.
	Restore, Hold func(context.Context) error

	// program identifies the file that this supervisor runs.
	program string
}

// Run keeps the service up until that is stopped or ctx ends, and does nothing if
// the directory has a service or a supervisor. If the service cannot start or keeps
// crashing, Run calls Hold and returns the cause, which Failure then gives too.
func Run(ctx context.Context, o Options) error {
	o.program = identify(o.Command[0])
	log, err := OpenLog(o.Dir)
	if err != nil {
		return err
	}
	defer log.Close()
	// Running holds the lock for an instant, so it is worth a short wait.
	brief, cancel := context.WithTimeout(ctx, 200*time.Millisecond)
	defer cancel()
	lock := flock.New(o.Dir.File(lockFile))
	if _, err := lock.TryLockContext(brief, 3*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		return nil
	} else if err != nil {
		return err
	}
	defer lock.Close()
	ClearFailure(o.Dir)
	debug.SetGCPercent(-1) // we allocate next to nothing, and the collector would wake every two minutes
	if err = o.keepUp(ctx, log); err != nil {
		err = errors.Join(err, o.Hold(context.WithoutCancel(ctx)))
		slog.New(slog.NewTextHandler(log, nil)).Error("giving up", "cause", err)
		RecordFailure(o.Dir, err)
	}
	return err
}

func (o Options) keepUp(ctx context.Context, log *Log) error {
	var failures []time.Time
	for first := true; ; first = false {
		if _, running := o.Dir.Running(); running {
			return nil
		}
		end := o.runOnce(ctx, log)
		switch {
		case end.Event == stopped:
			return nil
		case ctx.Err() != nil:
			return o.Restore(context.WithoutCancel(ctx))
		case end.Event == upgraded:
			continue
		case end.Event == refused && first:
			return errors.New(end.Cause)
		}
		failures = append(slices.DeleteFunc(failures, func(at time.Time) bool { return time.Since(at) > failureWindow }), time.Now())
		if len(failures) == maxFailures {
			return fmt.Errorf("the service failed %d times within a minute, so it was left stopped; the last cause: %s; see %s",
				maxFailures, end.Cause, o.Dir.Log())
		}
		slog.New(slog.NewTextHandler(log, nil)).Warn("the service failed, and is started again", "cause", end.Cause)
		time.Sleep(time.Duration(len(failures)-1) * backoff)
	}
}

// runOnce returns when the service has given up the port, which may be long before it exits.
func (o Options) runOnce(ctx context.Context, log *Log) ending {
	cmd := exec.Command(o.Command[0], o.Command[1:]...)
	cmd.Env = append(os.Environ(), programVariable+"="+o.program)
	cmd.Stderr = log.file
	lifeline, inErr := cmd.StdinPipe()
	reports, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return ending{refused, err.Error()}
	}
	defer context.AfterFunc(ctx, func() { askToStop(lifeline) })()
	debug.FreeOSMemory()
	if end, said := readEnding(bufio.NewReader(reports)); said {
		go func() { _ = cmd.Wait() }() // it has said how it ended
		return end
	}
	_, _ = io.Copy(io.Discard, reports) // Wait must not meet a full pipe
	_ = cmd.Wait()                      // its state says it all
	return ending{crashed, cmd.ProcessState.String()}
}

// Running reports whether the directory has a supervisor.
func Running(dir home.Dir) bool { return home.Locked(dir.File(lockFile)) }

// Failure returns why the last supervisor gave up, or "" if it did not.
func Failure(dir home.Dir) string {
	cause, _ := os.ReadFile(dir.File(failureFile)) // no file, no failure
	return string(cause)
}

// RecordFailure keeps the cause for Failure.
func RecordFailure(dir home.Dir, cause error) {
	_ = atomicfile.WritePrivate(dir.File(failureFile), []byte(cause.Error())) // the caller reports it too
}

// ClearFailure forgets the last failure.
func ClearFailure(dir home.Dir) {
	_ = os.Remove(dir.File(failureFile)) // there is seldom one
}
