package daemon

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"os/exec"
	"time"
)

// program is the file that this process runs, as it was at the start.
type program struct {
	path string
	info fs.FileInfo
}

func ownProgram() program {
	path, _ := os.Executable() // without it, no change is noticed
	info, _ := os.Stat(path)
	return program{path, info}
}

func (p program) changed() (removed, replaced bool) {
	if p.info == nil {
		return false, false
	}
	now, err := os.Stat(p.path)
	return errors.Is(err, fs.ErrNotExist), err == nil && (!os.SameFile(now, p.info) || !now.ModTime().Equal(p.info.ModTime()))
}

// runs reports whether the file is a program that starts.
func (p program) runs(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	return exec.CommandContext(ctx, p.path, "--version").Run()
}

// endForProgram ends the service if its program is gone, or has a successor that someone
// will start. While that could not start, the service stays, and tryAgain may be set.
func (d *daemon) endForProgram(ctx context.Context) (tryAgain bool) {
	removed, replaced := d.program.changed()
	if removed {
		slog.Info("opencodex has been removed, so it restores Codex and exits", "program", d.program.path)
		d.end(nil)
	}
	if !replaced || !d.YieldToUpgrade {
		return false
	}
	if err := d.checkSuccessor(); err != nil {
		d.noteUpgradeWaits.Do(func() { slog.Warn("the upgrade waits, because the new program could not start", "cause", err) })
		return true
	}
	if err := d.program.runs(ctx); err != nil {
		slog.Warn("the new program does not run, so the old one goes on", "program", d.program.path, "cause", err)
		return false
	}
	slog.Info("opencodex has been upgraded, so it makes way for the new program", "program", d.program.path)
	d.end(ErrUpgraded)
	return false
}
