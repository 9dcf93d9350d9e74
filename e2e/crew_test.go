package e2e_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"opencodex/e2e/rig"
	"opencodex/internal/fake"
)

// errand is one spawn: the child's name, and the members that its call has besides the task.
type errand struct {
	name, args string
	fork       bool
}

// isSpawnedBy also goes by the task's name, as OpenAI encrypts the task itself.
func (e errand) isSpawnedBy(call fake.Item) bool {
	return regexp.MustCompile(`(TASK-|task_name\W+)` + e.name + `\b`).MatchString(call.Text)
}

// crew plays the agents of a tree in which each is spawned in its own way, and notes what each ran on.
// An agent starts its errands one at a time, so no limit on threads is met.
type crew struct {
	surface string
	errands map[string][]errand

	mu    sync.Mutex
	ranOn map[string][]string
}

var (
	taskMarker = regexp.MustCompile(`TASK-(\w+)`)
	spawnedID  = regexp.MustCompile(`agent_id\W+([0-9a-f-]{36})`)
)

// crewWorld has a native fake that encrypts, and four providers.
type crewWorld struct {
	*rig.World
	lead, local, claude, gemini rig.Provider
}

func newCrewWorld(t *testing.T, version rig.Version) crewWorld {
	t.Helper()
	w := rig.New(t, rig.Options{Codex: version, Native: fake.Config{EncryptTasks: true}})
	return crewWorld{
		World:  w,
		lead:   w.AddProvider("responses", fake.Config{Protocol: fake.Responses}),
		local:  w.AddProvider("chat", fake.Config{Protocol: fake.Chat, Models: []fake.Model{{ID: "coder"}, {ID: "flat"}}}),
		claude: w.AddProvider("anthropic", fake.Config{Protocol: fake.Anthropic}),
		gemini: w.AddProvider("google", fake.Config{Protocol: fake.Gemini}),
	}
}

// cast has every fake play a new crew, whose root is prompted with TASK-lead.
func (w crewWorld) cast(surface string, errands map[string][]errand) *crew {
	c := &crew{surface: surface, errands: errands, ranOn: map[string][]string{}}
	w.Native.SetScript(c.script(""))
	for _, p := range []rig.Provider{w.lead, w.local, w.claude, w.gemini} {
		p.SetScript(c.script(p.Name + "/"))
	}
	return c
}

func (c *crew) script(prefix string) fake.Script {
	return func(r *fake.Request) fake.Reply {
		me := ""
		sinceTask := *r
		for i, item := range r.Items {
			if tasks := taskMarker.FindAllStringSubmatch(item.Text, -1); tasks != nil && item.Kind == fake.Text {
				me = tasks[len(tasks)-1][1] // a fork's task may share a message with its parent's
				sinceTask.Items = r.Items[i:]
			}
		}
		c.note(me, strings.TrimSpace(prefix+r.Model+" "+strings.ToLower(r.Effort)))
		return c.act(me, &sinceTask)
	}
}

func (c *crew) note(name, ranOn string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !slices.Contains(c.ranOn[name], ranOn) {
		c.ranOn[name] = append(c.ranOn[name], ranOn)
	}
}

// of returns each model and effort that got a request of the agent's.
func (c *crew) of(name string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return strings.Join(c.ranOn[name], ", ")
}

func (c *crew) want(t *testing.T, ranOn map[string]string) {
	t.Helper()
	for name, want := range ranOn {
		if got := c.of(name); got != want {
			t.Errorf("%s ran on %q, want %q", name, got, want)
		}
	}
}

func (c *crew) act(me string, r *fake.Request) fake.Reply {
	results := r.Of(fake.ToolResult)
	for _, next := range c.errands[me] {
		spawned := slices.IndexFunc(r.Of(fake.ToolCall), next.isSpawnedBy)
		switch {
		case spawned < 0:
			return c.call(r, "spawn_agent", c.spawnArgs(next))
		case r.Has("DONE-" + next.name + "."):
			continue
		case childFailure(r) != "":
			return fake.Reply{Text: "the child failed: " + childFailure(r)}
		case len(results) > spawned+3:
			return fake.Reply{Text: "no answer came: " + results[len(results)-1].Text}
		}
		if id := spawnedID.FindStringSubmatch(results[spawned].Text); id != nil {
			return c.call(r, "wait_agent", `{"timeout_ms":30000,"targets":[`+quoted(id[1])+`]}`)
		}
		if !strings.Contains(results[spawned].Text, "/root/") {
			return fake.Reply{Text: "the spawn failed: " + results[spawned].Text}
		}
		return c.call(r, "wait_agent", `{"timeout_ms":30000}`)
	}
	return fake.Reply{Text: "DONE-" + me + "."}
}

func (c *crew) spawnArgs(e errand) string {
	args := `"message":` + quoted("TASK-"+e.name)
	switch {
	case c.surface == "v1":
		args += fmt.Sprintf(`,"fork_context":%t`, e.fork)
	case e.fork:
		args += `,"fork_turns":"all","task_name":` + quoted(e.name)
	default:
		args += `,"fork_turns":"none","task_name":` + quoted(e.name)
	}
	return "{" + strings.TrimSuffix(args+","+e.args, ",") + "}"
}

// call goes through code where a v2 model is offered no other way.
func (c *crew) call(r *fake.Request, tool, args string) fake.Reply {
	if c.surface == "v2" && !r.Offers(tool) && r.Offers("exec") {
		return calls(fake.Call{Tool: "exec", Input: fmt.Sprintf("text(await tools.collaboration__%s(%s))", tool, args)})
	}
	return calls(delegation{surface: c.surface}.call(r, tool, args))
}
