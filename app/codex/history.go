package codex

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/shirou/gopsutil/v4/process"

	"opencodex/app/codex/tomledit"
)

// OwnProvider is the provider of the threads of people without an account.
const OwnProvider = providerID

// DatabaseDir returns where Codex keeps its SQLite files.
func (h Home) DatabaseDir() (string, error) {
	d, err := h.load()
	if err != nil {
		return "", err
	}
	configured := h.resolve(d.text(tomledit.Key{"sqlite_home"}))
	return filepath.Abs(cmp.Or(configured, strings.TrimSpace(os.Getenv("CODEX_SQLITE_HOME")), string(h)))
}

// OpenFiles returns the base names of the files that the user's running copies of Codex hold open.
func OpenFiles(ctx context.Context) map[string]bool {
	names := map[string]bool{}
	if runtime.GOOS == "darwin" {
		// gopsutil lists no files here. lsof fails when no process matches.
		listing, _ := exec.CommandContext(ctx, "/usr/sbin/lsof", "-nP", "-Fn", "-c", "/^codex/i").Output()
		for line := range strings.Lines(string(listing)) {
			names[filepath.Base(strings.TrimSpace(line))] = true
		}
		return names
	}
	all, _ := process.PidsWithContext(ctx) // then none is known
	for _, pid := range all {
		p := &process.Process{Pid: pid}
		program, _ := p.ExeWithContext(ctx) // only a process of our own user shows its program
		if !strings.HasPrefix(strings.ToLower(filepath.Base(program)), "codex") {
			continue
		}
		files, _ := p.OpenFilesWithContext(ctx) // one that has ended has none
		for _, file := range files {
			names[filepath.Base(file.Path)] = true
		}
	}
	return names
}
