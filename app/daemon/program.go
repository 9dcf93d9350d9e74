package daemon

import (
	"errors"
	"io/fs"
	"log/slog"
	"os"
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

// endForProgram ends the service if its program is gone, or has a successor that someone will start.
func (d *daemon) endForProgram() (ended bool) {
	switch removed, replaced := d.program.changed(); {
	case removed:
		slog.Info("opencodex has been removed, so it restores Codex and exits", "program", d.program.path)
		d.end(nil)
	case replaced && d.YieldToUpgrade:
		slog.Info("opencodex has been upgraded, so it makes way for the new program", "program", d.program.path)
		d.end(ErrUpgraded)
	default:
		return false
	}
	return true
}
