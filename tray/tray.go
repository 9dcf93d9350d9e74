// Package tray shows the tray icon and carries out its clicks.
package tray

import (
	"context"
	"errors"
	"log/slog"
	"runtime"
	"runtime/debug"
	"time"

	"fyne.io/systray"

	"opencodex/app/api"
	"opencodex/app/feed"
	"opencodex/app/messages"
	"opencodex/settings/words"
	"opencodex/tray/menu"
	"opencodex/tray/system"
)

// Options is what a tray needs.
type Options struct {
	Client  *api.Client
	Desktop *system.Desktop
	Session *system.Session
	// Locales are the system's languages, the preferred one first.
	Locales []string
	// StartService and OpenWindow say what to do first.
	StartService, OpenWindow bool
}

// tray's fields belong to the goroutine of its loop. Others reach them through post.
type tray struct {
	Options
	feed   *feed.Feed
	jobs   chan func()
	quit   context.CancelFunc
	done   <-chan struct{}
	state  menu.State
	words  words.Words
	view   view
	alarms feed.Alarms
	// changes are made in the order of the clicks.
	changes chan func()
}

// Run shows the tray until the user quits or ctx ends. Call it on the main thread.
func Run(ctx context.Context, options Options) {
	ctx, quit := context.WithCancel(ctx)
	defer quit()
	t := &tray{
		Options: options, jobs: make(chan func()), changes: make(chan func(), 64),
		quit: quit, done: ctx.Done(), words: words.New(options.Locales...),
	}
	t.view.clicked = func(e *entry) { t.post(func() { t.click(ctx, e) }) }
	t.feed = &feed.Feed{
		Client:     t.Client,
		OnSnapshot: func(s feed.Snapshot) { t.post(func() { t.setSnapshot(ctx, s) }) },
		OnEvent:    func(e api.Event) { t.post(func() { t.countAgents(e) }) },
		OnMoney:    func(money api.Money, news []api.Alert) { t.post(func() { t.setMoney(ctx, money, news) }) },
		OnGone:     func(unasked bool) { t.attempt(func() error { return t.afterService(ctx, unasked) }) },
	}
	// Each processor has caches of its own, and a menu has work for only one.
	runtime.GOMAXPROCS(1)
	// The heap is small, so collecting early is cheap, and leaves what lives on fewer pages.
	debug.SetGCPercent(20)
	name()
	systray.Run(func() {
		t.show()
		go t.loop(ctx)
	}, nil)
}

// show draws the menu. systray panics if the session's bus has just closed.
func (t *tray) show() {
	defer func() {
		if fault := recover(); fault != nil && !t.Session.Gone() {
			panic(fault)
		}
	}()
	t.view.show(menu.Build(t.state, t.words))
}

func (t *tray) post(job func()) {
	select {
	case t.jobs <- job:
	case <-t.done:
	}
}

func (t *tray) loop(ctx context.Context) {
	defer systray.Quit()
	go t.feed.Run(ctx)
	go t.makeChanges()
	go t.readLogin(ctx)
	t.attempt(func() error {
		return t.Desktop.Listen(ctx, func(signal system.Signal, text string) {
			switch {
			case signal == system.LoginChanged:
				t.readLogin(ctx)
			case signal == system.Seat && text != system.ThisSeat():
				t.quit()
			}
		})
	})
	if t.StartService {
		t.command(ctx, menu.StartService)
	}
	if t.OpenWindow {
		t.command(ctx, menu.OpenWindow)
	}
	// An idle Go program would keep what its last burst of work needed.
	const settle = 2 * time.Second
	idle := time.NewTimer(settle)
	for {
		select {
		case <-t.done:
			return
		case <-t.Session.Ended():
			return
		case <-idle.C:
			debug.FreeOSMemory()
			debug.FreeOSMemory() // pools are emptied by the second collection
		case <-systray.TrayOpenedCh:
			go t.readLogin(ctx) // the command line may have changed it
		case job := <-t.jobs:
			job()
			t.show()
			idle.Reset(settle)
		}
	}
}

func (t *tray) makeChanges() {
	for {
		select {
		case change := <-t.changes:
			change()
		case <-t.done:
			return
		}
	}
}

func (t *tray) readLogin(ctx context.Context) {
	on := t.Desktop.StartsAtLogin(ctx)
	t.post(func() { t.state.StartsAtLogin = on })
}

func (t *tray) countAgents(event api.Event) {
	t.state.RunningAgents = event.RunningAgents
	t.state.FailedAgents = event.FailedAgents
}

func (t *tray) setSnapshot(ctx context.Context, next feed.Snapshot) {
	last := t.state.Snapshot
	t.state.Snapshot = next
	if next.Phase != feed.Up {
		return
	}
	if last.Phase != feed.Up {
		t.state.Failure = ""
	}
	if last.Phase != feed.Up || last.Settings.Language != next.Settings.Language {
		t.words = words.New(append([]string{next.Settings.Language}, t.Locales...)...)
	}
	t.raiseAlarms(ctx, last, next)
	for _, tree := range next.NewlyLimited(last) {
		headline, detail := t.words.Limit(tree)
		t.notify(ctx, headline, detail, t.words.T("Let it continue"), api.ContinueTree(tree.ThreadID))
	}
}

// notify shows a notification, with a button if there is a change to offer.
func (t *tray) notify(ctx context.Context, title, body, button string, change api.Call) {
	n := system.Notification{Title: title, Body: body, Button: button}
	if change.Path != "" {
		n.Press = func() { t.post(func() { t.change(ctx, change) }) }
	}
	go func() {
		if err := t.Session.Notify(n); err != nil {
			slog.Warn("a notification could not be shown, so only the menu has it", "title", title, "error", err)
		}
	}()
}

func (t *tray) fail(err error) {
	t.state.Failure = t.words.Error(err)
	t.notify(context.Background(), t.words.T("opencodex could not do that"), t.state.Failure, "", api.Call{})
}

// attempt does slow work off the loop, and tells the user if it fails.
func (t *tray) attempt(work func() error) {
	go func() {
		if err := work(); err != nil {
			t.post(func() { t.fail(err) })
		}
	}()
}

func (t *tray) click(ctx context.Context, e *entry) {
	t.state.Failure = ""
	e.restate()
	if e.Change.Path != "" {
		t.change(ctx, e.Change)
	}
	t.command(ctx, e.Command)
}

func (t *tray) change(ctx context.Context, change api.Call) {
	work := func() {
		bounded, cancel := context.WithTimeout(ctx, time.Minute)
		defer cancel()
		outcome, err := t.Client.Do(bounded, change)
		t.feed.Refresh(ctx)
		t.post(func() { t.report(ctx, outcome, errors.Join(err, feed.Undelivered(outcome))) })
	}
	select {
	case t.changes <- work:
	default:
		t.fail(errors.New(t.words.T("opencodex is not answering")))
	}
}

func (t *tray) report(ctx context.Context, outcome api.Outcome, err error) {
	if err != nil {
		t.fail(err)
	} else if problem, ok := feed.Worst(outcome.Problems); ok && problem.Code != messages.RoutingOff.Code() {
		t.notifyOf(ctx, problem)
	}
}

func (t *tray) command(ctx context.Context, command menu.Command) {
	switch command {
	case menu.OpenWindow, menu.OpenDashboard, menu.OpenAgents, menu.OpenTeam:
		page := map[menu.Command]string{menu.OpenDashboard: "dashboard", menu.OpenAgents: "agents", menu.OpenTeam: "team"}[command]
		t.attempt(func() error { return t.Desktop.ShowWindow(page) })
	case menu.OpenHelp:
		t.attempt(t.Desktop.OpenHelp)
	case menu.StartService:
		t.state.Starting = true
		t.attempt(func() error {
			defer t.post(func() { t.state.Starting = false })
			return t.Desktop.StartService(ctx)
		})
	case menu.StartAtLogin, menu.StayOffAtLogin:
		t.attempt(func() error { return t.Desktop.SetStartAtLogin(ctx, command == menu.StartAtLogin) })
	case menu.StopAndQuit:
		t.attempt(func() error {
			if _, err := t.Client.Do(ctx, api.Stop()); err != nil && !errors.Is(err, api.ErrNotRunning) {
				return err
			}
			t.quitAll()
			return nil
		})
	case menu.Quit:
		t.quitAll()
	case menu.None, menu.ForgetFailure:
	}
}

func (t *tray) quitAll() {
	_ = t.Desktop.CloseWindow() // a window that stays can be closed by hand
	t.quit()
}
