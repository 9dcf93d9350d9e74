// Package settings is the window. Each page is a type whose view draws the service's
// state, and each control makes one call to the service.
//
// Window has the frame, the sidebar and the feed of state. Pages know only the screen,
// which holds that state and the callbacks, and their changes queue up in the saver.
package settings

import (
	"cmp"
	"context"
	"reflect"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"

	"opencodex/app/api"
	"opencodex/app/feed"
	"opencodex/assets"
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
	// Downloads returns the folder for exports.
	Downloads() string
	// OpenFile opens a file of the state directory in the user's own program for it.
	OpenFile(name string) error
	// Problems asks what is wrong while no service runs.
	Problems(context.Context) []api.Problem
	RestoreSettings(context.Context) error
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
	// SetLook, if set, is given the user's theme and zoom when they change.
	SetLook func(theme string, scalePercent int)
	// Size is the frame's, if it has had one before.
	Size fyne.Size
	// Page is the id of the page to open on, or empty.
	Page         string
	FirstRun     bool
	StartService bool
}

// Window is the settings window. Use it only on the UI thread.
type Window struct {
	*screen
	options Options
	frame   fyne.Window
	feed    *feed.Feed
	logo    ui.Node

	pages   []pageEntry
	current string
	general *generalPage
	alarms  feed.Alarms
	// starting is true while the service is being started, and startFailure is why that failed.
	starting     bool
	startFailure error
	// downProblems are what is wrong while no service runs.
	downProblems []api.Problem
}

// New fills the frame, and follows the service until ctx ends, which closes the frame.
func New(ctx context.Context, frame fyne.Window, options Options) *Window {
	w := &Window{
		options: options,
		frame:   frame,
		logo:    ui.Picture(fyne.NewStaticResource("logo.png", assets.Icon()), 28),
		current: "dashboard",
	}
	w.feed = w.newFeed(ctx)
	w.screen = w.newScreen(ctx)
	w.general = &generalPage{screen: w.screen}
	w.pages = newPages(w.screen, w.general)

	frame.Resize(cmp.Or(options.Size, fyne.NewSize(1020, 700)))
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

func (w *Window) newFeed(ctx context.Context) *feed.Feed {
	return &feed.Feed{
		Client:     w.options.Client,
		WithModels: true,
		OnSnapshot: func(s feed.Snapshot) { w.options.Do(func() { w.setSnapshot(s) }) },
		OnEvent:    func(event api.Event) { w.options.Do(func() { w.onEvent(event) }) },
		OnMoney:    func(money api.Money, news []api.Alert) { w.options.Do(func() { w.setMoney(money, news) }) },
		OnGone: func(bool) {
			if err := w.desktop.Repair(ctx); err != nil {
				w.onUI(func() { w.saver.fail(err) })
			}
			w.readDownProblems()
		},
	}
}

func (w *Window) newScreen(ctx context.Context) *screen {
	kit := ui.NewKit(w.frame, fyne.NewSize(680, 480), w.view)
	onUI := func(update func()) {
		w.options.Do(func() {
			update()
			kit.Render()
		})
	}
	return &screen{
		Words:        words.New(w.options.Locales...),
		kit:          kit,
		client:       w.options.Client,
		desktop:      w.options.Desktop,
		saver:        &saver{ctx: ctx, client: w.options.Client, kit: kit, onUI: onUI, refresh: w.feed.Refresh, closeWindow: w.Close},
		ctx:          ctx,
		onUI:         onUI,
		openPage:     w.open,
		openRequests: w.openRequests,
		openAgent:    w.openAgent,
		testing:      map[string]bool{},
		followers:    map[*ui.Layer]func(){},
	}
}

// Raise brings the window forward, on the page if there is one with that id.
func (w *Window) Raise(page string) {
	w.open(page)
	w.kit.Render()
	w.frame.Show()
	w.frame.RequestFocus()
}

// ReadLogin finds out anew whether the app starts at login.
func (w *Window) ReadLogin() { w.general.readLogin() }

// Close closes the window once what was typed or clicked has been saved.
func (w *Window) Close() {
	w.kit.Commit()
	w.saver.closing = true
	if !w.saver.busy() {
		w.frame.Close()
	}
}

func (w *Window) addShortcuts() {
	bind := func(key fyne.KeyName, action func()) {
		w.kit.Shortcut(&desktop.CustomShortcut{KeyName: key, Modifier: fyne.KeyModifierShortcutDefault}, action)
	}
	for i, page := range w.pages[1:] {
		bind(fyne.KeyName(rune('1'+i)), func() {
			w.open(page.id)
			w.kit.FocusFirst("page/")
		})
	}
	bind(fyne.KeyF, func() { w.open("models"); w.kit.Focus("models/search") })
	bind(fyne.KeySlash, w.showHelp)
	bind(fyne.KeyW, w.Close)
}

func (w *Window) open(id string) {
	if id != w.current && w.page(id) != nil {
		w.current = id
		w.loadPage()
	}
}

func (w *Window) openRequests(filter api.LogQuery) {
	w.kit.CloseLayers()
	activity := w.page("activity").(*activityPage)
	activity.tab = "log"
	activity.filter = filter
	w.current = "activity"
	w.loadPage()
}

func (w *Window) openAgent(threadID string) {
	w.kit.CloseLayers()
	w.page("agents").(*agentsPage).filter = agentFilter{query: api.ShortID(threadID)}
	w.open("agents")
}

// loadPage asks for what the page shows beyond the snapshot.
func (w *Window) loadPage() {
	if page, ok := w.page(w.current).(loader); ok && w.state.Phase == feed.Up {
		page.load()
	}
}

func (w *Window) setSnapshot(next feed.Snapshot) {
	last := w.state
	if reflect.DeepEqual(last, next) {
		return
	}
	w.state = next
	w.saver.forgetSolved(last, next)
	if next.Phase == feed.Up {
		if last.Phase != feed.Up || last.Settings.Language != next.Settings.Language {
			w.Words = words.New(append([]string{next.Settings.Language}, w.options.Locales...)...)
		}
		if w.options.SetLook != nil {
			w.options.SetLook(next.Settings.Theme, next.Settings.ScalePercent)
		}
		if w.options.FirstRun && w.current == "dashboard" && next.Settings.DelegationModel == "" {
			w.current = "start"
		}
		w.options.FirstRun = false
		w.startFailure = nil
		w.downProblems = nil
		w.loadPage()
		w.reloadDialogs()
	}
	for _, problem := range w.alarms.Raised(last, next, time.Now()) {
		go w.options.Notify(w.Problem(problem))
	}
	for _, tree := range next.NewlyLimited(last) {
		headline, detail := w.Limit(tree)
		go w.options.Notify(headline, detail)
	}
	w.kit.Render()
}

func (w *Window) onEvent(event api.Event) {
	if event.Type != api.StateChanged && w.current != "doctor" {
		w.loadPage()
	}
	if event.RunningAgents != w.runningAgents || event.FailedAgents != w.failedAgents {
		w.runningAgents = event.RunningAgents
		w.failedAgents = event.FailedAgents
		w.kit.Render()
	}
}
