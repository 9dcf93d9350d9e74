package wiring

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"opencodex/app/codex"
	"opencodex/internal/atomicfile"
	"opencodex/internal/filestamp"
	"opencodex/internal/home"
	"opencodex/proxy/catalog"
	"opencodex/proxy/rawjson"
)

// Caches in the state directory. Each is rebuilt if it is missing or damaged.
const (
	probeFile   = "codex-models.json"
	accountFile = "account-models.json"
)

const probeTimeout = 30 * time.Second

// ErrNotAsked is the InstallErr of a Quick inspector that has no answer of Codex's at hand.
var ErrNotAsked = errors.New("the installed Codex has not been asked for its models yet")

// Facts are what is known of the user's Codex.
type Facts struct {
	Home    codex.Home
	Install codex.Install
	// InstallErr says why Codex's own models are unknown.
	InstallErr  error
	Version     string
	ListsModels bool
	// Rejection is why this Codex refuses our catalog, if it does.
	Rejection string
	Login     codex.Login
	// Settings are the user's own, unless SettingsErr says why they cannot be read.
	Settings    codex.Settings
	SettingsErr error
	OwnRoles    []codex.OwnRole
	// Natives are OpenAI's models, as this user's Codex would list them without us.
	Natives []catalog.Row
}

// Inspector learns the Facts. Refresh does the part that may have to run Codex, so that
// nobody waits for Codex with a lock of their own held. It is safe for concurrent use.
type Inspector struct {
	Dir   home.Dir
	Codex codex.Home
	// Version is our own: a new opencodex has its rows checked anew.
	Version string
	// Quick forbids running Codex, even if nothing is known of it yet.
	Quick bool
	// Lasting is for a service, where memory matters more than the time to read Codex's models.
	Lasting bool

	// refreshing guards what Refresh remembers, and is held while Codex runs.
	refreshing sync.Mutex
	bundled    cachedFile
	// failed is the Codex whose probe ended in failure, which is not asked at every change.
	failed  string
	failure error
	login   codex.Login
	// auth is the login file as it was when login was found.
	auth filestamp.Stamp

	mu      sync.Mutex // guards the rest
	program Facts
	// lists are those that may take the bundled one's place, by path.
	lists map[string]*cachedFile
}

// readList needs mu.
func (i *Inspector) readList(path string) *cachedFile {
	if i.lists == nil {
		i.lists = map[string]*cachedFile{}
	}
	if i.lists[path] == nil {
		i.lists[path] = new(cachedFile)
	}
	return i.lists[path].read(path, i.Lasting)
}

// Refresh finds Codex and its login. It runs Codex only when that has been updated, or
// keeps its login in a keyring. It reports whether the login may have changed.
func (i *Inspector) Refresh(ctx context.Context, codexPath func() string, askLogin bool) (loginChanged bool) {
	i.refreshing.Lock()
	defer i.refreshing.Unlock()
	facts := Facts{Home: i.Codex}
	facts.Install, facts.InstallErr = codex.Find(codexPath())

	auth := filestamp.Of(i.Codex.AuthPath())
	loginChanged = askLogin || auth != i.auth
	if loginChanged {
		i.auth = auth
		i.login = i.Codex.Login(ctx, i.runnable(facts.Install))
	}
	facts.Login = i.login

	if facts.InstallErr == nil {
		facts.InstallErr = i.probe(ctx, facts.Install)
	}
	if facts.InstallErr == nil {
		facts.Version = i.bundled.file.Version
		facts.ListsModels = i.bundled.file.ListsModels
		facts.Rejection = i.bundled.file.Rejection
		facts.Natives = i.bundled.rows
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	i.program = facts
	return loginChanged
}

func (i *Inspector) runnable(install codex.Install) codex.Install {
	if i.Quick {
		return codex.Install{}
	}
	return install
}

// probe fills i.bundled, from the cache if that was made for this Codex.
func (i *Inspector) probe(ctx context.Context, install codex.Install) error {
	path := i.Dir.File(probeFile)
	identity := install.Identity + " " + i.Version
	if i.bundled.file.Identity != identity {
		i.bundled.read(path, i.Lasting)
	}
	switch {
	case i.bundled.file.Identity == identity && i.bundled.err == nil:
		return nil
	case i.Quick:
		return ErrNotAsked
	case i.failed == identity:
		return i.failure
	}

	file, err := askForModels(ctx, install)
	if err != nil {
		i.failed = identity
		i.failure = fmt.Errorf("%s did not tell its models: %w", install.Path, err)
		return i.failure
	}
	file.Identity = identity
	data := rawjson.Encode(file)
	if err := atomicfile.WritePrivate(path, data); err != nil {
		slog.Warn("Codex's models will be asked for again at the next start", "error", err)
	}
	i.bundled = cachedFile{stamp: filestamp.Of(path)}
	i.bundled.parse(data, i.Lasting)
	return i.bundled.err
}

func askForModels(ctx context.Context, install codex.Install) (modelFile, error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	answer, err := install.Probe(ctx)
	if err != nil {
		return modelFile{}, err
	}
	file, err := checked(ctx, install, answer.Models)
	file.Version = answer.Version
	file.ListsModels = answer.ListsModels
	return file, err
}

// Facts returns what the last Refresh found, with Codex's files as they are now.
func (i *Inspector) Facts() Facts {
	i.mu.Lock()
	defer i.mu.Unlock()
	facts := i.program
	facts.Settings, facts.SettingsErr = i.Codex.Read()
	facts.OwnRoles = i.Codex.OwnRoles()
	if path := facts.Settings.CatalogPath; path != "" {
		own := i.readList(path)
		facts.Natives = own.rows
		if own.err != nil {
			facts.InstallErr = fmt.Errorf("your own model_catalog_json, %s, cannot be used: %w", path, own.err)
		}
	} else if rows := i.accountRows(facts); rows != nil {
		facts.Natives = rows
	}
	return facts
}

// accountRows returns the newer of the backend's lists that Codex and we have
// fetched. They decide a ChatGPT user's models, and so the default one.
func (i *Inspector) accountRows(facts Facts) []catalog.Row {
	if facts.Login != codex.ChatGPT || facts.Version == "" {
		return nil
	}
	files := []filestamp.Stamp{filestamp.Of(i.Dir.File(accountFile)), filestamp.Of(filepath.Join(string(i.Codex), "models_cache.json"))}
	slices.SortStableFunc(files, func(a, b filestamp.Stamp) int { return b.Modified.Compare(a.Modified) })
	for _, file := range files {
		if file.Size == 0 {
			continue
		}
		list := i.readList(file.Path)
		usable := slices.ContainsFunc(list.rows, func(r catalog.Row) bool { return r.Visible })
		ours := slices.ContainsFunc(list.rows, func(r catalog.Row) bool { return r.CameFromUs() })
		if list.file.Version == facts.Version && usable && !ours {
			return list.rows
		}
	}
	return nil
}

// KeepAccountModels stores the list that fetch gets from the backend, if this Codex can load it.
func (i *Inspector) KeepAccountModels(ctx context.Context, facts Facts, fetch func(context.Context) ([]byte, error)) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	list, err := fetch(ctx)
	if err != nil {
		return err
	}
	file, err := checked(ctx, facts.Install, list)
	if err != nil {
		return err
	}
	if file.Rejection != "" {
		return &codex.RejectedError{Reason: file.Rejection}
	}
	file.Version = facts.Version
	return atomicfile.WritePrivate(i.Dir.File(accountFile), rawjson.Encode(file))
}
