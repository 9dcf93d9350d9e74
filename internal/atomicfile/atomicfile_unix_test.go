//go:build unix

package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestModes(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	expectMode := func(want fs.FileMode) {
		t.Helper()
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want {
			t.Fatalf("got %v, %v; want %v", info, err, want)
		}
	}
	must(t, Write(path, nil))
	expectMode(0o600)
	must(t, os.Chmod(path, 0o664))
	must(t, Write(path, nil))
	expectMode(0o664)
	must(t, WritePrivate(path, nil))
	expectMode(0o600)
}

func TestLinksStayLinks(t *testing.T) {
	dir := t.TempDir()
	at := func(name string) string { return filepath.Join(dir, name) }
	must(t, os.MkdirAll(at("dotfiles/codex"), 0o700))
	must(t, os.Symlink("dotfiles/codex", at("home")))
	must(t, os.Symlink("../second", at("home/first"))) // relative to where the link really is
	must(t, os.Symlink(at("target"), at("dotfiles/second")))
	for _, content := range []string{"through a dangling link", "through a whole one"} {
		must(t, Write(at("home/first"), []byte(content)))
		expectContent(t, at("target"), content)
	}
	must(t, Discard(at("home/first"), []byte("through a whole one")))
	if _, err := os.Readlink(at("home/first")); err != nil {
		t.Error(err)
	}
	if _, err := os.Stat(at("target")); err == nil {
		t.Error("the target is still there")
	}
}

func TestALoopOfLinksIsAnError(t *testing.T) {
	path := filepath.Join(t.TempDir(), "loop")
	must(t, os.Symlink("loop", path))
	if err := Write(path, nil); !errors.Is(err, syscall.ELOOP) {
		t.Fatal(err)
	}
}

func TestTheOwnerStays(t *testing.T) {
	// Root can stand in for sudo. Anyone else can at best choose among their groups.
	uid := os.Geteuid()
	gid := os.Getegid()
	if groups, _ := os.Getgroups(); uid == 0 {
		uid = 4321
		gid = 4322
	} else if len(groups) > 0 {
		gid = groups[len(groups)-1]
	}
	dir := t.TempDir()
	path := filepath.Join(dir, "file")
	ownerAfterWrite := func() (int, int) {
		must(t, Write(path, nil))
		var stat syscall.Stat_t
		must(t, syscall.Stat(path, &stat))
		return int(stat.Uid), int(stat.Gid)
	}
	must(t, os.Chown(dir, uid, -1))
	if got, _ := ownerAfterWrite(); got != uid {
		t.Errorf("a new file belongs to %d, and its directory to %d", got, uid)
	}
	must(t, os.Chown(path, uid, gid))
	if gotUID, gotGID := ownerAfterWrite(); gotUID != uid || gotGID != gid {
		t.Errorf("%d:%d became %d:%d", uid, gid, gotUID, gotGID)
	}
}
