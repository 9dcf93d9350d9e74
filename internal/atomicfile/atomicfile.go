// Package atomicfile replaces files so that, whatever happens meanwhile, each is
// wholly old or wholly new. A symbolic link stays one: its target is replaced,
// or created if it is missing. A file keeps its owner where the system allows.
package atomicfile

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

const (
	// tempMark stands between a file's name and the digits that end a temporary copy's.
	tempMark = ".ocx-"
	// staleAfter is far longer than a write takes, so an older copy has lost its writer.
	staleAfter = time.Minute
	maxLinks   = 40
)

// ErrChanged reports that a file no longer holds what the caller last read.
var ErrChanged = errors.New("another program changed the file")

// WritePrivate replaces or creates a file that only its owner may read.
func WritePrivate(path string, data []byte) error { return write(path, data, 0o600, nil) }

// Write replaces a file, keeping its mode, or creates a private one.
func Write(path string, data []byte) error { return write(path, data, modeOf(path), nil) }

// Swap is Write for a file that other programs edit too. It looks again at the
// last moment, and returns ErrChanged unless the file holds old. A missing file
// counts as empty.
func Swap(path string, old, data []byte) error {
	return write(path, data, modeOf(path), func() error { return expect(path, old) })
}

// Discard removes a file if it holds old, and otherwise returns ErrChanged.
func Discard(path string, old []byte) error {
	target, err := resolve(path)
	if err != nil {
		return err
	}
	return whileBusy(func() error {
		if err := expect(target, old); err != nil {
			return err
		}
		if err := os.Remove(target); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	})
}

func modeOf(path string) fs.FileMode {
	if info, err := os.Stat(path); err == nil {
		return info.Mode().Perm()
	}
	return 0o600
}

func expect(path string, want []byte) error {
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if !bytes.Equal(data, want) {
		return ErrChanged
	}
	return nil
}

func write(path string, data []byte, mode fs.FileMode, check func() error) error {
	fill := func(temp *os.File) error {
		_, err := temp.Write(data)
		return err
	}
	return Stream(path, mode, fill, check)
}

// Stream replaces or creates a file that is too large to hold in memory. fill writes
// the new content. check, unless it is nil, can refuse the change at the last moment.
func Stream(path string, mode fs.FileMode, fill func(temp *os.File) error, check func() error) error {
	path, err := resolve(path)
	if err != nil {
		return err
	}
	sweep(filepath.Dir(path))
	temp, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+tempMark+"*")
	if err != nil {
		return about(path, err)
	}
	keepOwner(temp, path)
	err = errors.Join(fill(temp), temp.Chmod(mode), temp.Sync(), temp.Close())
	if err == nil {
		err = whileBusy(func() error {
			if check != nil {
				if err := check(); err != nil {
					return err
				}
			}
			return os.Rename(temp.Name(), path)
		})
	}
	if err != nil {
		_ = os.Remove(temp.Name()) // the first error is the one that matters
		return about(path, err)
	}
	return nil
}

// about makes an error name the file that the user knows, not its temporary copy.
func about(path string, err error) error {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		err = errno
	}
	return &fs.PathError{Op: "write", Path: path, Err: err}
}

// resolve follows links to the file that path means, which need not exist.
func resolve(path string) (string, error) {
	for range maxLinks {
		// Split, unlike Dir and Join, leaves ".." for the links before it to decide.
		dir, name := filepath.Split(path)
		if resolved, err := filepath.EvalSymlinks(dir); err == nil {
			dir = resolved
		}
		path = filepath.Join(dir, name)
		if info, err := os.Lstat(path); err != nil || info.Mode()&fs.ModeSymlink == 0 {
			return path, nil //nolint:nilerr // a missing file is one to create
		}
		target, err := os.Readlink(path)
		if err != nil {
			return "", err
		}
		path = target
		if !filepath.IsAbs(target) {
			path = dir + string(filepath.Separator) + target
		}
	}
	return "", about(path, syscall.ELOOP)
}

// RemoveCopies removes the temporary copies of a file at once, for a caller that knows it has no other writer.
func RemoveCopies(path string) {
	dir, name := filepath.Split(path)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), "."+name+tempMark) {
			_ = os.Remove(filepath.Join(dir, entry.Name())) // a later sweep tries again
		}
	}
}

// sweep removes the temporary copies that killed writers left in dir. What it
// cannot remove is tried again by the next write.
func sweep(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		name := entry.Name()
		stem := strings.TrimRight(name, "0123456789")
		if name[0] != '.' || stem == name || !strings.HasSuffix(stem, tempMark) {
			continue
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > staleAfter {
			_ = os.Remove(filepath.Join(dir, name))
		}
	}
}
