// Package settings is the window. Each page is a function from the service's
// state to what is shown, and each control makes one call to the service.
package settings

import (
	"context"
	"reflect"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"

	"opencodex/app/api"
	"opencodex/assets"
	"opencodex/settings/state"
	"opencodex/settings/ui"
	"opencodex/settings/words"
)

// Desktop is what the window asks of the machine. Its methods may be slow.
type Desktop interface {
	StartService(context.Context) error
	Repair(context.Context) error
	StartsAtLogin(context.Context) bool
	SetStartAtLogin(ctx context.Context, on bool) error
	OpenHelp() error
}

// Options is what a window needs.
type Options struct {
	Client  *api.Client
	Desktop Desktop
	// Locales are the system's languages, the preferred one first.
	Locales []string
	// Do runs a function on the UI thread, without waiting for it.
	Do func(func())
	// Notify shows a desktop notification. It is called off the UI thread.
	Notify func(title, body string)
	// Page is the id of the page to open on, or empty.
	Page         string
	FirstRun     bool
	StartService bool
}

// Window is the settings window. Use it only on the UI thread.
type Window struct {
	words.Words
	options Options
	client  *api.Client
	ctx     context.Context //nolint:containedctx // the window's lifetime, which bounds the call behind each click
	frame   fyne.Window
	kit     *ui.Kit
	feed    *state.Feed
	logo    ui.Node

	s             state.Snapshot
	runningAgents int
	startsAtLogin bool
	page          string
	// onScreen has the problems that the page being drawn has shown so far.
	onScreen []api.Problem
	toast    *toast
	// queue has the changes still to finish. The first is under way.
	queue   []func()
	closing bool
	// starting is true while the service is being started, and startFailure is why that failed.
	starting     bool
	startFailure error

	models    modelsPage
	providers providersPage
	agents    agentsPage
	activity  activityPage
	doctor    resource[api.Doctor]
	// followers reload what an open dialog shows when the service's state changes.
	followers map[*ui.Layer]func()
}

// New fills the frame, and follows the service until ctx ends, which closes the frame.
func New(ctx context.Context, frame fyne.Window, options Options) *Window {
	w := &Window{
		Words: words.New(options.Locales...), options: options, client: options.Client, ctx: ctx, frame: frame,
		logo: ui.Picture(fyne.NewStaticResource("logo.png", assets.Icon()), 28), page: "dashboard",
		models:    modelsPage{folded: map[string]bool{}},
		providers: providersPage{tests: map[string]*resource[api.ProviderTest]{}},
		agents:    agentsPage{folded: map[string]bool{}},
		activity:  activityPage{tab: "usage", period: "7d"},
		followers: map[*ui.Layer]func(){},
	}
	w.kit = ui.NewKit(frame, fyne.NewSize(900, 600), w.view)
	w.feed = &state.Feed{
		Client: w.client, Everything: true,
		OnSnapshot: func(s state.Snapshot) { options.Do(func() { w.adopt(s) }) },
		OnEvent:    func(event api.Event) { options.Do(func() { w.hear(event) }) },
		OnGone: func() {
			if err := options.Desktop.Repair(ctx); err != nil {
				w.later(func() { w.fail(err) })
			}
		},
	}
	frame.Resize(fyne.NewSize(1020, 700))
	frame.SetCloseIntercept(w.Close)
	context.AfterFunc(ctx, func() { options.Do(w.Close) })
	w.addShortcuts()
	w.open(options.Page)
	if options.StartService && !w.client.Running() {
		w.startService()
	}
	w.ReadLogin()
	w.kit.Render()
	go w.feed.Run(ctx)
	return w
}

// Raise brings the window forward, on the page if there is one with that id.
func (w *Window) Raise(page string) {
	w.open(page)
	w.kit.Render()
	w.frame.Show()
	w.frame.RequestFocus()
}

// ReadLogin finds out anew whether the app starts at login.
func (w *Window) ReadLogin() {
	go func() {
		on := w.options.Desktop.StartsAtLogin(w.ctx)
		w.later(func() { w.startsAtLogin = on })
	}()
}

// Close closes the window once what was typed or clicked has been saved.
func (w *Window) Close() {
	w.kit.Commit()
	if w.closing = true; len(w.queue) == 0 {
		w.frame.Close()
	}
}

func (w *Window) addShortcuts() {
	bind := func(key fyne.KeyName, action func()) {
		w.kit.Shortcut(&desktop.CustomShortcut{KeyName: key, Modifier: fyne.KeyModifierShortcutDefault}, action)
	}
	for i, page := range w.pages()[1:] {
		bind(fyne.KeyName(rune('1'+i)), func() { w.open(page.id) })
	}
	bind(fyne.KeyF, func() { w.open("models"); w.kit.Focus("models/search") })
	bind(fyne.KeySlash, w.showHelp)
	bind(fyne.KeyW, w.Close)
}

func (w *Window) open(id string) {
	if id != w.page && slices.ContainsFunc(w.pages(), func(p page) bool { return p.id == id }) {
		w.page = id
		w.loadPage()
	}
}

// loadPage asks for what the page shows beyond the snapshot.
func (w *Window) loadPage() {
	switch {
	case w.s.Phase != state.Up:
	case w.page == "agents":
		w.agents.trees.load(w, w.client.Agents)
	case w.page == "activity":
		w.loadActivity()
	case w.page == "doctor":
		w.doctor.load(w, w.client.Doctor)
	}
}

func (w *Window) adopt(next state.Snapshot) {
	last := w.s
	if reflect.DeepEqual(last, next) {
		return
	}
	if w.s = next; next.Phase == state.Up {
		if last.Phase != state.Up || last.Settings.Language != next.Settings.Language {
			w.Words = words.New(append([]string{next.Settings.Language}, w.options.Locales...)...)
		}
		if w.options.FirstRun && w.page == "dashboard" && next.Delegation.Model == "" {
			w.page = "start"
		}
		w.options.FirstRun, w.startFailure = false, nil
		w.loadPage()
		for layer, reload := range w.followers {
			if layer.IsOpen() {
				reload()
			} else {
				delete(w.followers, layer)
			}
		}
	}
	for _, tree := range next.NewlyLimited(last) {
		headline, detail := w.Limit(tree)
		go w.options.Notify(headline, detail)
	}
	w.kit.Render()
}

func (w *Window) hear(event api.Event) {
	if event.Type != api.StateChanged && w.page != "doctor" {
		w.loadPage()
	}
	if event.RunningAgents != w.runningAgents {
		w.runningAgents = event.RunningAgents
		w.kit.Render()
	}
}

func (w *Window) startService() {
	w.starting, w.startFailure = true, nil
	go func() {
		err := w.options.Desktop.StartService(w.ctx)
		w.later(func() { w.starting, w.startFailure = false, err })
	}()
}
