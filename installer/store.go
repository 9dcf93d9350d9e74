package installer

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"opencodex/internal/atomicfile"
)

// store is a place that holds a text.
type store interface {
	// read returns the text, or "" if there is none.
	read() string
	write(text string) error
	// remove succeeds if there is none.
	remove() error
}

func put(s store, text string) error {
	if text == "" {
		return s.remove()
	}
	return s.write(text)
}

// file is a store that only its owner can read.
type file string

func (f file) read() string {
	text, _ := os.ReadFile(string(f)) // what we cannot read, the login cannot either
	return string(text)
}

func (f file) write(text string) error {
	if err := os.MkdirAll(filepath.Dir(string(f)), 0o700); err != nil {
		return err
	}
	return atomicfile.WritePrivate(string(f), []byte(text))
}

func (f file) remove() error {
	if err := os.Remove(string(f)); !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		return err
	}
	return nil
}
