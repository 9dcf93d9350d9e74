package proxy

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"opencodex/internal/fake"
	"opencodex/proxy/provider"
)

// newChain returns a bench whose provider lists big and small, with a chain for children.
func newChain(t *testing.T, chain ...string) bench {
	models := []fake.Model{{ID: "big", Window: 100_000}, {ID: "small", Window: 100_000}, {ID: "smal", Window: 100_000}}
	return newBench(t, fake.Config{Protocol: fake.Chat, Models: models}, func(s *Snapshot) {
		p := s.Providers[0]
		s.Providers[0] = provider.New(p.Name, p.Config, []provider.Model{{ID: "big"}, {ID: "small"}}, p.Key)
		s.Fallback = chain
		s.FallbackCooldown = time.Minute
	})
}

// replying has each model give its reply, and the others a good answer.
func (b bench) replying(replies map[string]fake.Reply) {
	b.upstream.SetScript(func(r *fake.Request) fake.Reply {
		if reply, scripted := replies[r.Model]; scripted {
			return reply
		}
		return fake.Reply{Text: "ok"}
	})
}

var (
	outage     = fake.Reply{Status: http.StatusServiceUnavailable}
	outOfMoney = fake.Reply{Status: http.StatusPaymentRequired}
	badRequest = fake.Reply{Status: http.StatusBadRequest, Message: "ไม่พบ"}
)

func TestAChainPassesAMissingModelInAnyWords(t *testing.T) {
	for _, missing := range []fake.Reply{{Status: http.StatusNotFound}, badRequest, {Status: http.StatusUnprocessableEntity}} {
		b := newChain(t, "p/smal", "gone/model", "p/small")
		b.replying(map[string]fake.Reply{"big": outOfMoney, "smal": missing})
		if r := b.askAsChild("p/big"); r.Status != http.StatusOK || r.Last().Model != "p/small" {
			t.Errorf("past a %d: %+v", missing.Status, r.Attempts)
		}
		if r := b.askAsChild("p/big"); len(r.Attempts) != 1 {
			t.Errorf("the next child, past a %d: %+v", missing.Status, r.Attempts)
		}
	}
}

func TestABadRequestMovesNoChain(t *testing.T) {
	for _, model := range []string{"big", "smal"} {
		b := newChain(t, "p/small")
		b.askAsChild("p/" + model) // an answer shows that a model exists, though it is not listed
		b.replying(map[string]fake.Reply{model: badRequest})
		if r := b.askAsChild("p/" + model); r.Status != http.StatusBadRequest || r.Last().Model != "p/"+model {
			t.Errorf("%s: %+v", model, r.Attempts)
		}
	}
}

func TestAMissingFallbackDoesNotHideTheRealFailure(t *testing.T) {
	b := newChain(t, "p/smal")
	b.replying(map[string]fake.Reply{"big": outOfMoney, "smal": {Status: http.StatusNotFound}})
	for _, child := range []string{"first", "second"} {
		if r := b.askAsChild("p/big"); r.Status != http.StatusPaymentRequired {
			t.Errorf("the %s child ended with %d: %+v", child, r.Status, r.Attempts)
		}
	}
}

func TestAModelThatRestsAfterABlipServesWhenTheOtherIsDown(t *testing.T) {
	b := newChain(t, "p/small")
	b.replying(map[string]fake.Reply{"big": outage})
	b.askAsChild("p/big")
	b.replying(map[string]fake.Reply{"small": outage})
	if r := b.askAsChild("p/big"); r.Status != http.StatusOK || r.Last().Model != "p/big" {
		t.Errorf("the attempts were %+v", r.Attempts)
	}
}

func TestInAWholeOutageEachModelIsAskedOnceMore(t *testing.T) {
	b := newChain(t, "p/small")
	b.replying(map[string]fake.Reply{"big": outage, "small": outage})
	b.askAsChild("p/big")
	var asked []string
	for _, request := range b.upstream.Requests() {
		asked = append(asked, request.Model)
	}
	if got := strings.Join(asked, " "); got != "big small small small small big" {
		t.Errorf("the attempts were %s", got)
	}
}
