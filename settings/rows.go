package settings

import (
	"strings"

	"opencodex/app/setting"
	"opencodex/settings/ui"
)

// settingRows draws the settings that their table places in a section.
func (s *screen) settingRows(section setting.Section) (rows []ui.Node) {
	for _, row := range setting.Rows() {
		if row.Section == section {
			rows = append(rows, settingRow(s.Translate(row.Title), s.Translate(row.Help), s.settingControl(row)))
		}
	}
	return rows
}

// settingControl is the control for a row's kind of value. Its id is "setting/" and the key.
func (s *screen) settingControl(row setting.Row) ui.Node {
	id := "setting/" + row.Key
	saveText := func(text string) { s.saveSetting(row.Key, text) }
	switch value := row.Value(&s.state.Settings).(type) {
	case bool:
		return s.kit.Switch(id, value, func(on bool) { s.saveSetting(row.Key, on) })
	case int:
		return s.number(id, s.T("No limit"), value, func(n int) { s.saveSetting(row.Key, orCleared(n)) })
	case float64:
		return s.dollarsField(row.Key, value)
	case string:
		switch row.Kind {
		case setting.Effort:
			return ui.Width(numberWidth, s.effortSelect(id, s.T("No limit"), value, saveText))
		case setting.Model:
			if row.Section == setting.InLending {
				return ui.Width(lenderWidth, s.kit.Select(id, s.T("Off"), s.lenderPicker(row.Key, value)))
			}
			picker := s.modelPicker(s.T("Automatic"), value, nil, saveText)
			picker.ShowValue = true
			return ui.Width(pickerWidth, s.kit.Select(id, s.T("Automatic"), picker))
		}
		return s.textField(row.Key, s.T("Optional"), value)
	}
	return nil
}

// textField edits a setting that is a path or an address.
func (s *screen) textField(key, placeholder, value string) ui.Node {
	return ui.Width(360, s.kit.Setting("setting/"+key, placeholder, value, func(typed string) {
		text := strings.TrimSpace(typed)
		if text != value {
			s.saveSetting(key, text)
		}
	}))
}
