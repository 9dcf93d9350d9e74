package wiring

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/klauspost/compress/zstd"

	"opencodex/app/codex"
	"opencodex/internal/filestamp"
	"opencodex/proxy/catalog"
	"opencodex/proxy/effort"
	"opencodex/proxy/rawjson"
)

// modelFile is a catalog of Codex's, with what we know about it.
type modelFile struct {
	// Identity is that of the Codex, and of the opencodex, that it was made for.
	Identity    string `json:"identity,omitzero"`
	Version     string `json:"client_version"`
	ListsModels bool   `json:"listsModels,omitzero"`
	Rejection   string `json:"rejection,omitzero"`

	Models []rawjson.Object `json:"models"`
}

// cachedFile reads a catalog again only when it has changed.
type cachedFile struct {
	stamp filestamp.Stamp
	file  modelFile
	rows  []catalog.Row
	err   error
}

func (c *cachedFile) read(path string, pack bool) *cachedFile {
	if now := filestamp.Of(path); now != c.stamp {
		*c = cachedFile{stamp: now}
		var data []byte
		data, c.err = os.ReadFile(path)
		if c.err == nil {
			c.parse(data, pack)
		}
	}
	return c
}

func (c *cachedFile) parse(data []byte, pack bool) {
	c.err = rawjson.Decode(data, &c.file)
	if c.err == nil {
		c.rows, c.err = catalog.NativeRows(c.file.Models)
	}
	if c.err == nil && pack {
		c.rows = catalog.Pack(c.rows, keepCompressed)
	}
	c.file.Models = nil
}

// keepCompressed has an encoder of its own, because the library's default one takes many megabytes.
func keepCompressed(document []byte) (open func() []byte) {
	encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
		zstd.WithWindowSize(256<<10), zstd.WithLowerEncoderMem(true)) // valid options
	compressed := slices.Clone(encoder.EncodeAll(document, nil))
	return func() []byte {
		whole, _ := zstd.DecodeTo(nil, compressed) // we made it
		return whole
	}
}

// checked has Codex load the list together with every kind of row that we
// write, because one bad row would stop it from starting.
func checked(ctx context.Context, install codex.Install, list []byte) (file modelFile, err error) {
	if err := rawjson.Decode(list, &file); err != nil {
		return file, err
	}
	natives, err := catalog.NativeRows(file.Models)
	if err != nil {
		return file, err
	}
	sample := catalog.Build(catalog.Input{
		Natives:        natives,
		Mode:           catalog.V2,
		KeepNativeOnV1: true,
		Featured:       []string{"a/b"},
		Account:        catalog.NoAccount,
		Routed: []catalog.Routed{
			{Provider: "a", ID: "b", Images: true},
			{Provider: catalog.ComboProvider, ID: "c", Efforts: []effort.Level{}},
		},
	})
	err = install.CheckCatalog(ctx, sample.Document().Bytes())
	if rejected, ok := errors.AsType[*codex.RejectedError](err); ok {
		file.Rejection = rejected.Reason
		err = nil
	}
	return file, err
}
