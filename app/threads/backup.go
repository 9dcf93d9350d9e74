package threads

import (
	"fmt"
	"io"
	"os"
	"path/filepath"

	"opencodex/internal/atomicfile"
	"opencodex/proxy/rawjson"
)

// backup keeps the originals of one run. It is in Codex's home, so that it outlives `ocx uninstall --purge`.
type backup struct {
	home, name string
	used       bool
}

func (b *backup) dir() string { return filepath.Join(b.home, "opencodex-backups", b.name) }

// keepFile copies a rollout to the same place under the backup as it has under the home.
func (b *backup) keepFile(path string) error {
	relative, err := filepath.Rel(b.home, path)
	if err != nil {
		return err
	}
	original, err := os.Open(path)
	if err != nil {
		return err
	}
	defer original.Close()
	return b.keep(relative, func(temp *os.File) error {
		_, err := io.Copy(temp, original)
		return err
	})
}

func (b *backup) keepRow(r row) error {
	return b.keep(filepath.Join("rows", r.ID+".json"), func(temp *os.File) error {
		_, err := temp.Write(rawjson.Encode(r))
		return err
	})
}

func (b *backup) keep(name string, fill func(*os.File) error) error {
	path := filepath.Join(b.dir(), name)
	err := os.MkdirAll(filepath.Dir(path), 0o700)
	if err == nil {
		err = atomicfile.Stream(path, 0o600, fill, nil)
	}
	if err != nil {
		return fmt.Errorf("no backup could be made: %w", err)
	}
	b.used = true
	return nil
}
