//go:build unix

package atomicfile

import (
	"os"
	"path/filepath"
	"syscall"
)

// keepOwner gives temp the owner of the file that it replaces. A file that root
// creates goes to its directory's owner, so that sudo locks nobody out.
func keepOwner(temp *os.File, path string) {
	info, err := os.Stat(path)
	if err != nil && os.Geteuid() == 0 {
		info, err = os.Stat(filepath.Dir(path))
	}
	if err != nil {
		return
	}
	stat, ok := info.Sys().(*syscall.Stat_t)
	if !ok {
		return
	}
	if err := temp.Chown(int(stat.Uid), int(stat.Gid)); err != nil {
		_ = temp.Chown(-1, int(stat.Gid)) // only root may give a file away
	}
}

// whileBusy runs do once: an open file does not block its replacement here.
func whileBusy(do func() error) error { return do() }
