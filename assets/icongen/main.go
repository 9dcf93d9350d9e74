// Icongen draws the app's icon and the tray's icons into the current folder.
package main

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"log"
	"os"
	"strings"

	"github.com/srwiley/oksvg"
	"github.com/srwiley/rasterx"
	"golang.org/x/image/draw"
)

// Everything is drawn at this size, and then scaled down.
const canvas = 1024

const (
	indigo = "#5560E6"
	grey   = "#7C7C88"
	// mark is a parent that hands work to two children.
	mark = `<path d="M512 330V470M322 690V600Q322 510 412 510H612Q702 510 702 " +
		"600V690M512 470V510" stroke="#fff" stroke-width="60" fill="none"/>
<circle cx="512" cy="300" r="104" fill="#fff"/><circle cx="322" cy="716" r="88" fill="#fff"/><circle cx="702" cy="716" r="88" fill="#fff"/>`
	appTile = `<defs><linearGradient id="g" x1="0" y1="0" x2="0" y2="1">
	<stop offset="0" stop-color="#737DFA"/><stop offset="1" stop-color="#4148CF"/></linearGradient></defs>
<rect x="64" y="64" width="896" height="896" rx="210" ry="210" fill="url(#g)"/>`
	badge  = `<circle cx="214" cy="214" r="210" fill="#fff"/><circle cx="214" cy="214" r="170" fill="#F59E0B"/>`
	letter = "M170 440L300 750L430 440"
)

func tile(colour string) string {
	return `<rect x="32" y="32" width="960" height="960" rx="230" ry="230" fill="` + colour + `"/>`
}

func stroke(path string) string {
	return `<path d="` + path + `" stroke="#fff" stroke-width="104" stroke-linecap="round" stroke-linejoin="round" fill="none"/>`
}

func main() {
	write("icon.png", rasterize(512, appTile+mark))
	writeTray("down", tile(grey)+stroke("M330 330L694 694M694 330L330 694"))
	for mode, glyph := range map[string]string{
		"base": mark,
		"v1":   stroke(letter + "M600 380L750 280V750"),
		"v2":   stroke(letter + "M580 400C590 240 840 240 840 410C840 520 680 610 580 750H850"),
	} {
		writeTray(mode, tile(indigo)+glyph)
		writeTray(mode+"-attention", tile(indigo)+glyph+badge)
		writeTray(mode+"-off", tile(grey)+glyph)
	}
}

// writeTray leaves no pixel partly transparent, because systray garbles their
// colour on Linux. The panel smooths the edge when it scales the icon.
func writeTray(name, shapes string) {
	icon := rasterize(64, shapes)
	for alpha := 3; alpha < len(icon.Pix); alpha += 4 {
		icon.Pix[alpha] = icon.Pix[alpha] / 128 * 255
	}
	write("icons/"+name+".png", icon)
}

func rasterize(size int, shapes string) *image.NRGBA {
	icon, err := oksvg.ReadIconStream(strings.NewReader(fmt.Sprintf(`<svg viewBox="0 0 %[1]d %[1]d">%s</svg>`, canvas, shapes)))
	if err != nil {
		log.Fatal(err)
	}
	large := image.NewRGBA(image.Rect(0, 0, canvas, canvas))
	icon.Draw(rasterx.NewDasher(canvas, canvas, rasterx.NewScannerGV(canvas, canvas, large, large.Bounds())), 1)
	small := image.NewNRGBA(image.Rect(0, 0, size, size))
	draw.BiLinear.Scale(small, small.Bounds(), large, large.Bounds(), draw.Src, nil)
	return small
}

func write(name string, icon image.Image) {
	var file bytes.Buffer
	if err := png.Encode(&file, icon); err != nil {
		log.Fatal(err)
	}
	if err := os.WriteFile(name, file.Bytes(), 0o644); err != nil { //nolint:gosec // a source file
		log.Fatal(err)
	}
}
