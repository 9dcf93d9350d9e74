package responses

import (
	"slices"
	"strconv"
	"time"

	"opencodex/proxy/llm"
	"opencodex/proxy/rawjson"
)

// Stream takes the events of one answer. Data is valid only during the call.
type Stream interface {
	Send(eventType string, data []byte)
}

// Encoder writes one answer as Responses events. It owns their order, and ends
// the stream exactly once: whatever comes after the end is ignored. It sends
// nothing until there is something to say, so that a provider that fails early
// can be replaced unseen.
type Encoder struct {
	stream  Stream
	id      string
	model   string
	created int64
	// compacting collects the text as a summary in place of streaming it.
	compacting bool

	draft

	phase    phase
	sequence int
	event    []byte // the event being built

	open   itemKind
	itemID string
	// partAddress is the members by which an event names the open item's part.
	partAddress string
	text        rawjson.Text // of the open item
	output      Items
	held        heldAnswer
}

type phase uint8

const (
	silent phase = iota
	announced
	answering
	ended
)

type itemKind uint8

const (
	nothing itemKind = iota
	message
	reasoning
)

// NewEncoder returns an encoder of the answer to req.
func NewEncoder(stream Stream, req *Request) *Encoder {
	return &Encoder{stream: stream, id: llm.NewID("resp"), model: req.Model, created: time.Now().Unix(), compacting: req.WantsCompaction()}
}

// Attempt prepares for the events of one provider, forgetting an earlier
// attempt's. It may be called only while the encoder is not Committed.
func (e *Encoder) Attempt(origin string, toolbox *llm.Toolbox) {
	e.draft = draft{origin: origin, toolbox: toolbox}
	e.open = nothing
	e.text = nil
}

// Continue says that another writer has opened the stream as the response id, so
// that only its end can be left to the encoder.
func (e *Encoder) Continue(id rawjson.Text) {
	if e.phase == silent {
		e.phase = announced
		e.id = string(id)
	}
}

// Committed reports whether any of the answer has been sent.
func (e *Encoder) Committed() bool { return e.phase >= answering }

// Sent counts the events that have been sent.
func (e *Encoder) Sent() int { return e.sequence }

// Ended reports whether the terminal event has been sent.
func (e *Encoder) Ended() bool { return e.phase == ended }

// Result returns the response's id and the items that were sent.
func (e *Encoder) Result() (id string, output Items) { return e.id, e.output }

// KeepAlive sends an event that says nothing. Codex's idle timer ignores comments.
func (e *Encoder) KeepAlive() {
	if e.phase != ended {
		e.announce()
		e.sendResponse("response.in_progress", "in_progress", "")
	}
}

// Complete ends the stream with success, whatever it holds.
func (e *Encoder) Complete(usage llm.Usage, paused bool) {
	tail := `,"usage":` + usageJSON(usage)
	if paused {
		tail += `,"end_turn":false`
	}
	e.end("response.completed", "completed", tail)
}

// Fail ends the stream with an error. An open item is left unfinished, so that
// half an answer never enters Codex's history.
func (e *Encoder) Fail(code, message string) {
	e.end("response.failed", "failed", `,"error":{"code":`+string(rawjson.String(code))+`,"message":`+string(rawjson.String(message))+`}`)
}

// Incomplete ends a stream that the provider cut short on purpose.
func (e *Encoder) Incomplete(reason string, usage llm.Usage) {
	e.end("response.incomplete", "incomplete", `,"incomplete_details":{"reason":`+string(rawjson.String(reason))+`},"usage":`+usageJSON(usage))
}

// delta adds to the open item.
func (e *Encoder) delta(text rawjson.Text) {
	if len(text) == 0 {
		return
	}
	e.text = append(e.text, text...)
	eventType := "response.output_text.delta"
	if e.open == reasoning {
		eventType = "response.reasoning_summary_text.delta"
	}
	e.sendPart(eventType, `"delta":"`, text.WellFormed(), `"`)
}

func (e *Encoder) openItem(kind itemKind) {
	e.open = kind
	e.text = e.text[:0]
	if kind == message {
		e.nameItem("msg", "content_index")
		item := rawjson.Value(`{"type":"message","id":"` + e.itemID + `","role":"assistant","status":"in_progress","content":[]}`)
		e.sendItem("response.output_item.added", item)
		e.sendPart("response.content_part.added", `"part":{"type":"output_text","annotations":[],"text":"`, nil, `"}`)
		return
	}
	e.nameItem("rs", "summary_index")
	e.sendItem("response.output_item.added", rawjson.Value(`{"type":"reasoning","id":"`+e.itemID+`","summary":[]}`))
	e.sendPart("response.reasoning_summary_part.added", `"part":{"type":"summary_text","text":"`, nil, `"}`)
}

func (e *Encoder) closeMessage(phase llm.Phase) {
	if e.open != message {
		return
	}
	text := e.text.WellFormed()
	e.sendPart("response.output_text.done", `"text":"`, text, `"`)
	e.sendPart("response.content_part.done", `"part":{"type":"output_text","annotations":[],"text":"`, text, `"}`)
	e.itemDone(messageItem(e.itemID, phase, text))
	e.open = nothing
}

func (e *Encoder) closeReasoning() {
	if e.open != reasoning {
		return
	}
	text := e.text.WellFormed()
	// Depending on the request, Codex shows either the deltas or this event.
	if len(text) > 0 {
		e.sendPart("response.reasoning_summary_text.done", `"text":"`, text, `"`)
	}
	e.sendPart("response.reasoning_summary_part.done", `"part":{"type":"summary_text","text":"`, text, `"}`)
	e.itemDone(reasoningItem(e.itemID, text, encodeState(e.origin, e.ending.state)))
	e.ending = thought{}
	e.open = nothing
}

func (e *Encoder) wholeItem(item rawjson.Value) {
	e.sendItem("response.output_item.added", item)
	e.itemDone(item)
}

func (e *Encoder) itemDone(item rawjson.Value) {
	e.sendItem("response.output_item.done", item)
	e.output = append(e.output, ParseItem(item))
}

func (e *Encoder) announce() {
	if e.phase == silent {
		e.phase = announced
		e.sendResponse("response.created", "in_progress", "")
	}
}

func (e *Encoder) end(eventType, status, tail string) {
	if e.phase != ended {
		e.announce()
		e.phase = ended
		e.sendResponse(eventType, status, tail)
	}
}

func (e *Encoder) sendResponse(eventType, status, tail string) {
	e.begin(eventType)
	e.add(`"response":{"id":"`, e.id, `","object":"response","created_at":`, strconv.FormatInt(e.created, 10),
		`,"model":`, string(rawjson.String(e.model)), `,"status":"`, status, `","output":[`)
	if e.phase == ended {
		for i, item := range e.output {
			if i > 0 {
				e.add(",")
			}
			e.event = append(e.event, item.Raw...)
		}
	}
	e.add("]", tail, "}")
	e.send(eventType)
}

func (e *Encoder) sendItem(eventType string, item rawjson.Value) {
	e.announce()
	e.phase = answering
	e.begin(eventType)
	e.add(`"output_index":`, strconv.Itoa(len(e.output)), `,"item":`)
	e.event = append(e.event, item...)
	e.send(eventType)
}

func (e *Encoder) sendPart(eventType, before string, text rawjson.Text, after string) {
	e.begin(eventType)
	e.add(e.partAddress, before)
	e.event = append(append(slices.Grow(e.event, len(text)+8), text...), after...)
	e.send(eventType)
}

// nameItem gives the open item its id.
func (e *Encoder) nameItem(idPrefix, indexName string) {
	e.itemID = llm.NewID(idPrefix)
	e.partAddress = `"item_id":"` + e.itemID + `","output_index":` + strconv.Itoa(len(e.output)) + `,"` + indexName + `":0,`
}

func (e *Encoder) begin(eventType string) {
	e.event = e.event[:0]
	e.add(`{"type":"`, eventType, `","sequence_number":`)
	e.event = append(strconv.AppendInt(e.event, int64(e.sequence), 10), ',')
	e.sequence++
}

func (e *Encoder) add(pieces ...string) {
	for _, p := range pieces {
		e.event = append(e.event, p...)
	}
}

func (e *Encoder) send(eventType string) {
	e.event = append(e.event, '}')
	e.stream.Send(eventType, e.event)
}
