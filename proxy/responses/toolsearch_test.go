package responses

import (
	"fmt"
	"strings"
	"testing"

	"opencodex/proxy/rawjson"
)

// searchingThread is a thread whose tools are behind the search, played as Codex would.
type searchingThread struct {
	*testing.T
	description string
	input       []string
}

func (s *searchingThread) request() *Request {
	body := fmt.Sprintf(`{"model":"m","tools":[{"type":"tool_search","description":%s,"parameters":%s}],"input":[%s]}`,
		rawjson.String(s.description), `{"properties":{"query":{},"limit":{}}}`, strings.Join(s.input, ","))
	r, err := Parse([]byte(body))
	if err != nil {
		s.Fatal(err)
	}
	return r
}

func (s *searchingThread) announce(text string) {
	s.input = append(s.input, string(NewMessage("developer", rawjson.Escape("<tools>\n"+text+"\n</tools>")).Raw))
}

// answer runs the searches that are due, which must be as many as the results.
func (s *searchingThread) answer(results ...string) {
	s.Helper()
	due := s.request().DueSearches()
	if len(due) != len(results) {
		s.Fatalf("%d searches are due, want %d", len(due), len(results))
	}
	for i, call := range due {
		output := fmt.Sprintf(`{"type":"tool_search_output","call_id":%q,"tools":[%s]}`, call.ID, results[i])
		s.input = append(s.input, string(callItem(call)), output)
	}
}

func (s *searchingThread) wantInView(want string) {
	s.Helper()
	s.answer()
	r := s.request()
	neutral := r.ToNeutral(r.Input)
	var names []string
	for _, tool := range neutral.Tools[1:] {
		names = append(names, tool.Name)
	}
	if got := strings.Join(names, " "); got != want {
		s.Errorf("in view: %q, want %q", got, want)
	}
	for _, block := range neutral.History {
		if block.CallID != "" {
			s.Errorf("the model is shown our search %s", block.CallID)
		}
	}
}

func namespaceOf(name, tools string) string {
	var list []string
	for tool := range strings.FieldsSeq(tools) {
		list = append(list, fmt.Sprintf(`{"type":"function","name":%q}`, tool))
	}
	return fmt.Sprintf(`{"type":"namespace","name":%q,"tools":[%s]}`, name, strings.Join(list, ","))
}

func TestViewFollowsWhatCodexHides(t *testing.T) {
	s := &searchingThread{T: t}
	s.announce("Deferred tool namespaces:\n- goals: Goals.")
	s.wantInView("")

	s.announce("Added deferred tool namespaces:\n- mcp__notes\n- multi_agent_v1: Agents.")
	s.answer(namespaceOf("multi_agent_v1", "wait spawn")+","+namespaceOf("mcp__notes", "stray"), namespaceOf("mcp__notes", "get"))
	s.wantInView("get spawn wait")

	s.announce("Added deferred tool namespaces:\n- mcp__office")
	s.answer(namespaceOf("mcp__office", strings.Repeat("many ", maxToolsInView+1)))
	s.wantInView("spawn wait")

	s.announce("Removed deferred tool namespaces:\n- mcp__office\n- multi_agent_v1")
	s.wantInView("get")

	s.announce("No deferred tool namespaces remain.")
	s.wantInView("")
}

func TestSearchThatFindsNothingIsNotRepeated(t *testing.T) {
	s := &searchingThread{T: t, description: "Sources:\n- Multi-agent tools: Spawn.\n- notes\nSearch them."}
	s.answer("", "")
	s.wantInView("")
}

func TestAgentToolsAreFoundThoughTheListIsCut(t *testing.T) {
	s := &searchingThread{T: t}
	s.announce("Deferred tool namespaces:\n- apps\n... 18 additional namespaces omitted.")
	s.answer(namespaceOf("multi_agent_v1", "spawn"))
	s.wantInView("spawn")
}

func TestQuestionToolComesIntoViewWhenCodexNamesIt(t *testing.T) {
	s := &searchingThread{T: t}
	s.announce("Deferred tool namespaces:\n- goals\n- message_user")
	s.input = append(s.input, `{"role":"user","content":"What does request_user_input do?"}`)
	s.wantInView("")
	s.input = append(s.input, `{"role":"developer","content":"<collaboration_mode>Ask with request_user_input.</collaboration_mode>"}`)
	s.answer(namespaceOf("message_user", "request_user_input"))
	s.wantInView("request_user_input")
}
