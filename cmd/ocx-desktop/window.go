package main

import (
	"context"
	"sync/atomic"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/app"

	"opencodex/assets"
	"opencodex/settings"
	"opencodex/tray/system"
)

func newFrame() fyne.Window {
	// A plain `go build` does not embed FyneApp.toml.
	app.SetMetadata(fyne.AppMetadata{
		ID: "dev.opencodex.desktop", Name: "opencodex", Icon: fyne.NewStaticResource("icon.png", assets.Icon()),
		Migrations: map[string]bool{"fyneDo": true},
	})
	return app.New().NewWindow("opencodex")
}

// window runs the window until it is closed, or raises the one that is open.
func (p *program) window(ctx context.Context, page string, startService bool) error {
	if err := system.CheckDisplay(); err != nil {
		return err
	}
	release, err := p.desktop.Claim(system.Window)
	if err != nil {
		return err
	} else if release == nil {
		if err := p.desktop.RaiseWindow(page); err != nil || !startService {
			return err
		}
		return p.desktop.StartService(ctx)
	}
	defer release()

	frame := newFrame()
	// Once its loop has ended, Fyne would run what it is given on the caller's goroutine.
	var closed atomic.Bool
	frame.SetOnClosed(func() {
		closed.Store(true)
		p.desktop.KeepWindowSize(frame.Canvas().Size().Components())
	})
	do := func(job func()) {
		if !closed.Load() {
			fyne.Do(job)
		}
	}
	window := settings.New(ctx, frame, settings.Options{
		Client: p.client, Desktop: p.desktop, Locales: p.locales, Do: do,
		SetLook: newLook(do).choose, Size: fyne.NewSize(p.desktop.WindowSize()),
		Page: page, FirstRun: p.desktop.Introduce(), StartService: startService,
		Notify: func(title, body string) {
			if !p.desktop.Taken(system.Tray) {
				_ = p.session.Notify(system.Notification{Title: title, Body: body}) // the window shows it too
			}
		},
	})
	err = p.desktop.Listen(ctx, func(signal system.Signal, page string) {
		switch signal {
		case system.Raise:
			do(func() { window.Raise(page) })
		case system.Close:
			do(window.Close)
		case system.LoginChanged:
			do(window.ReadLogin)
		case system.Seat:
		}
	})
	if err != nil {
		return err
	}
	frame.CenterOnScreen()
	frame.ShowAndRun()
	return nil
}
