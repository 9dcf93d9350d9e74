package atomicfile

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expectContent(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Fatalf("%s holds %q, %v; want %q", path, got, err, want)
	}
}

func TestSwapAndDiscardYieldToAnotherWriter(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "file")
	must(t, Swap(path, nil, []byte("theirs")))
	for _, err := range []error{Swap(path, nil, []byte("ours")), Swap(path, []byte("old"), []byte("ours")), Discard(path, []byte("old"))} {
		if !errors.Is(err, ErrChanged) {
			t.Errorf("got %v", err)
		}
	}
	expectContent(t, path, "theirs")
	must(t, Discard(path, []byte("theirs")))
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestAWriteSweepsOnlyStaleCopies(t *testing.T) {
	dir := t.TempDir()
	stays := map[string]bool{".a.ocx-123": false, ".a.ocx-456": true, ".a.ocx-notes": true, ".a.ocx-": true, "a.ocx-123": true}
	for name := range stays {
		must(t, os.WriteFile(filepath.Join(dir, name), nil, 0o600))
		if name != ".a.ocx-456" {
			must(t, os.Chtimes(filepath.Join(dir, name), time.Time{}, time.Now().Add(-time.Hour)))
		}
	}
	must(t, Write(filepath.Join(dir, "b"), nil))
	for name, want := range stays {
		if _, err := os.Stat(filepath.Join(dir, name)); (err == nil) != want {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAnErrorNamesTheFileAndNotItsCopy(t *testing.T) {
	path := filepath.Join(t.TempDir(), "missing", "file")
	if err := Write(path, nil); !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), path+":") {
		t.Fatal(err)
	}
}

func TestConcurrentWritesLeaveOneWholeFile(t *testing.T) {
	const size = 1 << 16
	path := filepath.Join(t.TempDir(), "file")
	var writers sync.WaitGroup
	for letter := range byte(4) {
		writers.Go(func() {
			for range 10 {
				if err := Write(path, bytes.Repeat([]byte{letter}, size)); err != nil {
					t.Error(err)
				}
				// Windows refuses to open a file in the instant of its replacement.
				if data, err := os.ReadFile(path); err == nil && (len(data) != size || bytes.Count(data, data[:1]) != size) {
					t.Error("read a partial or mixed file")
				}
			}
		})
	}
	writers.Wait()
}
