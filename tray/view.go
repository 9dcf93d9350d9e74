package tray

import (
	"runtime"
	"slices"
	"strings"
	"unicode"

	"fyne.io/systray"

	"opencodex/assets"
	"opencodex/tray/menu"
)

// view keeps systray showing a menu. It changes entries in place where it can,
// because rebuilding closes a menu that is open.
type view struct {
	// clicked is called on a goroutine of the entry's own.
	clicked       func(*entry)
	icon, tooltip string
	entries       []*entry
}

// entry is an item as it is shown.
type entry struct {
	menu.Item
	// handle is nil for a separator.
	handle  *systray.MenuItem
	entries []*entry
}

// name gives the icon the id by which a Linux panel remembers it. A Mac would show it beside the icon.
func name() {
	if runtime.GOOS == "linux" {
		systray.SetTitle("opencodex")
	}
}

func (v *view) show(m menu.Menu) {
	if m.Icon != v.icon {
		v.icon = m.Icon
		systray.SetIcon(nativeIcon(assets.TrayIcon(m.Icon)))
	}
	if m.Tooltip != v.tooltip {
		v.tooltip = m.Tooltip
		systray.SetTooltip(m.Tooltip)
	}
	if !sameShape(v.entries, m.Items) {
		if v.entries != nil {
			systray.ResetMenu()
		}
		v.entries = v.build(nil, m.Items)
	}
	update(v.entries, m.Items)
}

func sameShape(entries []*entry, items []menu.Item) bool {
	return slices.EqualFunc(entries, items, func(e *entry, item menu.Item) bool {
		return e.Separator == item.Separator && e.Checkable == item.Checkable && sameShape(e.entries, item.Children)
	})
}

func (v *view) build(parent *systray.MenuItem, items []menu.Item) []*entry {
	addSeparator := systray.AddSeparator
	add := systray.AddMenuItem
	addCheckbox := systray.AddMenuItemCheckbox
	if parent != nil {
		addSeparator = parent.AddSeparator
		add = parent.AddSubMenuItem
		addCheckbox = parent.AddSubMenuItemCheckbox
	}
	entries := make([]*entry, len(items))
	for i, item := range items {
		e := &entry{Item: item}
		entries[i] = e
		switch {
		case item.Separator:
			addSeparator()
			continue
		case item.Checkable:
			e.handle = addCheckbox(literal(item.Label), "", item.Checked)
		default:
			e.handle = add(literal(item.Label), "")
		}
		go func() {
			for range e.handle.ClickedCh { // closed when the entry is removed
				v.clicked(e)
			}
		}()
		e.entries = v.build(e.handle, item.Children)
		if item.Hidden || !item.Enabled() {
			e.restate()
		}
	}
	return entries
}

func update(entries []*entry, items []menu.Item) {
	for i, item := range items {
		e := entries[i]
		was := entries[i].Item
		e.Item = item
		looksDifferent := was.Label != item.Label || was.Checked != item.Checked || was.Enabled() != item.Enabled()
		if was.Hidden != item.Hidden || !item.Hidden && looksDifferent {
			e.restate()
		}
		update(e.entries, item.Children)
	}
}

// restate tells the panel all about the entry. After a click that undoes the
// mark which some panels move without waiting to be told.
func (e *entry) restate() {
	either(e.Checked, e.handle.Check, e.handle.Uncheck)
	either(e.Enabled(), e.handle.Enable, e.handle.Disable)
	e.handle.SetTitle(literal(e.Label))
	// This comes last, because on Windows any other change shows an entry.
	either(e.Hidden, e.handle.Hide, e.handle.Show)
}

func either(condition bool, yes, no func()) {
	if condition {
		yes()
	} else {
		no()
	}
}

// literal keeps a label on one line, and the system from taking a part of it for a mnemonic.
func literal(label string) string {
	label = strings.Join(strings.FieldsFunc(label, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
	switch runtime.GOOS {
	case "linux":
		return strings.ReplaceAll(label, "_", "__")
	case "windows":
		return strings.ReplaceAll(label, "&", "&&")
	}
	return label
}
