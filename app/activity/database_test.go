package activity

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"opencodex/app/api"
	"opencodex/app/setting"
	"opencodex/proxy/record"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// execute runs SQL on the store's own connection.
func execute(t *testing.T, s *Store, query string) {
	t.Helper()
	must(t, s.withDisk(func() error {
		if err := s.disk.open(); err != nil {
			return err
		}
		_, err := s.disk.db.Exec(query)
		return err
	}))
}

func contents(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

func TestFilesAreMadeByTheFirstWriteAndArePrivate(t *testing.T) {
	path := scratch(t)
	s := open(t, path)
	wantTotal(t, s, 0)
	if usage, err := s.Usage(t.Context(), "all"); err != nil || len(usage.Days) != 1 || len(s.Agents().Trees) != 0 {
		t.Fatal(usage, err)
	}
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("reading made the file: %v", err)
	}
	admit(t, s, turn("r"))
	wantTotal(t, s, 1)
	files, err := os.ReadDir(filepath.Dir(path))
	if err != nil || len(files) != 3 {
		t.Fatal(files, err)
	}
	for _, file := range files {
		if info, err := file.Info(); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
			t.Errorf("%s: %v, %v", file.Name(), info.Mode(), err)
		}
	}
}

func TestADamagedFileIsSetAside(t *testing.T) {
	for name, damage := range map[string]func([]byte) []byte{
		"not a database": func([]byte) []byte { return []byte(strings.Repeat("text ", 100)) },
		"cut short":      func(b []byte) []byte { return b[:len(b)/2] },
		"bad pages":      func(b []byte) []byte { return append(b[:4096], bytes.Repeat([]byte{0xff}, len(b)-4096)...) },
	} {
		t.Run(name, func(t *testing.T) {
			path := scratch(t)
			s := open(t, path)
			admit(t, s, turn("old"))
			must(t, s.Close())
			damaged := damage(contents(t, path))
			must(t, os.WriteFile(path, damaged, 0o600))

			s = open(t, path)
			admit(t, s, turn("r"))
			wantTotal(t, s, 1)
			must(t, s.Problem())
			wantTrees(t, open(t, path), "r:done:110")
			if !bytes.Equal(contents(t, path+".damaged"), damaged) {
				t.Error("the damaged file was not kept")
			}
		})
	}
}

func TestANewerFileIsLeftAloneAndLimitsStillHold(t *testing.T) {
	path := scratch(t)
	running := open(t, path)
	execute(t, running, "PRAGMA user_version = 1000")
	admit(t, running, turn("r"))
	if err := running.Close(); !errors.Is(err, errNewerSchema) {
		t.Fatalf("an upgrade under a running store gave %v", err)
	}
	before := contents(t, path)

	s := open(t, path)
	s.SetLimits(setting.TreeLimits{MaxTokens: 100})
	admit(t, s, turn("r"))
	if serve(s, turn("r/a")) == nil || !lifts(s, "r") || serve(s, turn("r/a")) != nil {
		t.Error("the limit does not work")
	}
	wantTrees(t, s, "r:done:220(a:done:110)")
	if _, err := s.Logs(t.Context(), api.LogQuery{}); !errors.Is(err, errNewerSchema) || !errors.Is(s.Problem(), errNewerSchema) {
		t.Errorf("got %v and %v", err, s.Problem())
	}
	if s.Close() == nil || !bytes.Equal(contents(t, path), before) {
		t.Error("the file was written")
	}
}

func TestAFullDiskDelaysTheLogAndNothingElse(t *testing.T) {
	path := scratch(t)
	s := open(t, path)
	admit(t, s, turn("r"))
	wantTotal(t, s, 1)
	execute(t, s, "PRAGMA max_page_count = 1")
	for range 200 {
		admit(t, s, turn("r/a"))
	}
	wantTotal(t, s, 1)
	if err := s.Problem(); err == nil || !strings.Contains(err.Error(), "full") {
		t.Fatalf("the problem is %v", err)
	}
	wantTrees(t, s, "r:done:22110(a:done:22000)")
	execute(t, s, "PRAGMA max_page_count = 100000")
	wantTotal(t, s, 201)
	must(t, s.Problem())
	wantTrees(t, open(t, path), "r:done:22110(a:done:22000)")
}

func TestTheFileStopsGrowing(t *testing.T) {
	path := scratch(t)
	s := open(t, path)
	s.disk.keep.bytes = 6 << 20
	fill(t, s, 30_000, func(i int) *record.Record { return turn(fmt.Sprintf("%0100d", i/4)) })
	must(t, s.Close())
	if size := len(contents(t, path)); size > 9<<20 {
		t.Errorf("the file has %d bytes", size)
	}
}
