package main

import (
	"context"
	"os"
	"strconv"
	"time"

	"github.com/go-gl/glfw/v3.3/glfw"
	"github.com/godbus/dbus/v5"
)

// systemTheme asks the desktop's portal. Fyne asks by a call that portals before 1.17 lack, and is then dark.
func systemTheme() string {
	const prefersDark = 1
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	bus, err := dbus.ConnectSessionBus(dbus.WithContext(ctx))
	if err != nil {
		return "light"
	}
	portal := bus.Object("org.freedesktop.portal.Desktop", "/org/freedesktop/portal/desktop")
	var scheme uint32
	call := portal.CallWithContext(ctx, "org.freedesktop.portal.Settings.Read", 0, "org.freedesktop.appearance", "color-scheme")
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
