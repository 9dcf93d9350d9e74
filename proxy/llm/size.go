package llm

import (
	"slices"

	"opencodex/proxy/rawjson"
)

const (
	// BytesPerToken is roughly true of English and of code.
	BytesPerToken = 4
	imageTokens   = 1500
	// A result is cut to this before any of the history is given up.
	shrunkResultBytes = 1000
	// A shorter message, such as the request for a summary, is never cut.
	longMessageBytes = 8000
	leftOut          = `\n[The rest was left out: it did not fit.]`
)

// EstimateTokens guesses the prompt's size, for a provider that reports none.
// Codex compacts on it, so zero would let the thread overflow.
func (p *Prompt) EstimateTokens() int {
	size := 0
	for _, text := range p.System {
		size += len(text)
	}
	for _, tool := range p.Tools {
		size += len(tool.Description) + len(tool.Schema)
	}
	for _, turn := range p.Turns {
		size += textBytes(turn.Blocks)
	}
	return size / BytesPerToken
}

func textBytes(blocks []Block) (size int) {
	for i := range blocks {
		if blocks[i].Kind == Image {
			size += imageTokens * BytesPerToken
		} else {
			size += len(blocks[i].Text) + textBytes(blocks[i].Content)
		}
	}
	return size
}

// Shrunk returns a smaller request, for a summary of a history that does not
// fit, or nil if there is none. It halves a message that outweighs all the others. Otherwise it gives up
// the older half of the long tool results, and when none is left, the older half of the conversation.
func (r *Request) Shrunk() *Request {
	smaller := *r
	smaller.History = slices.Clone(r.History)
	longest := longestMessage(smaller.History)
	if longest != nil && 2*len(longest.Text) > textBytes(r.History) {
		halve(longest)
		return &smaller
	}
	var long []*Block
	for i := range smaller.History {
		if b := &smaller.History[i]; b.Kind == Result && textBytes(b.Content) > 2*shrunkResultBytes {
			long = append(long, b)
		}
	}
	if len(long) > 0 {
		excess := textBytes(r.History) / 2
		for _, b := range long {
			if excess <= 0 {
				break
			}
			excess -= textBytes(b.Content)
			b.Content = []Block{{Text: headOf(b.Content)}}
		}
		return &smaller
	}
	start := slices.IndexFunc(r.History, func(b Block) bool { return b.Role == Assistant })
	if start < 0 || len(r.History)-start < 4 {
		if longest == nil {
			return nil
		}
		halve(longest)
		return &smaller
	}
	note := Say(Assistant, "[Older steps were left out here: they did not fit.]")
	smaller.History = slices.Replace(smaller.History, start, (start+len(r.History))/2, note)
	return &smaller
}

// longestMessage returns the longest text of the user's or the model's, or nil if none is long.
func longestMessage(history []Block) (longest *Block) {
	size := longMessageBytes
	for i := range history {
		if b := &history[i]; b.Kind == Text && b.Role != System && len(b.Text) > size {
			longest = b
			size = len(b.Text)
		}
	}
	return longest
}

func halve(message *Block) {
	message.Text = slices.Concat(message.Text.Head(len(message.Text)/2), rawjson.Text(leftOut))
}

func headOf(content []Block) rawjson.Text {
	var head rawjson.Text
	if content[0].Kind == Text {
		head = content[0].Text.Head(shrunkResultBytes)
	}
	return slices.Concat(head, rawjson.Text(leftOut))
}
