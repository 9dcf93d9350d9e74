package quota

import (
	"cmp"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"opencodex/proxy/rawjson"
)

// EventType is the type of the event in which a WebSocket gets what HTTP has in headers.
const EventType = "codex.rate_limits"

const (
	openAI       = "openai"
	maxNameBytes = 64
	// maxSeconds is in the year 5138. Later times would overflow as milliseconds.
	maxSeconds = 1e11
)

// slots say nothing of a window's length: the primary is five hours on one plan and a week on another.
var slots = []string{"primary", "secondary", "tertiary"}

// Report is what one answer says.
type Report struct {
	Windows []Window
	// Credits is nil unless the answer states a balance.
	Credits *float64
}

// FromHeader reads the headers of an answer, or of a handshake.
func FromHeader(header http.Header) (report Report) {
	for name := range header {
		prefix, isWindow := strings.CutSuffix(name, "-Used-Percent")
		slotStart := strings.LastIndexByte(prefix, '-')
		if !isWindow || slotStart < len("X-") || !slices.Contains(slots, strings.ToLower(prefix[slotStart+1:])) {
			continue
		}
		limit := prefix[len("X-"):slotStart]
		report.add(limit, header.Get(name), header.Get(prefix+"-Window-Minutes"), header.Get(prefix+"-Reset-At"))
	}
	report.setCredits(header.Get("X-Codex-Credits-Balance"), header.Get("X-Codex-Credits-Unlimited"))
	return report
}

// FromEvent reads an event of the type EventType. Any of its parts may be missing.
func FromEvent(data []byte) (report Report) {
	event := rawjson.Value(data).Object()
	limit := cmp.Or(event.Get("metered_limit_name").Text().String(), event.Get("limit_name").Text().String())
	for _, slot := range slots {
		window := event.Get("rate_limits").Object().Get(slot).Object()
		report.add(limit, string(window.Get("used_percent")), string(window.Get("window_minutes")), string(window.Get("reset_at")))
	}
	credits := event.Get("credits").Object()
	report.setCredits(string(credits.Get("balance")), string(credits.Get("unlimited")))
	return report
}

// FromError reads a WebSocket's error frame, which has the headers of the refusal that it stands for.
func FromError(data []byte) Report {
	header := http.Header{}
	for _, member := range rawjson.Value(data).Object().Get("headers").Object() {
		header.Set(member.Name, strings.Trim(string(member.Value), `"`))
	}
	return FromHeader(header)
}

func (r *Report) add(limit, usedPercent, minutes, resetAt string) {
	used, stated := Number(usedPercent)
	length, _ := Number(minutes) // 0 is unknown
	reset, _ := Number(resetAt)  // likewise
	absent := used == 0 && length == 0 && reset == 0
	if !stated || absent || len(limit) > maxNameBytes || min(used, length, reset) < 0 || max(length, reset) > maxSeconds {
		return
	}
	limit = strings.ReplaceAll(strings.ToLower(limit), "-", "_")
	if limit == "codex" {
		limit = ""
	}
	window := Window{Provider: openAI, Limit: limit, UsedPercent: min(used, 100), Minutes: int(length), ResetsAt: int64(reset) * 1000}
	r.Windows = append(r.Windows, window)
}

func (r *Report) setCredits(balance, unlimited string) {
	if amount, stated := Number(balance); stated && !strings.EqualFold(unlimited, "true") {
		r.Credits = &amount
	}
}

// Number reads a finite number, in quotes or not. Vendors write them both ways.
func Number(text string) (float64, bool) {
	n, err := strconv.ParseFloat(strings.Trim(text, `" `), 64)
	if err != nil || math.IsNaN(n) || math.IsInf(n, 0) {
		return 0, false
	}
	return n, true
}
