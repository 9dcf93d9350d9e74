// Ocx-desktop is opencodex's tray icon and settings window.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/jeandeaual/go-locale"

	"opencodex/app/api"
	"opencodex/docs"
	"opencodex/internal/home"
	"opencodex/tray"
	"opencodex/tray/system"
)

const usage = `Usage: ocx-desktop [--window | --login | --window-only [PAGE]]

Shows opencodex in the tray, and starts its service if that is not running.
If the tray is already there, or the desktop has none, it opens the window.

  --window       open the window too
  --login        show only the tray, and leave the service to the login service
  --window-only  show only the window, on a page such as models or agents
`

// program is what both roles need.
type program struct {
	client  *api.Client
	desktop *system.Desktop
	session *system.Session
	locales []string
}

func main() {
	flag.Usage = func() { fmt.Fprint(os.Stderr, usage) }
	window := flag.Bool("window", false, "")
	login := flag.Bool("login", false, "")
	windowOnly := flag.Bool(strings.TrimPrefix(system.WindowFlag, "--"), false, "")
	flag.Parse()
	if flag.NFlag() > 1 || flag.NArg() > 1 || flag.NArg() == 1 && !*windowOnly {
		flag.Usage()
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	p, err := newProgram(ctx)
	switch {
	case err != nil:
	case *windowOnly:
		err = p.window(ctx, flag.Arg(0), false)
	case *login:
		err = p.atLogin(ctx)
	default:
		err = p.launch(ctx, *window)
	}
	if err != nil && p != nil && !*windowOnly {
		// Started from a menu, the program has no terminal to say it in.
		_ = p.session.Notify(system.Notification{Title: "opencodex", Body: err.Error()})
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "ocx-desktop:", err)
		os.Exit(1)
	}
}

func newProgram(ctx context.Context) (*program, error) {
	dir, err := home.Default()
	if err != nil {
		return nil, err
	}
	desktop, err := system.New(dir, docs.Page)
	if err != nil {
		return nil, err
	}
	locales, _ := locale.GetLocales() // with none, we speak English
	return &program{api.NewClient(dir), desktop, desktop.Session(ctx), locales}, nil
}

// launch is a start by the user, who must see something come of it.
func (p *program) launch(ctx context.Context, openWindow bool) error {
	if !p.session.HasTray() {
		return p.window(ctx, "", true)
	}
	release, err := p.desktop.ClaimTray(false)
	if err != nil {
		return err
	} else if release == nil {
		return p.window(ctx, "", true)
	}
	defer release()
	options := p.trayOptions()
	options.StartService = true
	options.OpenWindow = openWindow || !p.desktop.Introduced() && system.CheckDisplay() == nil
	tray.Run(ctx, options)
	return nil
}

func (p *program) atLogin(ctx context.Context) error {
	if !p.session.CanHaveTray() {
		return errors.New("this session has no D-Bus, so it can have no tray; run `ocx gui` to open the window")
	}
	release, err := p.desktop.ClaimTray(true)
	if release == nil {
		return err
	}
	defer release()
	// A panel that starts at the same moment as the icon can miss it. One that
	// comes later finds it, and until then notifications still work.
	for range 100 {
		if p.session.HasTray() || ctx.Err() != nil || p.session.Gone() {
			break
		}
		time.Sleep(100 * time.Millisecond)
	}
	if ctx.Err() == nil && !p.session.Gone() {
		tray.Run(ctx, p.trayOptions())
	}
	return nil
}

func (p *program) trayOptions() tray.Options {
	return tray.Options{Client: p.client, Desktop: p.desktop, Session: p.session, Locales: p.locales}
}
