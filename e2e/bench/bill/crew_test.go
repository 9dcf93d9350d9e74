package bill_test

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"opencodex/internal/fake"
)

const (
	allDone  = "All the workers are done."
	noteText = "remember the milk"
)

var (
	taskPattern = regexp.MustCompile(`You are worker (\d+)\.`)
	agentID     = regexp.MustCompile(`"agent_id":"([^"]+)"`)
)

func task(worker int) string {
	return fmt.Sprintf("You are worker %d. Read your files in order, and report.", worker)
}
func report(worker int) string         { return fmt.Sprintf("Worker %d has read everything.", worker) }
func fileName(worker, step int) string { return fmt.Sprintf("%d-%d.txt", worker, step) }
func endOfFile(step int) string        { return fmt.Sprintf("[end of file %d]", step) }

// crew plays every model of a job. It acts only on what each request shows, so a job
// whose history is damaged on the way does not finish.
type crew struct {
	job
	// model is the workers'.
	model     string
	summaries atomic.Int64
}

// lead spawns the workers, and waits for each one's report.
func (c *crew) lead(r *fake.Request) fake.Reply {
	results := r.Of(fake.ToolResult)
	if next := len(results); next < c.workers {
		args := fmt.Sprintf(`"message":%q,"model":%q`, task(next), c.model)
		if c.surface == "v2" {
			args += fmt.Sprintf(`,"fork_turns":"none","task_name":"worker_%d"`, next)
		}
		return c.agentCall(r, "spawn_agent", args)
	}
	for worker := range c.workers {
		id := agentID.FindStringSubmatch(results[worker].Text)
		switch {
		case r.Has(report(worker)):
		case len(results) > 3*c.workers:
			return fake.Reply{Text: "a worker did not report:\n" + r.Outline()}
		case id != nil:
			return c.agentCall(r, "wait_agent", fmt.Sprintf(`"timeout_ms":30000,"targets":[%q]`, id[1]))
		default:
			return c.agentCall(r, "wait_agent", `"timeout_ms":30000`)
		}
	}
	return fake.Reply{Text: allDone}
}

func (c *crew) agentCall(r *fake.Request, tool, args string) fake.Reply {
	call := fake.Call{Tool: tool, Args: "{" + args + "}"}
	if r.Protocol == fake.Native {
		call.Namespace = "multi_agent_v1" // a native model has these deferred
	} else if !r.Offers(tool) {
		return fake.Reply{Text: tool + " is not in view"}
	}
	return fake.Reply{Calls: []fake.Call{call}}
}

// work takes a worker's next step.
func (c *crew) work(r *fake.Request) fake.Reply {
	worker := -1
	for _, item := range r.Of(fake.Text) {
		if match := taskPattern.FindStringSubmatch(item.Text); match != nil {
			worker, _ = strconv.Atoi(match[1])
		}
	}
	done := c.steps
	for done > 0 && !r.Has(endOfFile(done-1)) {
		done--
	}
	switch {
	case worker < 0, len(r.Of(fake.ToolCall)) > c.steps+2:
		return fake.Reply{Text: "I am lost:\n" + r.Outline()}
	case r.Has("Reply with the summary alone."):
		c.summaries.Add(1)
		return fake.Reply{Text: task(worker) + " I have read up to " + endOfFile(done-1)}
	case worker < c.mcpUsers && done >= c.steps/2 && !r.Has(noteText):
		return lookUpNote(r)
	case done < c.steps:
		return call("exec_command", fmt.Sprintf(`{"cmd":"cat %s"}`, fileName(worker, done)))
	}
	return fake.Reply{Text: report(worker)}
}

func lookUpNote(r *fake.Request) fake.Reply {
	i := slices.IndexFunc(r.Tools, func(tool fake.Tool) bool { return strings.Contains(tool.Name, "shared_notebook") })
	if i < 0 {
		return call("tool_search", `{"query":"look up a note"}`)
	}
	return call(r.Tools[i].Name, `{"note-id":"n1"}`)
}

func call(tool, args string) fake.Reply {
	return fake.Reply{Calls: []fake.Call{{Tool: tool, Args: args}}}
}
