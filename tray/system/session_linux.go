package system

import (
	"context"
	"errors"
	"io"
	"log"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/esiqveland/notify"
	"github.com/godbus/dbus/v5"

	"opencodex/assets"
)

// CheckDisplay returns an error if no window can be opened.
func CheckDisplay() error {
	if os.Getenv("DISPLAY") == "" {
		return errors.New("there is no display to open the window on (DISPLAY is not set); in a terminal, use the ocx command")
	}
	return nil
}

// Session is the desktop session's tray and notifications.
type Session struct {
	// bus is nil if the session has none.
	bus      *dbus.Conn
	notifier notify.Notifier
	icon     string
	// presses holds the func() of each open notification, by its id.
	presses sync.Map
}

// Session connects to the desktop session, until ctx ends.
func (d *Desktop) Session(ctx context.Context) *Session {
	s := &Session{icon: d.file("icon.png")}
	bus, err := dbus.SessionBusPrivateNoAutoStartup(dbus.WithContext(ctx))
	if err != nil {
		return s
	}
	if err := bus.Auth(nil); err != nil {
		return s
	}
	if err := bus.Hello(); err != nil {
		return s
	}
	s.bus = bus
	onAction := func(action *notify.ActionInvokedSignal) {
		press, ok := s.presses.LoadAndDelete(action.ID)
		if ok {
			press.(func())() //nolint:forcetypeassert // see presses
		}
	}
	silent := log.New(io.Discard, "", 0)
	s.notifier, _ = notify.New(bus, notify.WithLogger(silent), notify.WithOnAction(onAction)) // Notify reports its absence
	return s
}

// Ended returns a channel that is closed when the session's bus is, as at a logout.
func (s *Session) Ended() <-chan struct{} {
	if s.bus == nil {
		return nil
	}
	return s.bus.Context().Done()
}

// Gone asks the bus, which may have closed a moment before Ended tells.
func (s *Session) Gone() bool {
	return s.bus != nil && s.bus.BusObject().Call("org.freedesktop.DBus.GetId", 0).Err != nil
}

// CanHaveTray reports whether a tray icon could ever be shown.
func (s *Session) CanHaveTray() bool { return s.bus != nil }

// HasTray reports whether something shows tray icons now.
func (s *Session) HasTray() (has bool) {
	return s.bus != nil &&
		s.bus.BusObject().Call("org.freedesktop.DBus.NameHasOwner", 0, "org.kde.StatusNotifierWatcher").Store(&has) == nil &&
		has
}

// Notify shows a notification.
func (s *Session) Notify(n Notification) error {
	if s.notifier == nil {
		return errors.New("the desktop has no notifications")
	}
	_ = os.WriteFile(s.icon, assets.Icon(), 0o600) // it can do without
	note := notify.Notification{
		AppName:       "opencodex",
		AppIcon:       s.icon,
		Summary:       n.Title,
		Body:          n.Body,
		ExpireTimeout: notify.ExpireTimeoutSetByNotificationServer,
	}
	abilities, err := s.notifier.GetCapabilities()
	if err != nil {
		return err
	}
	if slices.Contains(abilities, "body-markup") {
		note.Body = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(n.Body)
	}
	if n.Press != nil && slices.Contains(abilities, "actions") {
		note.Actions = []notify.Action{{Key: "press", Label: n.Button}}
	}
	id, err := s.notifier.SendNotification(note)
	if err == nil && note.Actions != nil {
		s.presses.Store(id, n.Press)
	}
	return err
}
