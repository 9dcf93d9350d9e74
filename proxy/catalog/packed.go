package catalog

import (
	"slices"

	"github.com/klauspost/compress/zstd"

	"opencodex/proxy/rawjson"
)

// packedList is a list of native rows as Codex wrote them, compressed. Their prompts make it a
// megabyte of much the same text, which is needed only when the catalog is written.
type packedList struct{ compressed []byte }

// Pack returns the rows in a form that is small, for a process that keeps them all day.
// They no longer point into the document that they were read from.
func Pack(rows []Row) []Row {
	document := new(rawjson.Builder).Raw("[")
	for i := range rows {
		document.Next().Object(rows[i].native)
	}
	list := &packedList{compressed: compress(document.Raw("]").Bytes())}
	packed := slices.Clone(rows)
	for i := range packed {
		row := &packed[i]
		row.native = row.native.With("base_instructions", nil).With("model_messages", nil).Value().Object()
		row.packedIn = list
		row.packedAt = i
	}
	return packed
}

// compress has an encoder of its own, because the library's default one takes many megabytes.
func compress(document []byte) []byte {
	encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
		zstd.WithWindowSize(256<<10), zstd.WithLowerEncoderMem(true)) // valid options
	return slices.Clone(encoder.EncodeAll(document, nil))
}

// unpacked holds the lists that one piece of work has had to open.
type unpacked map[*packedList][]rawjson.Object

// whole returns a native row with its prompts.
func (u unpacked) whole(row *Row) rawjson.Object {
	list := row.packedIn
	if list == nil {
		return row.native
	}
	if u[list] == nil {
		var rows []rawjson.Object
		document, _ := zstd.DecodeTo(nil, list.compressed) // Pack made it
		_ = rawjson.DecodeLenient(document, &rows)         // likewise
		u[list] = rows
	}
	return u[list][row.packedAt]
}
