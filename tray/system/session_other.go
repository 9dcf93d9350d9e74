//go:build !linux

package system

import (
	"context"

	"github.com/gen2brain/beeep"

	"opencodex/assets"
)

// CheckDisplay returns an error if no window can be opened.
func CheckDisplay() error { return nil }

// Session is the desktop session's tray and notifications.
type Session struct{}

// Session connects to the desktop session.
func (d *Desktop) Session(context.Context) *Session {
	beeep.AppName = "opencodex"
	return &Session{}
}

// Ended never tells: the system ends the programs of a session itself.
func (s *Session) Ended() <-chan struct{} { return nil }

// Gone is likewise false.
func (s *Session) Gone() bool { return false }

// CanHaveTray reports whether a tray icon could ever be shown.
func (s *Session) CanHaveTray() bool { return true }

// HasTray reports whether something shows tray icons now.
func (s *Session) HasTray() bool { return true }

// Notify shows a notification, without its button.
func (s *Session) Notify(n Notification) error { return beeep.Notify(n.Title, n.Body, assets.Icon()) }
