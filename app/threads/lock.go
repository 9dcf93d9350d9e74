package threads

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

var errOpen = errors.New("the thread is open")

// lockThread takes the lock that Codex holds on an open thread, so that it cannot open this
// one meanwhile. Codex removes the file that we leave. Version 0.146 takes no such lock,
// and shows only by holding the rollout open.
func lockThread(ctx context.Context, home, id string) (unlock func(), err error) {
	dir := filepath.Join(home, "thread-writer-locks")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	// Codex makes and removes the threads' locks under this one.
	coordination := flock.New(filepath.Join(dir, ".coordination.lock"))
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	if _, err := coordination.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return nil, fmt.Errorf("%s could not be locked: %w", coordination.Path(), err)
	}
	defer coordination.Close()
	writer := flock.New(filepath.Join(dir, id+".lock"))
	locked, err := writer.TryLock()
	if err != nil {
		return nil, err
	}
	if !locked {
		return nil, errOpen
	}
	return func() { _ = writer.Close() }, nil // closing frees the lock, whatever it reports
}
