//go:build linux

package desktop_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/test"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"
	"github.com/go-json-experiment/json"

	"opencodex/app/api"
	"opencodex/e2e/rig"
	"opencodex/settings"
	"opencodex/settings/ui"
)

// driver is a user at a window of the smallest size, which Fyne draws in memory.
// The test's goroutine is its UI thread. Fyne has one app per process, so these tests take turns.
type driver struct {
	t       *testing.T
	frame   fyne.Window
	window  *settings.Window
	jobs    chan func()
	machine *machine
}

// machine runs the world's ocx for the window. The real one would use this process's home.
type machine struct {
	w      *rig.World
	login  atomic.Bool
	helps  atomic.Int32
	opened atomic.Pointer[string]
}

func (m *machine) ocx(args ...string) error {
	if result := m.w.TryOcx(args...); result.Code != 0 {
		return errors.New(result.Stderr)
	}
	return nil
}

func (m *machine) StartService(context.Context) error { return m.ocx("ensure") }
func (m *machine) Repair(context.Context) error       { return m.ocx("repair") }
func (m *machine) StartsAtLogin(context.Context) bool { return m.login.Load() }
func (m *machine) OpenHelp() error                    { m.helps.Add(1); return nil }

func (m *machine) Downloads() string                     { return m.w.Home + "/Downloads" }
func (m *machine) RestoreSettings(context.Context) error { return m.ocx("config", "restore") }

func (m *machine) OpenFile(name string) error {
	m.opened.Store(&name)
	return nil
}

func (m *machine) Problems(context.Context) []api.Problem {
	var status api.Status
	_ = json.Unmarshal([]byte(m.w.TryOcx("status", "--json").Stdout), &status) // the window then shows none
	return status.Problems
}

func (m *machine) SetStartAtLogin(_ context.Context, on bool) error {
	m.login.Store(on)
	return nil
}

func themeOf(variant fyne.ThemeVariant) fyne.Theme {
	colors := ui.NewTheme()
	colors.Variant = &variant
	return colors
}

func openWindow(t *testing.T, w *rig.World, options settings.Options) *driver {
	t.Helper()
	app := test.NewApp()
	app.Settings().SetTheme(themeOf(theme.VariantLight))
	d := &driver{t: t, frame: app.NewWindow("opencodex"), jobs: make(chan func(), 4096), machine: &machine{w: w}}
	options.Client = client(w)
	options.Desktop = d.machine
	options.Notify = func(string, string) {}
	options.Do = func(job func()) { d.jobs <- job }
	d.window = settings.New(t.Context(), d.frame, options)
	d.frame.Resize(fyne.NewSize(900, 600))
	return d
}

// until runs the UI thread until the condition holds.
func (d *driver) until(what string, condition func() bool) {
	d.t.Helper()
	for overdue := time.After(40 * time.Second); !condition(); {
		select {
		case job := <-d.jobs:
			job()
		case <-time.After(20 * time.Millisecond):
		case <-overdue:
			d.t.Fatalf("gave up waiting until %s; the window shows:\n%s", what, strings.Join(d.texts(), " | "))
		}
	}
}

func walk(object fyne.CanvasObject, visit func(fyne.CanvasObject)) {
	if !object.Visible() {
		return
	}
	visit(object)
	var children []fyne.CanvasObject
	switch parent := object.(type) {
	case *fyne.Container:
		children = parent.Objects
	case fyne.Widget:
		children = test.WidgetRenderer(parent).Objects()
	}
	for _, child := range children {
		walk(child, visit)
	}
}

// front is the dialog or list that is on top, or else the page.
func (d *driver) front() fyne.CanvasObject {
	if top := d.frame.Canvas().Overlays().Top(); top != nil {
		return top
	}
	return d.frame.Canvas().Content()
}

func (d *driver) texts() (texts []string) {
	walk(d.front(), func(object fyne.CanvasObject) {
		if text, ok := object.(*canvas.Text); ok && text.Text != "" {
			texts = append(texts, text.Text)
		}
	})
	return texts
}

func (d *driver) shows(text string) bool {
	return strings.Contains(squeeze(strings.Join(d.texts(), "")), squeeze(text))
}

func (d *driver) see(texts ...string) {
	d.t.Helper()
	for _, text := range texts {
		d.until("it shows "+text, func() bool { return d.shows(text) })
	}
}

func (d *driver) controls() (controls []ui.Control) {
	walk(d.front(), func(object fyne.CanvasObject) {
		if control, ok := object.(ui.Control); ok {
			controls = append(controls, control)
		}
	})
	return controls
}

// find returns the control with the id, in which a * stands for anything, or nil.
func (d *driver) find(id string) ui.Control {
	before, after, wild := strings.Cut(id, "*")
	controls := d.controls()
	if i := slices.IndexFunc(controls, func(c ui.Control) bool {
		return c.ID() == id || wild && strings.HasPrefix(c.ID(), before) && strings.HasSuffix(c.ID(), after)
	}); i >= 0 {
		return controls[i]
	}
	return nil
}

func (d *driver) await(id string) ui.Control {
	d.t.Helper()
	d.until("there is a "+id, func() bool { return d.find(id) != nil })
	return d.find(id)
}

func (d *driver) disabled(id string) bool { return d.await(id).(fyne.Disableable).Disabled() }

// click scrolls to each control and clicks where it is, so one that is covered or out of reach fails.
func (d *driver) click(ids ...string) {
	d.t.Helper()
	for _, id := range ids {
		d.until(id+" is enabled", func() bool { return !d.disabled(id) })
		control := d.await(id)
		d.frame.Canvas().Focus(control)
		d.frame.Canvas().Unfocus()
		at := fyne.CurrentApp().Driver().AbsolutePositionForObject(control)
		test.TapCanvas(d.frame.Canvas(), at.AddXY(control.Size().Width/2, control.Size().Height/2))
	}
}

func (d *driver) field(id string) *widget.Entry { return &d.await(id).(*ui.Field).Entry }

// fill replaces a field's text by typing.
func (d *driver) fill(id, text string) {
	d.t.Helper()
	field := d.await(id).(*ui.Field)
	d.frame.Canvas().Focus(field)
	if field.Text != "" {
		field.TypedShortcut(&fyne.ShortcutSelectAll{})
		d.press(fyne.KeyBackspace)
	}
	for _, r := range text {
		field.TypedRune(r)
	}
}

func (d *driver) press(keys ...fyne.KeyName) {
	for _, key := range keys {
		switch c := d.frame.Canvas(); {
		case key == fyne.KeyTab:
			c.FocusNext()
		case c.Focused() != nil:
			c.Focused().TypedKey(&fyne.KeyEvent{Name: key})
		default:
			c.OnTypedKey()(&fyne.KeyEvent{Name: key})
		}
	}
}

// pick opens a list, searches it if it can, and clicks an option.
func (d *driver) pick(id, value string) {
	d.t.Helper()
	d.click(id)
	if d.find("options/search") != nil {
		d.fill("options/search", value)
	}
	d.click("option/" + value)
}

// saved waits for the word that the last change was made.
func (d *driver) saved() { d.t.Helper(); d.see("Saved.") }

// set types a setting and waits until it is saved.
func (d *driver) set(id, text string) {
	d.t.Helper()
	d.fill(id, text)
	d.press(fyne.KeyReturn)
	d.saved()
}

// save clicks a control and waits until its change is saved.
func (d *driver) save(id string) { d.t.Helper(); d.click(id); d.saved() }

// choose picks an option and waits until it is saved.
func (d *driver) choose(id, value string) { d.t.Helper(); d.pick(id, value); d.saved() }

// confirm accepts a dialog and waits for it to close.
func (d *driver) confirm() {
	d.t.Helper()
	d.click("dialog/confirm")
	d.until("the dialog closes", func() bool { return d.frame.Canvas().Overlays().Top() == nil })
}
