// Package threads releases Codex's threads, so that they go on without opencodex.
// It is the only code that touches Codex's history.
//
// A thread is one or more rollout files, with a JSON record to a line, and a row in
// Codex's database, which names the model and the provider that a resume picks.
// Forks and Codex's index refer to records by ordinal and by byte offset, so every
// numbered record keeps its place and its length, and nothing else has to change
// with a file. Each file is replaced atomically and the row comes last: after a
// kill, each part is old or new, and the next run finds the old ones.
package threads

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"opencodex/app/api"
	"opencodex/app/codex"
)

// History is the threads of one Codex home.
type History struct {
	Home codex.Home
	// Routed reports whether a model works only through opencodex.
	Routed func(model string) bool
	// Model is the native model that takes a routed one's place. It is empty if none is known.
	Model string

	// afterStep lets a test stop a release after each of its writes.
	afterStep func()
}

// thread is one thread, and what a release does to it.
type thread struct {
	api.ThreadChange
	files []string
	// stale has the files that need a change.
	stale []string
	// base is the id of the rollout that has the start of a fork's history.
	base string
	row  row
}

// Preview tells what Release would do, and changes nothing.
func (h History) Preview(ctx context.Context) (api.ThreadRelease, error) {
	open := codex.OpenFiles(ctx)
	return h.each(ctx, readOnly, func(t *thread, _ *database) error {
		err := h.inspect(t)
		if t.isAmong(open) {
			return errOpen
		}
		return err
	})
}

// Release changes each thread that needs it and is not open. One that fails does not stop the others.
func (h History) Release(ctx context.Context) (api.ThreadRelease, error) {
	backup := &backup{home: string(h.Home), name: time.Now().UTC().Format("2006-01-02T15-04-05.000")}
	result, err := h.each(ctx, readWrite, func(t *thread, db *database) error {
		err := h.inspect(t)
		if err != nil || t.State == "" {
			return err
		}
		return h.release(ctx, t, db, backup)
	})
	if backup.used {
		result.Backup = backup.dir()
	}
	return result, err
}

// each visits every thread, and lists those that the visit gave a state.
func (h History) each(ctx context.Context, access access, visit func(*thread, *database) error) (api.ThreadRelease, error) {
	result := api.ThreadRelease{CodexHome: string(h.Home), Model: h.Model}
	files, err := findRollouts(string(h.Home))
	if err != nil {
		return result, fmt.Errorf("Codex's threads could not be listed: %w", err) //nolint:staticcheck // a name
	}
	db, err := openDatabase(ctx, h.Home, access)
	if err != nil {
		return result, err
	}
	defer db.close()
	// unreleased has the state of each rollout that stays as it is, which its forks share.
	unreleased := map[string]api.ThreadChange{}
	// Ids sort by time, so a fork comes after its origin.
	for _, id := range slices.Sorted(maps.Keys(files)) {
		if ctx.Err() != nil {
			return result, ctx.Err()
		}
		t := &thread{ThreadChange: api.ThreadChange{ID: id, Title: db.rows[id].Title}, files: files[id], row: db.rows[id]}
		t.settle(visit(t, db))
		origin, waits := unreleased[t.base]
		if waits && t.State != api.ThreadFailed {
			t.State = origin.State
			t.Error = origin.Error
		}
		if t.State == api.ThreadOpen || t.State == api.ThreadFailed {
			for _, path := range t.files {
				unreleased[rolloutID(path)] = t.ThreadChange
			}
		}
		if t.State != "" {
			result.Threads = append(result.Threads, t.ThreadChange)
		}
	}
	return result, nil
}

// settle records how a visit ended. An open thread that needs no change is of no interest.
func (t *thread) settle(err error) {
	switch {
	case errors.Is(err, errOpen):
		if t.State != "" {
			t.State = api.ThreadOpen
		}
	case err != nil:
		t.State = api.ThreadFailed
		t.Error = err.Error()
	}
}

func (t *thread) isAmong(open map[string]bool) bool {
	return slices.ContainsFunc(t.files, func(path string) bool { return open[filepath.Base(path)] })
}

// inspect rehearses the change, and makes the thread pending if there is one to make.
func (h History) inspect(t *thread) error {
	found := editor{history: h}
	for _, path := range t.files {
		before := found.changes
		if err := eachLine(path, found.rehearse); err != nil {
			return err
		}
		if found.changes > before {
			t.stale = append(t.stale, path)
		}
	}
	released := found.releaseRow(t.row)
	t.base = found.base
	if !found.ours {
		return nil
	}
	t.Reasoning = found.reasoning
	t.Summaries = found.summaries
	t.Messages = found.messages
	t.RoutedModel = found.routedModel
	t.OwnProvider = found.ownProvider
	if len(t.stale) > 0 || released != t.row {
		t.State = api.ThreadPending
	}
	if t.RoutedModel != "" && h.Model == "" {
		return errors.New("no native model is known to take the routed one's place; `ocx doctor` tells why")
	}
	return found.err
}

func (h History) release(ctx context.Context, t *thread, db *database, backup *backup) error {
	unlock, err := lockThread(ctx, string(h.Home), t.ID)
	if err != nil {
		return err
	}
	defer unlock()
	stillClosed := func() error {
		if t.isAmong(codex.OpenFiles(ctx)) {
			return errOpen
		}
		return ctx.Err()
	}
	if err := stillClosed(); err != nil {
		return err
	}
	edit := editor{history: h}
	for _, path := range t.stale {
		if err := h.releaseFile(path, &edit, backup, stillClosed); err != nil {
			return err
		}
	}
	released := edit.releaseRow(t.row)
	if released != t.row {
		if err := backup.keepRow(t.row); err != nil {
			return err
		}
		h.stepDone()
		if err := db.update(ctx, released); err != nil {
			return err
		}
	}
	t.State = api.ThreadReleased
	return nil
}

func (h History) stepDone() {
	if h.afterStep != nil {
		h.afterStep()
	}
}
