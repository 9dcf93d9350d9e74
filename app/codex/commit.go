package codex

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/go-json-experiment/json"

	"opencodex/internal/atomicfile"
)

// maxAttempts bounds how often we start over because another program wrote first.
const maxAttempts = 10

// step changes one file. Codex starts after any number of a draft's steps, and
// the next draft finds its way from there.
type step struct {
	run func() error
	// commits is set on the step that changes config.toml.
	commits bool
}

// update makes a change on a fresh draft and saves it.
func (h Home) update(change func(*draft) error) (changed bool, err error) {
	for range maxAttempts {
		d, err := h.load()
		if err != nil {
			return false, err
		}
		if err := change(d); err != nil {
			return false, err
		}
		steps, err := d.steps()
		if err != nil {
			return false, err
		}
		if err := d.save(steps); !errors.Is(err, atomicfile.ErrChanged) {
			return len(steps) > 0, err
		}
	}
	return false, fmt.Errorf("another program keeps changing %s; close it and try again", h.ConfigPath())
}

func (d *draft) save(steps []step) error {
	if len(steps) == 0 {
		return nil
	}
	if err := os.MkdirAll(string(d.home), 0o700); err != nil {
		return fmt.Errorf("%w; set CODEX_HOME to a directory that you can write to", err)
	}
	commit := slices.IndexFunc(steps, func(s step) bool { return s.commits })
	for n, s := range steps {
		if err := s.run(); err != nil {
			if 0 < n && n <= commit {
				// config.toml is as it was, so a failed Edit leaves no part of itself in the journal.
				_ = replaceFile(d.home.JournalPath(), d.journalData).run()
			}
			return fmt.Errorf("%w; check the free space and the permissions there, and try again", err)
		}
	}
	return nil
}

// steps lists the writes that take the disk to the draft, in their safe order:
// the journal, the catalog and the roles are there before config.toml needs them, and go
// only after it has stopped needing them.
func (d *draft) steps() ([]step, error) {
	config, err := d.doc.Result()
	if err != nil {
		return nil, fmt.Errorf("cannot edit %s: %w; correct it and try again", d.home.ConfigPath(), err)
	}
	config = d.treated(config, false)
	final, err := d.journal.encode()
	if err != nil {
		return nil, err
	}
	var steps []step
	if !d.sideModels.wires {
		steps = d.profileSteps() // a routed model is out of use before we go, and in use only once we are there
	}
	written := d.journalData
	editsConfig := !bytes.Equal(config, d.config)
	if editsConfig {
		if err := checkWritable(d.home.ConfigPath()); err != nil {
			return nil, err
		}
		written, err = d.journal.union(d.loaded).encode()
		if err != nil {
			return nil, err
		}
		if !bytes.Equal(written, d.journalData) {
			steps = append(steps, d.replaceJournal(d.journalData, written))
		}
	}
	if d.catalog != nil && !holds(d.home.CatalogPath(), d.catalog) {
		if err := json.Unmarshal(d.catalog, new(struct{})); err != nil {
			return nil, fmt.Errorf("the catalog would stop Codex from starting: %w", err)
		}
		steps = append(steps, replaceFile(d.home.CatalogPath(), d.catalog))
	}
	roleWrites, roleRemovals := d.roleSteps()
	steps = append(steps, roleWrites...)
	if editsConfig {
		steps = append(steps, step{commits: true, run: func() error {
			if len(config) == 0 && d.dropEmpty {
				return atomicfile.Discard(d.home.ConfigPath(), d.config)
			}
			return atomicfile.SwapOnAFullDisk(d.home.ConfigPath(), d.config, config)
		}})
	}
	if d.sideModels.wires {
		steps = append(steps, d.profileSteps()...)
	}
	steps = slices.Concat(steps, d.predecessor.cleanup, roleRemovals)
	if _, err := os.Lstat(d.home.CatalogPath()); err == nil && d.dropCatalog {
		steps = append(steps, replaceFile(d.home.CatalogPath(), nil))
	}
	if !bytes.Equal(final, written) {
		steps = append(steps, d.replaceJournal(written, final))
	}
	return steps, nil
}

// checkWritable honours a read-only file, which a rename would replace all the same.
func checkWritable(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	denied := errors.Is(err, fs.ErrPermission)
	if err == nil {
		_ = file.Close() // nothing was written
	}
	// Root may open anything, so the mode counts too.
	if info, err := os.Stat(path); denied || err == nil && info.Mode().Perm()&0o200 == 0 {
		return fmt.Errorf("%s is read-only, so it was left alone; make it writable and try again", path)
	}
	return nil
}

func (d *draft) replaceJournal(old, data []byte) step {
	if data == nil {
		return replaceFile(d.home.JournalPath(), nil)
	}
	return step{run: func() error { return atomicfile.SwapOnAFullDisk(d.home.JournalPath(), old, data) }}
}

// replaceFile writes a file of ours, or removes it if data is nil.
func replaceFile(path string, data []byte) step {
	return step{run: func() error {
		if data != nil {
			return atomicfile.Write(path, data)
		}
		if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}}
}

func holds(path string, data []byte) bool {
	if info, err := os.Stat(path); err != nil || info.Size() != int64(len(data)) {
		return false
	}
	current, err := os.ReadFile(path)
	return err == nil && bytes.Equal(current, data)
}
