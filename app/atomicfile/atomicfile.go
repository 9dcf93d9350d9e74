// Package atomicfile replaces files so that, whatever happens meanwhile, each is
// wholly old or wholly new. A symbolic link stays one: its target is replaced.
package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// WritePrivate replaces or creates a file that only its owner may read.
func WritePrivate(path string, data []byte) error { return write(path, data, 0o600) }

// Write replaces a file, keeping its mode, or creates a private one.
func Write(path string, data []byte) error {
	if info, err := os.Stat(path); err == nil {
		return write(path, data, info.Mode().Perm())
	}
	return WritePrivate(path, data)
}

func write(path string, data []byte, mode fs.FileMode) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	temp, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".ocx-*")
	if err != nil {
		return err
	}
	_, err = temp.Write(data)
	if err = errors.Join(err, temp.Chmod(mode), temp.Sync(), temp.Close()); err == nil {
		err = os.Rename(temp.Name(), path)
	}
	if err != nil {
		_ = os.Remove(temp.Name()) // the first error is the one that matters
	}
	return err
}
