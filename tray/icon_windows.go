package tray

import (
	"bytes"
	"image/png"

	ico "github.com/sergeymakinen/go-ico"
)

// nativeIcon turns a PNG into the ICO that Windows wants.
func nativeIcon(content []byte) []byte {
	var icon bytes.Buffer
	if picture, err := png.Decode(bytes.NewReader(content)); err == nil {
		_ = ico.Encode(&icon, picture) // systray reports an icon that it cannot load
	}
	return icon.Bytes()
}
