package state

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"opencodex/app/codex"
	"opencodex/internal/atomicfile"
	"opencodex/proxy/catalog"
	"opencodex/proxy/effort"
	"opencodex/proxy/rawjson"
)

// Caches in the state directory. Each is rebuilt if it is missing or damaged.
const (
	probeFile   = "codex-models.json"
	backendFile = "account-models.json"
)

const (
	probeTimeout = 30 * time.Second
	// backendRest is how often a login's own list is asked for.
	backendRest = time.Hour
)

// modelFile is a catalog of Codex's, with what we know about it.
type modelFile struct {
	// Identity is that of the Codex, and of the opencodex, that it was made for.
	Identity    string `json:"identity,omitzero"`
	Version     string `json:"client_version"`
	ListsModels bool   `json:"listsModels,omitzero"`
	Rejection   string `json:"rejection,omitzero"`

	Models []rawjson.Object `json:"models"`
}

// cachedFile reads a catalog again only when it has changed.
type cachedFile struct {
	stamp stamp
	file  modelFile
	rows  []catalog.Row
	err   error
}

type stamp struct {
	path     string
	size     int64
	modified time.Time
}

func stampOf(path string) stamp {
	info, err := os.Stat(path)
	if err != nil {
		return stamp{path: path}
	}
	return stamp{path, info.Size(), info.ModTime()}
}

func (c *cachedFile) read(path string) *cachedFile {
	if now := stampOf(path); now != c.stamp {
		*c = cachedFile{stamp: now}
		var data []byte
		if data, c.err = os.ReadFile(path); c.err == nil {
			c.parse(data)
		}
	}
	return c
}

func (c *cachedFile) parse(data []byte) {
	if c.err = rawjson.Decode(data, &c.file); c.err == nil {
		c.rows, c.err = catalog.NativeRows(c.file.Models)
	}
	c.file.Models = nil
}

// installed is what the store remembers of Codex between syncs.
type installed struct {
	// probe is Codex's bundled list. The others can take its place.
	probe, account cachedFile
	// failed is the Codex whose probe failed, which is not asked at every change.
	failed    string
	failure   error
	login     codex.Login
	authStamp stamp
	// loginKnown is cleared to ask again.
	loginKnown bool
}

// inspectCodex returns the facts and the native rows. It runs Codex only when
// that has been updated, or keeps its login in a keyring.
func (s *Store) inspectCodex() (Codex, []catalog.Row) {
	c, known := Codex{Home: s.options.Codex}, &s.installed
	c.Settings, c.SettingsErr = c.Home.Read()
	c.Install, c.InstallErr = codex.Find(s.config.CodexPath)
	if auth := stampOf(c.Home.AuthPath()); !known.loginKnown || auth != known.authStamp {
		asked := c.Install
		if s.options.Quick {
			asked = codex.Install{}
		}
		known.login, known.authStamp, known.loginKnown = c.Home.Login(s.ctx, asked), auth, true
		s.nextLoginCheck.Store(0)
	}
	c.Login = known.login
	var rows []catalog.Row
	if c.InstallErr == nil {
		if c.InstallErr = s.probe(c.Install); c.InstallErr == nil {
			c.Version, c.ListsModels, c.Rejection, rows = known.probe.file.Version, known.probe.file.ListsModels, known.probe.file.Rejection, known.probe.rows
		}
	}
	if path := c.Settings.CatalogPath; path != "" {
		if known.account.read(path); known.account.err != nil {
			c.InstallErr = fmt.Errorf("your own model_catalog_json, %s, cannot be used: %w", path, known.account.err)
		}
		return c, known.account.rows
	}
	if account := s.accountRows(c); account != nil {
		return c, account
	}
	return c, rows
}

// accountRows returns the newer of the backend's lists that Codex and we have
// fetched. They decide a ChatGPT user's models, and so the default one.
func (s *Store) accountRows(c Codex) []catalog.Row {
	if c.Login != codex.ChatGPT || c.Version == "" {
		return nil
	}
	files := []stamp{stampOf(s.options.Dir.File(backendFile)), stampOf(filepath.Join(string(c.Home), "models_cache.json"))}
	slices.SortStableFunc(files, func(a, b stamp) int { return b.modified.Compare(a.modified) })
	for _, file := range files {
		if file.size == 0 {
			continue
		}
		list := s.installed.account.read(file.path)
		if list.file.Version == c.Version && slices.ContainsFunc(list.rows, func(r catalog.Row) bool { return r.Visible }) &&
			!slices.ContainsFunc(list.rows, func(r catalog.Row) bool { return r.CameFromUs() }) {
			return list.rows
		}
	}
	return nil
}

// ErrNotAsked is the InstallErr of a Quick store that has no answer of Codex's at hand.
var ErrNotAsked = errors.New("the installed Codex has not been asked for its models yet")

func (s *Store) probe(install codex.Install) error {
	known, path, identity := &s.installed, s.options.Dir.File(probeFile), install.Identity+" "+s.options.Version
	if known.probe.file.Identity == identity || known.probe.read(path).err == nil && known.probe.file.Identity == identity {
		return nil
	}
	if s.options.Quick {
		return ErrNotAsked
	}
	if known.failed == identity {
		return known.failure
	}
	ctx, cancel := context.WithTimeout(s.ctx, probeTimeout)
	defer cancel()
	answer, err := install.Probe(ctx)
	var file modelFile
	if err == nil {
		file, err = checked(ctx, install, answer.Models)
	}
	if err != nil {
		known.failed, known.failure = identity, fmt.Errorf("%s did not tell its models: %w", install.Path, err)
		return known.failure
	}
	file.Identity, file.Version, file.ListsModels = identity, answer.Version, answer.ListsModels
	data := rawjson.Encode(file)
	if err := atomicfile.WritePrivate(path, data); err != nil {
		slog.Warn("Codex's models will be asked for again at the next start", "error", err)
	}
	known.probe = cachedFile{stamp: stampOf(path)}
	known.probe.parse(data)
	return known.probe.err
}

// checked has Codex load the list together with every kind of row that we
// write, because one bad row would stop it from starting.
func checked(ctx context.Context, install codex.Install, list []byte) (file modelFile, err error) {
	if err := rawjson.Decode(list, &file); err != nil {
		return file, err
	}
	natives, err := catalog.NativeRows(file.Models)
	if err != nil {
		return file, err
	}
	sample := catalog.Build(catalog.Input{Natives: natives, Mode: catalog.V2, KeepNativeOnV1: true, Featured: []string{"a/b"}, Account: catalog.NoAccount, Routed: []catalog.Routed{
		{Provider: "a", ID: "b", Images: true, ToolSearch: true}, {Provider: catalog.ComboProvider, ID: "c", Efforts: []effort.Level{}},
	}})
	err = install.CheckCatalog(ctx, sample.Document().Bytes())
	if rejected, ok := errors.AsType[*codex.RejectedError](err); ok {
		file.Rejection, err = rejected.Reason, nil
	}
	return file, err
}

// NoteLogin fetches the backend's own list with a request's login, now and then
// and in the background. The login is not kept.
func (s *Store) NoteLogin(header http.Header) {
	next, now := s.nextLoginCheck.Load(), time.Now()
	if now.Unix() < next || !s.nextLoginCheck.CompareAndSwap(next, now.Add(backendRest).Unix()) {
		return
	}
	v, header := s.View(), header.Clone()
	if v.Codex.Version == "" || v.Codex.Login != codex.ChatGPT {
		return
	}
	s.workers.Go(func() {
		ctx, cancel := context.WithTimeout(s.ctx, probeTimeout)
		defer cancel()
		list, err := v.Snapshot.NativeModels(ctx, header, v.Codex.Version)
		if err != nil {
			return // the last list serves
		}
		file, err := checked(ctx, v.Codex.Install, list)
		file.Version = v.Codex.Version
		if err == nil && file.Rejection == "" && atomicfile.WritePrivate(s.options.Dir.File(backendFile), rawjson.Encode(file)) == nil {
			s.Reload()
		}
	})
}
