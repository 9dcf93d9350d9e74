package fake

import (
	"crypto/sha256"
	"slices"
	"strings"
	"sync"
)

// Anthropic's published terms for its five-minute cache.
const (
	readPrice  = 0.1
	writePrice = 1.25
	// lookback is how many blocks a mark searches for an earlier write, its own included.
	lookback = 20
	// minCachedTokens is the shortest prefix that is stored.
	minCachedTokens = 1024
	bytesPerToken   = 4
)

// Bill counts input tokens by what they cost.
type Bill struct{ Fresh, Written, Read int }

// Tokens is how many there were.
func (b Bill) Tokens() int { return b.Fresh + b.Written + b.Read }

// AtFullPrice is how many uncached tokens would cost the same.
func (b Bill) AtFullPrice() float64 {
	return float64(b.Fresh) + writePrice*float64(b.Written) + readPrice*float64(b.Read)
}

func (b *Bill) add(other Bill) {
	b.Fresh += other.Fresh
	b.Written += other.Written
	b.Read += other.Read
}

// Ledger bills the requests of Anthropic fakes as the service documents it. Each key
// and model has a cache of its own, which never expires. The zero value is ready.
type Ledger struct {
	mu sync.Mutex // guards the rest
	// cached holds the prefixes that were written, and workCached those of the work alone.
	cached, workCached promptCache
	billed, work       Bill
}

// Billing returns the script with each request billed, and its reply reporting that usage.
func (l *Ledger) Billing(script Script) Script {
	return func(r *Request) Reply {
		bill := l.charge(r)
		reply := script(r)
		reply.Usage = Usage{Input: bill.Tokens(), Cached: bill.Read, Output: 20}
		return reply
	}
}

// Totals returns the bill so far, and that of the work alone: the same messages with no
// instructions, tools or tagged context, in one cache that is always marked at their end.
func (l *Ledger) Totals() (billed, work Bill) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.billed, l.work
}

func (l *Ledger) charge(r *Request) Bill {
	var m messagesRequest
	_ = decode(r.Body, &m, "") // the fake has accepted it
	blocks := m.billedBlocks()
	work := slices.DeleteFunc(slices.Clone(blocks), func(b billedBlock) bool { return !b.work })
	for i := range work {
		work[i].marked = i == len(work)-1
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	bill := l.cached.charge(r.Header.Get("X-Api-Key")+r.Header.Get("Authorization")+m.Model, blocks)
	l.billed.add(bill)
	l.work.add(l.workCached.charge("", work))
	return bill
}

// billedBlock is one tool, or one block of the system text or of a message.
type billedBlock struct {
	// identity is all that must be the same for a cache hit.
	identity string
	bytes    int
	marked   bool
	// work is false for tools, instructions and Codex's tagged context.
	work bool
}

// billedBlocks lists the prompt in the cache's order: tools, system text, messages.
func (m *messagesRequest) billedBlocks() []billedBlock {
	var blocks []billedBlock
	deferred := map[string]string{}
	for _, tool := range m.Tools {
		definition := tool.Type + tool.Name + tool.Description + string(tool.InputSchema)
		if tool.Deferred {
			deferred[tool.Name] = definition // it is read where a result refers to it
			continue
		}
		blocks = append(blocks, billedBlock{identity: definition, bytes: len(definition), marked: tool.CacheControl != nil})
	}
	if len(deferred) > 0 {
		// The service adds to its own prompt for them. The size of that is not published.
		blocks = append(blocks, billedBlock{identity: "some tools are deferred"})
	}
	for _, b := range blocksOf(m.System) {
		blocks = append(blocks, billedBlock{identity: b.Text, bytes: len(b.Text), marked: b.CacheControl != nil})
	}
	// A change in any of these loses the cache of the messages, and keeps that of the rest.
	settings := string(fill(`[%s,%s,%s]`, m.ToolChoice, m.Thinking, m.OutputConfig.Effort))
	blocks = append(blocks, billedBlock{identity: settings})
	for _, message := range m.Messages {
		for _, b := range blocksOf(message.Content) {
			content := b.billedText(deferred)
			blocks = append(blocks, billedBlock{
				identity: message.Role + b.Type + b.ID + b.ToolUseID + content,
				bytes:    len(content),
				marked:   b.CacheControl != nil,
				work:     !strings.HasPrefix(b.Text, "<"),
			})
		}
	}
	last := &blocks[len(blocks)-1]
	last.marked = last.marked || m.CacheControl != nil
	return blocks
}

func (b messageBlock) billedText(deferred map[string]string) string {
	text := b.Text + b.Thinking + b.Name + string(b.Input) + b.Source.Data + deferred[b.ToolName]
	for _, inner := range b.Content.list {
		text += inner.billedText(deferred)
	}
	return text + b.Content.text
}

// promptCache is a set of prefixes.
type promptCache map[[sha256.Size]byte]bool

// charge reads the longest stored prefix that a mark can reach, and writes up to the last mark.
func (c *promptCache) charge(owner string, blocks []billedBlock) Bill {
	if *c == nil {
		*c = promptCache{}
	}
	prefixes := make([][sha256.Size]byte, len(blocks))
	tokens := make([]int, len(blocks))
	prefix := sha256.Sum256([]byte(owner))
	size := 0
	for i, b := range blocks {
		prefix = sha256.Sum256(append(prefix[:], b.identity...))
		size += b.bytes
		prefixes[i] = prefix
		tokens[i] = size / bytesPerToken
	}

	read := 0
	stored := 0
	for mark, b := range blocks {
		if !b.marked || tokens[mark] < minCachedTokens {
			continue
		}
		for i := max(0, mark-lookback+1); i <= mark; i++ {
			if (*c)[prefixes[i]] {
				read = max(read, tokens[i])
			}
		}
		stored = tokens[mark]
	}
	for mark, b := range blocks {
		if b.marked && tokens[mark] >= minCachedTokens {
			(*c)[prefixes[mark]] = true
		}
	}
	return Bill{Fresh: size/bytesPerToken - stored, Written: stored - read, Read: read}
}
