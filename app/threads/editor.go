package threads

import (
	"bytes"
	"fmt"
	"slices"

	"opencodex/app/codex"
	"opencodex/proxy/rawjson"
	"opencodex/proxy/responses"
	"opencodex/proxy/subagent"
)

const nativeProvider = "openai"

// ignoredItem is what Codex reads any unknown item as, and leaves out of a history.
const ignoredItem = `{"type":"other"}`

// telltales has a text of each record that may need a change. Other lines are not parsed.
var telltales = []string{`"session_meta"`, `"turn_context"`, `"thread_settings_applied"`, `"compacted"`, `"encrypted_content"`}

// editor releases the records of one thread, in order, and notes what it finds.
type editor struct {
	history History
	// foreign is set while the thread is on a provider of the user's own, whose models are not ours to judge.
	foreign bool
	// terse is set while a record is written with nothing that it can do without.
	terse bool
	findings
}

type findings struct {
	// ours means that the thread went through a routed model.
	ours                           bool
	changes                        int
	reasoning, summaries, messages int
	routedModel                    string
	ownProvider                    bool
	base                           string
	err                            error
}

func (e *editor) rehearse(line []byte) error {
	e.line(line)
	return nil
}

// line returns a line as it is to be. What is not a whole record, Codex skips and we keep.
func (e *editor) line(line []byte) []byte {
	if !slices.ContainsFunc(telltales, func(text string) bool { return bytes.Contains(line, []byte(text)) }) {
		return line
	}
	text := bytes.TrimRight(line, "\r\n")
	record := rawjson.Value(text).Object()
	before := e.findings
	edited := e.record(record)
	if edited == nil {
		return line
	}
	numbered := record.Get("ordinal").Present()
	if numbered && len(edited) > len(text) {
		e.findings = before
		e.terse = true
		edited = e.record(record)
		e.terse = false
	}
	e.changes++
	if numbered && len(edited) > len(text) {
		e.err = fmt.Errorf("record %s would grow, and Codex's index depends on its length", record.Get("ordinal"))
		return line
	}
	padding := bytes.Repeat([]byte(" "), max(0, len(text)-len(edited)))
	return slices.Concat([]byte(edited), padding, line[len(text):])
}

// record returns the released record, or nil if it needs no change.
func (e *editor) record(record rawjson.Object) rawjson.Value {
	payload := record.Get("payload")
	var edited rawjson.Value
	switch record.Get("type").Text().String() {
	case "session_meta":
		edited = changeObject(payload, e.session)
	case "turn_context":
		edited = changeObject(payload, e.model)
	case "event_msg":
		edited = changeObject(payload, e.event)
	case "compacted":
		edited = changeObject(payload, e.compacted)
	case "response_item":
		edited = e.item(payload)
		if edited == nil {
			edited = rawjson.Value(ignoredItem)
		}
	default:
		return nil
	}
	if payload == nil || bytes.Equal(edited, payload) {
		return nil
	}
	return record.With("payload", edited).Value()
}

// changeObject returns the value itself unless it is an object that change makes a difference to.
func changeObject(value rawjson.Value, change func(rawjson.Object) rawjson.Object) rawjson.Value {
	before := value.Object()
	if before == nil {
		return value
	}
	after := change(before)
	if slices.EqualFunc(before, after, func(a, b rawjson.Member) bool { return a.Name == b.Name && bytes.Equal(a.Value, b.Value) }) {
		return value
	}
	return after.Value()
}

// changeMember is changeObject for a member, which may be missing.
func changeMember(object rawjson.Object, name string, change func(rawjson.Object) rawjson.Object) rawjson.Object {
	return object.With(name, changeObject(object.Get(name), change))
}

func (e *editor) session(meta rawjson.Object) rawjson.Object {
	base := meta.Get("history_base").Object().Get("thread_id").Text()
	if base != nil {
		e.base = base.String()
	}
	return e.provider(meta, "model_provider")
}

func (e *editor) event(event rawjson.Object) rawjson.Object {
	return changeMember(event, "thread_settings", func(settings rawjson.Object) rawjson.Object {
		return e.model(e.provider(settings, "model_provider_id"))
	})
}

func (e *editor) provider(settings rawjson.Object, name string) rawjson.Object {
	if !e.noteProvider(settings.Get(name).Text().String()) {
		return settings
	}
	return settings.With(name, rawjson.String(nativeProvider))
}

// noteProvider follows the thread to a provider, and reports whether that is ours.
func (e *editor) noteProvider(id string) bool {
	e.foreign = id != "" && id != nativeProvider && id != codex.OwnProvider
	if id != codex.OwnProvider {
		return false
	}
	e.ours = true
	e.ownProvider = true
	return true
}

// noteModel reports whether a model has to give way to the native one.
func (e *editor) noteModel(model string) bool {
	if e.foreign || model == "" || !e.history.Routed(model) {
		return false
	}
	e.ours = true
	e.routedModel = model
	return true
}

// model changes the settings of past turns too: a resume may compact with the last turn's
// model, and a fork may start at any turn. The effort goes, as the new model may not take it.
func (e *editor) model(settings rawjson.Object) rawjson.Object {
	settings = changeMember(settings, "collaboration_mode", func(mode rawjson.Object) rawjson.Object {
		return changeMember(mode, "settings", e.model)
	})
	if !e.noteModel(settings.Get("model").Text().String()) {
		return settings
	}
	settings = settings.With("model", rawjson.String(e.history.Model)).With("effort", nil).With("reasoning_effort", nil)
	if e.terse {
		settings = slices.DeleteFunc(settings, isDefault)
	}
	return settings
}

// isDefault reports whether Codex reads the settings alike without the member.
func isDefault(member rawjson.Member) bool {
	return !member.Value.Present() || member.Name == "realtime_active" && member.Value.Kind() == 'f'
}

// compacted releases the history that a compaction put in place of the earlier one.
func (e *editor) compacted(compaction rawjson.Object) rawjson.Object {
	compaction = changeMember(compaction, "resume_metadata", func(resume rawjson.Object) rawjson.Object {
		return changeMember(resume, "previous_turn_settings", e.model)
	})
	history := compaction.Get("replacement_history").Elements()
	// Codex pairs the two lists by position.
	metadata := compaction.Get("replacement_history_metadata").Elements()
	var keptHistory, keptMetadata []rawjson.Value
	for i, raw := range history {
		item := e.item(raw)
		if item == nil {
			continue
		}
		keptHistory = append(keptHistory, item)
		if i < len(metadata) {
			keptMetadata = append(keptMetadata, metadata[i])
		}
	}
	if slices.EqualFunc(history, keptHistory, slices.Equal) {
		return compaction
	}
	if metadata != nil {
		compaction = compaction.With("replacement_history_metadata", rawjson.Array(keptMetadata))
	}
	return compaction.With("replacement_history", rawjson.Array(keptHistory))
}

// item returns an item as the proxy would send it to OpenAI, or nil if it would not.
func (e *editor) item(raw rawjson.Value) rawjson.Value {
	item := responses.ParseItem(raw)
	if e.foreign && !item.IsOurs() {
		return raw
	}
	e.ours = e.ours || item.IsOurs()
	kept := subagent.RevealPlain(responses.Items{item}).WithoutForeign()
	switch {
	case len(kept) == 0:
		e.reasoning++
		return nil
	case kept[0] == item:
		return raw
	case !item.IsOurs():
		// Only a routed parent leaves plain text where OpenAI's ciphertext belongs.
		e.ours = true
		e.messages++
		return kept[0].Raw
	}
	e.summaries++
	if e.terse {
		return kept[0].WithoutPreface().Raw
	}
	return kept[0].Raw
}

// releaseRow returns the thread's row as it is to be.
func (e *editor) releaseRow(r row) row {
	if e.noteProvider(r.Provider) {
		r.Provider = nativeProvider
	}
	if e.noteModel(r.Model) {
		r.Model = e.history.Model
		r.Effort = ""
	}
	return r
}
