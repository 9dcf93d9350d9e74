package llm

import "slices"

// pairing says which result answers which call. Its numbers are places in the history.
type pairing struct {
	links []link
	// latest has, for each call id, the first call of the latest step that used it.
	latest map[string]int32
}

// link is what is known of one block.
type link struct {
	// result answers a call, or is 0.
	result int32
	// answers marks a result that needs no place of its own: a matched one, or its duplicate.
	answers bool

	// The calls of one step that share an id form a queue, of which the first keeps the rest of these.
	next, step, lastCall, lastResult int32
	// waiting is the first call with no result, or none.
	waiting int32
}

const none = -1

// pair matches each result with the earliest unanswered call of its id in the latest step that used that id.
func pair(history []Block) pairing {
	p := pairing{links: make([]link, len(history)), latest: make(map[string]int32, len(history)/2)}
	step := int32(0)
	for i := range int32(len(history)) {
		if history[i].Role != Assistant {
			step++
		}
		switch history[i].Kind {
		case Call:
			p.addCall(history[i].CallID, i, step)
		case Result:
			p.addResult(history, i)
		default:
		}
	}
	return p
}

func (p pairing) addCall(id string, i, step int32) {
	p.links[i] = link{next: none, step: step, lastCall: i, waiting: i}
	first, seen := p.latest[id]
	if !seen || p.links[first].step != step {
		p.latest[id] = i
		return
	}
	queue := &p.links[first]
	p.links[queue.lastCall].next = i
	queue.lastCall = i
}

func (p pairing) addResult(history []Block, i int32) {
	first, called := p.latest[history[i].CallID]
	if !called {
		return
	}
	queue := &p.links[first]
	if queue.waiting == none {
		sameText := func(a, b Block) bool { return string(a.Text) == string(b.Text) }
		p.links[i].answers = slices.EqualFunc(history[queue.lastResult].Content, history[i].Content, sameText)
		return
	}
	call := &p.links[queue.waiting]
	call.result = i
	queue.waiting = call.next
	queue.lastResult = i
	p.links[i].answers = true
}
