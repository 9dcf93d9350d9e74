package provider

import (
	_ "embed"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"

	"opencodex/proxy/llm"
)

// Remedy is one change of a request that may avoid a provider's refusal.
type Remedy struct {
	// ID is a topic, a slash and a name. It is stored, so it must never change.
	ID string `json:"id"`
	// Does says what changes, for the user.
	Does string `json:"does"`
	// When holds phrases in lower case. A refusal with one of them gets the remedy first.
	When []string `json:"when"`
	// Once marks a fault of one history, which says nothing about the model.
	Once bool `json:"once"`
	// Then sets traits, and limits the remedy to a protocol or to some models.
	Then     Rule               `json:"then"`
	Simplify llm.Simplification `json:"simplify"`
}

var (
	//go:embed remedies.json
	remediesJSON []byte

	remedies = sync.OnceValue(func() (all []*Remedy) {
		if err := json.Unmarshal(remediesJSON, &all, json.RejectUnknownMembers(true)); err != nil {
			panic(err)
		}
		return all
	})
)

// FindRemedy returns the remedy with the id, or nil.
func FindRemedy(id string) *Remedy {
	if i := slices.IndexFunc(remedies(), func(r *Remedy) bool { return r.ID == id }); i >= 0 {
		return remedies()[i]
	}
	return nil
}

// Suits reports whether the remedy means anything for the target.
func (r *Remedy) Suits(t Target) bool { return r.Then.covers(t.Protocol, t.Model) }

// Remedies returns the remedies that a refusal's words point to, in order.
func (t Target) Remedies(refusal *llm.Error) (found []*Remedy) {
	message := strings.ToLower(refusal.Message)
	for _, r := range remedies() {
		if r.Suits(t) && containsAny(message, r.When...) {
			found = append(found, r)
		}
	}
	return found
}
