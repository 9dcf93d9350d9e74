package catalog

import (
	"slices"

	"opencodex/proxy/rawjson"
)

// packedList is a list of native rows as Codex wrote them. Their prompts make it a
// megabyte of much the same text, which is needed only when the catalog is written.
type packedList struct{ open func() []byte }

// Pack returns the rows without their prompts, for a process that keeps them all day. They no longer
// point into the document that they were read from. Store keeps a document until it is opened.
func Pack(rows []Row, store func(document []byte) (open func() []byte)) []Row {
	document := new(rawjson.Builder).Raw("[")
	for i := range rows {
		document.Next().Object(rows[i].native)
	}
	list := &packedList{open: store(document.Raw("]").Bytes())}
	packed := slices.Clone(rows)
	for i := range packed {
		row := &packed[i]
		row.native = row.native.With("base_instructions", nil).With("model_messages", nil).Value().Object()
		row.packedIn = list
		row.packedAt = i
	}
	return packed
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
		_ = rawjson.DecodeLenient(list.open(), &rows) // Pack wrote it
		u[list] = rows
	}
	return u[list][row.packedAt]
}
