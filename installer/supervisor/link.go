package supervisor

import (
	"bufio"
	"errors"
	"io"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

type event string

const (
	stopped  event = "stopped"
	upgraded event = "upgraded"
	refused  event = "refused"
	crashed  event = "crashed"
)

// ending is the one line that a service sends. After an upgrade the reader is
// the older program, so the format may only grow.
type ending struct {
	Event event  `json:"event"`
	Cause string `json:"cause,omitzero"`
}

func readEnding(r *bufio.Reader) (end ending, said bool) {
	line, err := r.ReadBytes('\n')
	return end, err == nil && json.Unmarshal(line, &end) == nil
}

// Link is the service's end of the pipes to its supervisor. Only its first report counts.
type Link struct {
	out  io.Writer
	once sync.Once
}

// ErrOrphaned is why a service ends whose supervisor has died.
var ErrOrphaned = errors.New("the supervisor has died")

func askToStop(lifeline io.WriteCloser) {
	_, _ = io.WriteString(lifeline, "stop\n") // the service may be gone
	_ = lifeline.Close()
}

// NewLink takes the service's standard input and output. It calls stop when the supervisor
// asks for that, or with ErrOrphaned when it dies, so that no service runs unwatched.
func NewLink(in io.Reader, out io.Writer, stop func(cause error)) *Link {
	go func() {
		said, _ := io.Copy(io.Discard, in) // any end of it means the same
		if said == 0 {
			stop(ErrOrphaned)
		} else {
			stop(nil)
		}
	}()
	return &Link{out: out}
}

// Stopped reports that the service is to stay stopped.
func (l *Link) Stopped() { l.send(ending{Event: stopped}) }

// Upgraded asks for the program, which may be a new one, to be started again at once.
func (l *Link) Upgraded() { l.send(ending{Event: upgraded}) }

// Refused reports why the service could not start.
func (l *Link) Refused(cause error) { l.send(ending{refused, cause.Error()}) }

// Crashed reports why the service cannot go on.
func (l *Link) Crashed(cause error) { l.send(ending{crashed, cause.Error()}) }

func (l *Link) send(end ending) {
	l.once.Do(func() {
		line, _ := json.Marshal(end, jsontext.AllowInvalidUTF8(true)) // two strings always encode
		_, _ = l.out.Write(append(line, '\n'))                        // the supervisor may be gone
	})
}
