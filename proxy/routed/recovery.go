package routed

import (
	"cmp"
	"crypto/sha256"
	"net/http"
	"slices"
	"time"

	"opencodex/proxy/llm"
	"opencodex/proxy/provider"
	"opencodex/proxy/record"
	"opencodex/proxy/responses"
	"opencodex/proxy/upstream"
)

const (
	// maxChanges bounds the changed requests that follow a refusal. Only a summary's shrinking comes on top.
	maxChanges = 11
	maxShrinks = 6
	// A history shorter than this is never the reason for a refusal.
	minSuspectTokens = 2000
	// Images of this size together may be what breaks a limit in bytes.
	heavyImageBytes = 1 << 20
)

// recovery is the state of the search for a form that the provider takes.
type recovery struct {
	// first is the provider's first refusal.
	first *llm.Error
	// refused has the digests of the bodies that were refused, so that none is sent twice.
	refused []digest
	changes int
	// guesses are those that are left. They are chosen at the first need.
	guesses  []guess
	guessing bool
	// takeBack is the form to return to if the latest guess does not help.
	takeBack *form
	// named are the remedies that the provider's words led to, and guessed those of the latest guess.
	named, guessed []*provider.Remedy
	// sure is the latest change, if the provider's words led to it.
	sure *provider.Remedy
	// doubted is a lesson that this request goes without, to see whether it is needed.
	doubted *provider.Remedy
	// tooLarge means that the size is known to be the trouble.
	tooLarge bool
}

type digest [sha256.Size]byte

// digestOf identifies the body that a form gives. It is zero if there is none.
func (s *Sender) digestOf(f form) digest {
	_, request, err := s.write(f)
	if err != nil {
		return digest{}
	}
	return sha256.Sum256(request.Body.Bytes())
}

// recall starts the request with what its model is known to need, but for one lesson that is due for a test.
func (s *Sender) recall() {
	plain := s.form
	lessons, doubted := s.shared.Lessons.recall(plain.target, time.Now())
	s.form = plain.with(lessons...)
	if doubted == nil {
		return
	}
	without := plain.with(slices.DeleteFunc(lessons, func(r *provider.Remedy) bool { return r == doubted })...)
	if s.digestOf(without) != s.digestOf(s.form) {
		s.form = without
		s.doubted = doubted
	}
}

// learn remembers what led to an answer. Of the guesses only the last is kept: the earlier
// ones may have been needless, and if they were not, the next request finds that out.
func (s *Sender) learn() {
	if s.doubted != nil {
		s.shared.Lessons.drop(s.form.target, s.doubted)
	}
	if s.tooLarge || s.blamesOneImage() {
		s.guessed = nil
	}
	if s.changes > 0 {
		s.shared.Lessons.keep(s.form.target, slices.Concat(s.named, s.guessed), s.sure, time.Now())
	}
}

// blamesOneImage reports whether the guess that helped took the images from a model that is known to see.
func (s *Sender) blamesOneImage() bool {
	blinds := func(r *provider.Remedy) bool { return slices.Contains(noImages.remedies, r.ID) }
	return slices.ContainsFunc(s.guessed, blinds) && s.shared.Lessons.answeredBy(s.form.target).image
}

// Adapt changes the request in answer to a refusal, and reports whether it could.
func (s *Sender) Adapt(err error) bool {
	refusal := llm.AsError(err)
	if refusal.Fault == llm.Unavailable && refusal.Status != http.StatusInternalServerError {
		return false // only a 500 is ever a refusal in disguise
	}
	if s.form.asTurn {
		s.form.asTurn = false
		return true
	}
	sent := s.digestOf(s.form)
	if sent == (digest{}) {
		return false // the refusal was our own
	}
	s.refused = append(s.refused, sent)
	if refusal.Fault == llm.Rejected {
		s.first = cmp.Or(s.first, refusal)
	}
	s.form.excerpt = false // if it was one, the size is not the only trouble
	if s.changes < maxChanges && !s.tooLarge && s.reduce(refusal) {
		s.changes++
		return true
	}
	if refusal.Fault == llm.Overflow {
		return s.shrink()
	}
	return refusal.Fault == llm.Rejected && s.suspectSize(0)
}

// reduce takes the next remedy that might help: the one left off, one that the words name, or a guess.
func (s *Sender) reduce(refusal *llm.Error) bool {
	rejected := refusal.Fault == llm.Rejected
	var remedies []*provider.Remedy
	if s.doubted != nil {
		remedies = append(remedies, s.doubted)
		s.doubted = nil
	}
	for _, remedy := range append(remedies, s.form.target.Remedies(refusal)...) {
		if !slices.Contains(s.form.remedies, remedy) && s.try(s.form.with(remedy)) {
			s.noteNamed(remedy, refusal)
			return true
		}
	}
	tooManyBytes := refusal.Status == http.StatusRequestEntityTooLarge
	if !rejected && !tooManyBytes {
		return false
	}
	// Near the window a guess might pass only by making the request a little smaller.
	if window := s.form.target.Traits.ContextWindow; rejected && window > 0 && !s.guessing && s.suspectSize(window) {
		return true
	}
	if !s.guessing {
		s.guessing = true
		s.guesses = s.chooseGuesses(tooManyBytes)
	}
	return s.nextGuess()
}

func (s *Sender) noteNamed(remedy *provider.Remedy, refusal *llm.Error) {
	// A full window is one thread's trouble, while a limit in bytes is the provider's.
	if refusal.Fault != llm.Overflow || refusal.Status == http.StatusRequestEntityTooLarge {
		s.named = append(s.named, remedy)
	}
	s.sure = nil
	if refusal.Fault == llm.Rejected {
		s.sure = remedy
	}
	if s.takeBack != nil {
		s.takeBack = new(s.takeBack.with(remedy))
	}
}

func (s *Sender) chooseGuesses(tooManyBytes bool) []guess {
	var first []guess
	if s.neutral().ImageBytes() > heavyImageBytes {
		first = []guess{smallerImages}
	}
	switch {
	case tooManyBytes && first == nil:
		return nil
	case tooManyBytes:
		return append(first, latestImage)
	}
	prompt, _, _ := s.write(s.form) // it has just been written
	return append(first, guessesFor(prompt, s.shared.Lessons.answeredBy(s.form.target))...)
}

// nextGuess takes the first of the remaining guesses that gives a new request.
func (s *Sender) nextGuess() bool {
	if s.takeBack != nil {
		s.form = *s.takeBack
		s.takeBack = nil
	}
	for len(s.guesses) > 0 {
		next := s.guesses[0]
		s.guesses = s.guesses[1:]
		before := s.form
		remedies := s.effective(next)
		if len(remedies) == 0 || !s.try(before.with(remedies...)) {
			continue
		}
		s.guessed = remedies
		s.sure = nil
		if next.adds {
			s.takeBack = &before
		}
		return true
	}
	return false
}

// effective returns the remedies of a guess that each change the request.
func (s *Sender) effective(g guess) (remedies []*provider.Remedy) {
	current := s.digestOf(s.form)
	for _, id := range g.remedies {
		remedy := provider.FindRemedy(id)
		if !remedy.Suits(s.form.target) {
			continue
		}
		if changed := s.digestOf(s.form.with(remedies...).with(remedy)); changed != current && changed != (digest{}) {
			current = changed
			remedies = append(remedies, remedy)
		}
	}
	return remedies
}

// try takes a form, if it gives a request that has not been refused.
func (s *Sender) try(f form) bool {
	body := s.digestOf(f)
	if body == (digest{}) || slices.Contains(s.refused, body) {
		return false
	}
	s.form = f
	return true
}

// shrink makes a summary possible when the history is already too long.
func (s *Sender) shrink() bool {
	if s.Purpose != responses.Compaction || s.form.shrinks == maxShrinks {
		return false
	}
	shorter := s.form
	shorter.shrinks++
	return s.try(shorter)
}

// suspectSize asks with an excerpt, if the request is long and near or past both
// a number of tokens and the largest request that has worked.
func (s *Sender) suspectSize(threshold int) bool {
	excerpt := s.form
	excerpt.excerpt = true
	whole, _, _ := s.write(s.form) // it has just been written
	short, _, err := s.write(excerpt)
	if err != nil {
		return false
	}
	tokens := whole.EstimateTokens()
	largest := s.shared.Lessons.answeredBy(s.form.target).tokens
	if tokens-short.EstimateTokens() < minSuspectTokens || tokens < max(threshold, largest)*9/10 {
		return false
	}
	return s.try(excerpt)
}

// judgeExcerpt reads the answer to an excerpt until the model writes, because a refusal
// can come inside a stream too. The caller sees none of it.
func (s *Sender) judgeExcerpt(response *upstream.Response, spent record.Spent, inputEstimate int) (record.Spent, error) {
	stream := translation{from: response, decoder: s.adapter.Codec.Decoder(s.form.target.Traits)}
	for taken := false; !taken; {
		events, err := stream.next(nil)
		if err != nil && !slices.Contains([]llm.Fault{llm.Empty, llm.OutputLimit}, llm.AsError(err).Fault) {
			return spent, err
		}
		taken = len(events) > 0 || err != nil
	}
	s.form.excerpt = false
	s.tooLarge = true
	spent.Usage = llm.Usage{Input: inputEstimate, Output: 1}
	spent.Estimated = true
	return spent, s.overflow()
}

// overflow returns the first refusal as what it has turned out to be.
func (s *Sender) overflow() *llm.Error {
	overflow := *s.first
	overflow.Fault = llm.Overflow
	return &overflow
}

// Cause returns the failure to report when nothing has helped. A refusal of a
// request that we changed says less than the refusal of the user's own.
func (s *Sender) Cause(last error) error {
	if s.first == nil || llm.AsError(last).Fault != llm.Rejected {
		return last
	}
	if !s.isUnheardOf() {
		return s.first
	}
	missing := *s.first
	missing.Fault = llm.NotFound
	return &missing
}

// isUnheardOf reports whether the provider's list lacks the model, and the model has never answered.
// Many providers refuse an unknown name with a 400, in words of their own.
func (s *Sender) isUnheardOf() bool {
	target := s.form.target
	unlisted := target.Provider.Discovered() > 0 && !slices.Contains(target.Provider.Known(), s.Destination.ID)
	return unlisted && s.first.Status != 0 && s.shared.Lessons.answeredBy(target).tokens == 0
}
