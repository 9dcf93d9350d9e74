package codex

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

// AppServers returns the ids of the user's app-servers on this home that started
// before the moment. Each keeps the list of models that it started with.
func (h Home) AppServers(ctx context.Context, before time.Time) (pids []int) {
	all, _ := process.PidsWithContext(ctx) // then none is known
	for _, pid := range all {
		p := &process.Process{Pid: pid}
		// Only a process of our own user shows its program.
		if program, err := p.ExeWithContext(ctx); err != nil || !strings.HasPrefix(strings.ToLower(filepath.Base(program)), "codex") {
			continue
		}
		arguments, _ := p.CmdlineSliceWithContext(ctx) // one that has ended has none
		started, err := p.CreateTimeWithContext(ctx)
		isOld := err == nil && time.UnixMilli(started).Add(startSkew()).Before(before)
		if isOld && slices.Contains(arguments, "app-server") && h.isHomeOf(ctx, p) {
			pids = append(pids, int(pid))
		}
	}
	return pids
}

// isHomeOf gives the benefit of the doubt where the system hides the environment.
func (h Home) isHomeOf(ctx context.Context, p *process.Process) bool {
	environment, err := p.EnvironWithContext(ctx)
	if err != nil {
		return true
	}
	dir := ""
	for _, variable := range environment {
		switch name, value, _ := strings.Cut(variable, "="); {
		case name == "CODEX_HOME" && value != "":
			return filepath.Clean(value) == string(h)
		case name == "HOME", name == "USERPROFILE":
			dir = filepath.Join(value, ".codex")
		}
	}
	return dir == string(h)
}
