package config

import (
	"errors"
	"io/fs"
	"os"

	"opencodex/internal/atomicfile"
	"opencodex/internal/home"
)

const (
	// LastGoodFile is there only while config.json is broken, and has what the service ran on.
	LastGoodFile = "config.last-good.json"
	// BrokenFile is the broken file that a restore replaced.
	BrokenFile = "config.broken.json"
)

// ErrNoLastGood reports that there is nothing to restore.
var ErrNoLastGood = errors.New("no earlier settings are kept: that is done only when config.json breaks while opencodex runs")

// KeepAsLastGood writes the settings as they were read. Those that came from no file are not kept.
func (c *Config) KeepAsLastGood(dir home.Dir) {
	if c.stored != nil {
		_ = atomicfile.WritePrivate(dir.File(LastGoodFile), c.stored) // no restore is offered without it
	}
}

// ForgetLastGood deletes that copy, which may hold keys.
func ForgetLastGood(dir home.Dir) { _ = os.Remove(dir.File(LastGoodFile)) }

// HasLastGood reports whether RestoreLastGood has something to restore.
func HasLastGood(dir home.Dir) bool {
	_, err := os.Stat(dir.File(LastGoodFile))
	return err == nil
}

// RestoreLastGood puts the copy in place of config.json, which it keeps as BrokenFile.
func RestoreLastGood(dir home.Dir) error {
	good, err := os.ReadFile(dir.File(LastGoodFile))
	if errors.Is(err, fs.ErrNotExist) {
		return ErrNoLastGood
	}
	if err != nil {
		return err
	}
	broken, err := os.ReadFile(dir.Config())
	if err != nil {
		return err
	}
	if err := atomicfile.WritePrivate(dir.File(BrokenFile), broken); err != nil {
		return err
	}
	return atomicfile.Swap(dir.Config(), broken, good)
}
