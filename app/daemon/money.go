package daemon

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"opencodex/app/state"
	"opencodex/internal/atomicfile"
	"opencodex/internal/home"
	"opencodex/proxy/cost"
	"opencodex/proxy/quota"
	"opencodex/proxy/rawjson"
)

// PlanFile is where the state directory keeps the plan's windows.
const PlanFile = "activity/quota.json"

// planSaveDelay gathers the changes of a burst of answers into one write.
const planSaveDelay = time.Second

// planFile keeps what OpenAI last said of the plan, so that the threshold holds across a restart.
type planFile struct {
	meter *quota.Meter
	path  string

	writing sync.Mutex
	mu      sync.Mutex // guards due
	due     *time.Timer
}

// openPlanFile starts the meter from what is stored, and stores its changes.
func openPlanFile(dir home.Dir, meter *quota.Meter) *planFile {
	f := &planFile{meter: meter, path: dir.File(PlanFile)}
	var reading quota.Reading
	// Without the file the next answer says it all again.
	if stored, err := os.ReadFile(f.path); err == nil && rawjson.Decode(stored, &reading) == nil {
		meter.Restore(reading)
	}
	meter.OnChange = f.saveSoon
	return f
}

func (f *planFile) saveSoon() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.due == nil {
		f.due = time.AfterFunc(planSaveDelay, f.flush)
	}
}

// flush writes any change that is waiting.
func (f *planFile) flush() {
	f.writing.Lock()
	defer f.writing.Unlock()
	f.mu.Lock()
	due := f.due
	f.due = nil
	f.mu.Unlock()
	if due == nil {
		return
	}
	due.Stop()
	err := os.MkdirAll(filepath.Dir(f.path), 0o700)
	if err == nil {
		err = atomicfile.WritePrivate(f.path, rawjson.Encode(f.meter.Reading(time.Now())))
	}
	if err != nil {
		slog.Warn("the plan's windows were not saved, so a restart will forget them", "error", err)
	}
}

// applyToActivity hands the activity store what it needs of a view.
func (d *daemon) applyToActivity(v *state.View) {
	d.activity.SetLimits(v.Config.TreeLimits)
	d.activity.SetDailyBudget(v.Config.DailyBudgetUSD)
	d.activity.SetRates(func(model string) cost.Rate { return v.Snapshot.RateOf(model, false) })
}

// findRoles reads children's roles from Codex's own files.
func (d *daemon) findRoles(threads []string) map[string]string {
	roles := map[string]string{}
	for thread, names := range d.Codex.ThreadNames(context.Background(), nil, threads) {
		roles[thread] = names.Role
	}
	return roles
}
