package main

import (
	"context"
	"os"
	"strconv"
	"time"

	"github.com/go-gl/glfw/v3.3/glfw"
	"github.com/godbus/dbus/v5"
)

const portalSettings = "org.freedesktop.portal.Settings"

// followSystemTheme returns the theme that the desktop's portal names, and tells onChange of each
// later one. Fyne does not ask the portal for an app that has a theme of its own.
func followSystemTheme(onChange func(name string)) string {
	bus, err := dbus.ConnectSessionBus()
	if err != nil {
		return "light"
	}
	changes := make(chan *dbus.Signal, 1)
	bus.Signal(changes)
	_ = bus.AddMatchSignal(dbus.WithMatchInterface(portalSettings), dbus.WithMatchArg(1, "color-scheme")) // or it stays as it is
	go func() {
		onChange(readTheme(bus, time.Minute)) // a portal that had to be started is late
		for range changes {
			onChange(readTheme(bus, time.Minute))
		}
	}()
	return readTheme(bus, 300*time.Millisecond)
}

func readTheme(bus *dbus.Conn, patience time.Duration) string {
	const prefersDark = 1
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	portal := bus.Object("org.freedesktop.portal.Desktop", "/org/freedesktop/portal/desktop")
	// Portals before 1.17 lack the newer ReadOne.
	call := portal.CallWithContext(ctx, portalSettings+".Read", 0, "org.freedesktop.appearance", "color-scheme")
	var scheme uint32
	if call.Store(&scheme) == nil && scheme == prefersDark {
		return "dark"
	}
	return "light"
}

// systemScale returns the scale that the desktop has set, in place of the one that
// Fyne guesses from the size of the monitor. It needs a window to have been made.
func systemScale() float64 {
	scale, _ := strconv.ParseFloat(os.Getenv("GDK_SCALE"), 64) // unset, it is 0
	if monitor := glfw.GetPrimaryMonitor(); monitor != nil {
		fromXftDPI, _ := monitor.GetContentScale()
		scale = max(scale, float64(fromXftDPI))
	}
	if scale <= 1 {
		return 1
	}
	_ = os.Setenv("FYNE_DISABLE_DPI_DETECTION", "1")
	return scale
}
