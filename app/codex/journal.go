package codex

import (
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"opencodex/app/codex/tomledit"
)

const journalVersion = 1

// journal says what in config.toml is ours. It may list more than the file
// holds: a change counts only while its key still has our value.
type journal struct {
	Version int      `json:"version"`
	Changes []change `json:"changes,omitempty"`
	// Headers are the table headers that we added.
	Headers []tomledit.Key `json:"headers,omitempty"`
	// CreatedFile is set if there was no config.toml.
	CreatedFile bool `json:"createdFile,omitzero"`
	// SuppressV2 keeps the flag off when Edit turns it on.
	SuppressV2 bool `json:"suppressV2,omitzero"`
	// Aliases are the routed models without a slash, which Restore cannot tell by name.
	Aliases []string `json:"aliases,omitempty"`
	// Parked is the user's model, while Codex could not use it.
	Parked tomledit.Line `json:"parked,omitzero"`
	// Displaced is the user's last model line that works without us. It takes a parked one's place.
	Displaced tomledit.Line `json:"displaced,omitzero"`
}

// change is one key that we set.
type change struct {
	Key   tomledit.Key   `json:"key"`
	Value tomledit.Value `json:"value"`
	Prior tomledit.Value `json:"prior,omitempty"` // as the user spelled it; none if we added the key
}

// decodeJournal counts a damaged journal as a lost one, since refusing it would
// leave Codex pointing at us for good.
func decodeJournal(path string, data []byte) (journal, error) {
	var format struct {
		Version int `json:"version"`
	}
	if json.Unmarshal(data, &format) == nil && format.Version > journalVersion {
		return journal{}, fmt.Errorf("%s has format %d, from a newer opencodex; update this one, or run `ocx restore` with that one",
			path, format.Version)
	}
	var j journal
	if json.Unmarshal(data, &j) != nil {
		j = journal{}
	}
	if j.Parked.Value() == "" {
		j.Parked = tomledit.Line{}
	}
	if j.Displaced.Value() == "" {
		j.Displaced = tomledit.Line{}
	}
	return j, nil
}

// encode returns nil for a journal with nothing to remember.
func (j journal) encode() ([]byte, error) {
	if len(j.Changes) == 0 && len(j.Headers) == 0 && j.Parked.Text == "" {
		return nil, nil
	}
	j.Version = journalVersion
	data, err := json.Marshal(j, jsontext.WithIndent("  "))
	return append(data, '\n'), err
}

// union returns a journal that is right for the file both before and after it
// goes from old to j. The first change that matches a key is the one that counts.
func (j journal) union(old journal) journal {
	j.Changes = merge(j.Changes, old.Changes, func(a, b change) bool { return slices.Equal(a.Key, b.Key) && a.Value == b.Value })
	j.Headers = merge(j.Headers, old.Headers, slices.Equal)
	j.Aliases = merge(j.Aliases, old.Aliases, func(a, b string) bool { return a == b })
	j.CreatedFile = j.CreatedFile || old.CreatedFile
	if j.Parked.Text == "" {
		j.Parked = old.Parked
	}
	if j.Displaced.Text == "" {
		j.Displaced = old.Displaced
	}
	return j
}

func merge[T any](first, second []T, same func(a, b T) bool) []T {
	all := slices.Clone(first)
	for _, item := range second {
		if !slices.ContainsFunc(first, func(other T) bool { return same(item, other) }) {
			all = append(all, item)
		}
	}
	return all
}
