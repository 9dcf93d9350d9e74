package front

import (
	"context"
	"net/http"

	"opencodex/proxy/responses"
)

// ServeErrand has handle answer a request of our own, and returns what that came to.
// Listen, which may be nil, is given the data of each event that the model's service sends.
func (s *Server) ServeErrand(ctx context.Context, header http.Header, body []byte, listen func([]byte), handle Handler) (Result, error) {
	request, err := responses.Parse(body)
	if err != nil {
		return Result{}, err
	}
	owner := s.bodies.newBody()
	defer owner.release()
	owner.Frame = request
	owner.Request = request
	owner.Input = request.Input
	answer := newAnswer(nobody{}, request, s.KeepAlive)
	answer.listen = listen
	defer answer.stop()
	handle(ctx, &Call{Header: header, Streams: true, Body: owner, Answer: answer})
	return answer.Result(), nil
}

// Overhear passes an upstream's event, as it came, to whoever listens to this answer.
func (a *Answer) Overhear(data []byte) {
	if a.listen != nil {
		a.listen(data)
	}
}

// nobody is the connection of an errand, whose answer is read only once it is whole.
type nobody struct{}

func (nobody) Send(string, []byte) {}
func (nobody) relay(Event)         {}
func (nobody) adopt(http.Header)   {}
func (nobody) reply(int, []byte)   {}
func (nobody) flush()              {}
func (nobody) streaming() bool     { return false }
