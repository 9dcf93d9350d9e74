package llm

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"image"
	_ "image/gif" // for image.Decode
	"image/jpeg"
	_ "image/png" // for image.Decode
	"io"

	"golang.org/x/image/draw"
	_ "golang.org/x/image/webp" // for image.Decode

	"opencodex/proxy/rawjson"
)

const (
	// Decoding costs four bytes a pixel, so larger images are left out.
	maxImagePixels = 50_000_000
	// Old images go in batches, so that the prefix seldom changes.
	imageDropBatch = 20
)

// ImageRules are a model's limits on images. Zero means no limit.
type ImageRules struct {
	// Refused marks a model that reads only text.
	Refused bool
	// InlineOnly marks a provider that fetches no URL.
	InlineOnly bool
	MaxCount   int
	MaxSide    int // pixels
	MaxBytes   int // of base64
}

// SplitDataURL returns the media type and the base64 of an inline image.
func SplitDataURL(url rawjson.Text) (mediaType, data rawjson.Text, ok bool) {
	if !url.HasPrefix("data:") {
		return nil, nil, false
	}
	return bytes.Cut(url[len("data:"):], []byte(";base64,"))
}

// imageFilter is given a history's images in order, and replaces those that
// the model cannot take by a smaller image or by a note.
type imageFilter struct {
	rules  ImageRules
	toDrop int
	shrunk *memo[rawjson.Text]
}

func newImageFilter(history []Block, rules ImageRules, shrunk *memo[rawjson.Text]) imageFilter {
	f := imageFilter{rules: rules, shrunk: shrunk}
	if rules.MaxCount > 0 {
		if over := countImages(history) - rules.MaxCount; over > 0 {
			batch := min(imageDropBatch, rules.MaxCount)
			f.toDrop = (over + batch - 1) / batch * batch
		}
	}
	return f
}

func countImages(blocks []Block) (n int) {
	for i := range blocks {
		if blocks[i].Kind == Image {
			n++
		}
		n += countImages(blocks[i].Content)
	}
	return n
}

func (f *imageFilter) filter(b Block) Block {
	if b.Kind != Image {
		return b
	}
	omitted := func(why string) Block { return Say(User, "[An image was left out: "+why+".]") }
	_, _, inline := SplitDataURL(b.Text)
	switch {
	case f.rules.Refused:
		return omitted("this model reads only text")
	case f.toDrop > 0:
		f.toDrop--
		return omitted("the thread has more images than this model takes")
	case !inline && (f.rules.InlineOnly || !b.Text.HasPrefix("http")):
		return omitted("this model cannot fetch it")
	case inline && (f.rules.MaxSide > 0 || f.rules.MaxBytes > 0):
		b.Text = f.fit(b.Text)
		if b.Text == nil {
			return omitted("it could not be read or made small enough")
		}
	}
	return b
}

// fit returns a data URL within the limits and of its true media type, or nil.
func (f *imageFilter) fit(url rawjson.Text) rawjson.Text {
	mediaType, data, _ := SplitDataURL(url)
	open := func() io.Reader { return base64.NewDecoder(base64.StdEncoding, bytes.NewReader(data.Bytes())) }
	size, format, err := image.DecodeConfig(open())
	if err != nil || size.Width*size.Height > maxImagePixels {
		return nil
	}
	side := max(size.Width, size.Height)
	if f.rules.MaxSide > 0 {
		side = min(side, f.rules.MaxSide)
	}
	if side == max(size.Width, size.Height) && f.smallEnough(len(data)) {
		if mediaType.Is("image/" + format) {
			return url
		}
		return append(rawjson.Text("data:image/"+format+";base64,"), data...)
	}
	key := fmt.Appendf(nil, "%x %d %d", sha256.Sum256(data), side, f.rules.MaxBytes)
	return f.shrunk.get(key, func() (rawjson.Text, int) {
		url := f.shrink(open(), side)
		return url, len(url)
	})
}

func (f *imageFilter) smallEnough(n int) bool { return f.rules.MaxBytes == 0 || n <= f.rules.MaxBytes }

func (f *imageFilter) shrink(encoded io.Reader, side int) rawjson.Text {
	src, _, err := image.Decode(encoded)
	if err != nil {
		return nil
	}
	w := src.Bounds().Dx()
	h := src.Bounds().Dy()
	for ; side > 0; side = side * 3 / 4 {
		dst := image.NewRGBA(image.Rect(0, 0, max(1, w*side/max(w, h)), max(1, h*side/max(w, h))))
		draw.Draw(dst, dst.Bounds(), image.White, image.Point{}, draw.Src) // JPEG has no transparency
		draw.ApproxBiLinear.Scale(dst, dst.Bounds(), src, src.Bounds(), draw.Over, nil)
		var out bytes.Buffer
		if jpeg.Encode(&out, dst, &jpeg.Options{Quality: 90}) != nil {
			return nil
		}
		if f.smallEnough(base64.StdEncoding.EncodedLen(out.Len())) {
			return base64.StdEncoding.AppendEncode([]byte("data:image/jpeg;base64,"), out.Bytes())
		}
	}
	return nil
}
