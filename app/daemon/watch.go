package daemon

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/fsnotify/fsnotify"

	"opencodex/app/state"
)

const (
	// An editor saves in several steps.
	editSettles = 40 * time.Millisecond
	// A package manager takes longer, and may remove a program before it writes the new one.
	installSettles = 3 * time.Second
	// Neither the end of another process nor a disk with room again makes an event.
	retryEvery = 5 * time.Second
)

// watched are the files that a sync depends on, and the directories of programs.
type watched struct{ files, programDirs map[string]bool }

// watch syncs when a file changes, until ctx ends or our own program is removed or upgraded.
func (d *daemon) watch(ctx context.Context) {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		slog.Warn("edits of the settings files will need `ocx sync`", "error", err)
		<-ctx.Done()
		return
	}
	defer watcher.Close()
	// These cover what changed before the watch began.
	edited := time.NewTimer(editSettles)
	// Our own changes to config.json and the catalog come back as events.
	echoed := time.NewTimer(0)
	echoed.Stop()
	installed := time.NewTimer(0)
	if removed, replaced := d.program.changed(); removed || replaced {
		installed.Reset(installSettles)
	} else {
		installed.Stop()
	}
	for w := d.follow(watcher, d.store.View()); ; {
		select {
		case <-ctx.Done():
			return
		case event := <-watcher.Events:
			if event.Name == d.Dir.Config() || event.Name == d.Codex.CatalogPath() {
				echoed.Reset(editSettles)
			} else if w.files[event.Name] || d.Codex.IsProfile(event.Name) || d.Codex.IsRoleFile(event.Name) {
				edited.Reset(editSettles)
			} else if w.programDirs[filepath.Dir(event.Name)] || w.programDirs[event.Name] {
				installed.Reset(installSettles)
			}
		case <-watcher.Errors:
			edited.Reset(editSettles) // events were lost
		case <-installed.C:
			if d.endForProgram(ctx) {
				installed.Reset(retryEvery)
			}
			edited.Reset(0)
		case <-echoed.C:
			if d.store.IsCurrent() {
				w = d.follow(watcher, d.store.View()) // the change may have named other files
			} else {
				edited.Reset(0)
			}
		case <-edited.C:
			v := d.store.Reload()
			w = d.follow(watcher, v)
			if v.Codex.WireErr != nil && v.Codex.SettingsErr == nil && v.Codex.Settings.ForeignRouting == "" {
				edited.Reset(retryEvery)
			}
		}
	}
}

// follow watches directories, because editors replace a file and do not write to it.
func (d *daemon) follow(watcher *fsnotify.Watcher, v *state.View) watched {
	w := watched{files: map[string]bool{}, programDirs: map[string]bool{}}
	_ = watcher.Add(d.Codex.RolesDir()) // most people have none
	files := []string{
		d.Dir.Config(), d.Codex.ConfigPath(), d.Codex.AuthPath(), d.Codex.CatalogPath(),
		v.Codex.Settings.CatalogPath, v.Config.CAFile,
	}
	for _, role := range v.Codex.OwnRoles {
		files = append(files, role.File)
	}
	for _, file := range files {
		target, _ := filepath.EvalSymlinks(file) // a missing file has none
		for _, path := range []string{file, target} {
			if filepath.IsAbs(path) {
				w.files[path] = true
				_ = watcher.Add(filepath.Dir(path)) // one that is missing is tried again at the next sync
			}
		}
	}
	dirs := v.Codex.Install.WatchDirs()
	if v.Codex.Install.Path == "" {
		dirs = filepath.SplitList(os.Getenv("PATH"))
	}
	for _, dir := range append(dirs, filepath.Dir(d.program.path)) {
		if !filepath.IsAbs(dir) {
			continue
		}
		if err := watcher.Add(dir); err == nil {
			w.programDirs[filepath.Clean(dir)] = true
		}
	}
	return w
}
