package fake

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// PlanWindow is one window of a ChatGPT plan.
type PlanWindow struct {
	UsedPercent float64
	Minutes     int
	ResetsAt    time.Time
}

// planSlots name the windows by their place, which says nothing of their length.
var planSlots = []string{"primary", "secondary"}

// SetPlan has the native fake report one or two windows with every answer to come, refusals included.
func (s *Server) SetPlan(windows ...PlanWindow) { s.plan.Store(&windows) }

func (s *Server) planWindows() []PlanWindow {
	if windows := s.plan.Load(); windows != nil {
		return *windows
	}
	return nil
}

func (s *Server) addPlanHeaders(header http.Header) {
	for i, window := range s.planWindows() {
		prefix := "x-codex-" + planSlots[i]
		header.Set(prefix+"-used-percent", fmt.Sprint(window.UsedPercent))
		header.Set(prefix+"-window-minutes", strconv.Itoa(window.Minutes))
		header.Set(prefix+"-reset-at", strconv.FormatInt(window.ResetsAt.Unix(), 10))
	}
}

// sendPlan sends the event that stands for those headers on a WebSocket.
func (s *socket) sendPlan() {
	var slots []string
	for i, window := range s.planWindows() {
		const slot = `%q:{"used_percent":%v,"window_minutes":%d,"reset_at":%d}`
		slots = append(slots, fmt.Sprintf(slot, planSlots[i], window.UsedPercent, window.Minutes, window.ResetsAt.Unix()))
	}
	if len(slots) > 0 {
		limits := `{"type":"codex.rate_limits","plan_type":"plus","rate_limits":{` + strings.Join(slots, ",") + `}}`
		_ = s.send(event{data: []byte(limits)}) // the answer meets the same failure
	}
}
