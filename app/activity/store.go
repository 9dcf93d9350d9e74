// Package activity keeps the request log, the usage and cost totals and the agent trees,
// and enforces the limits and budgets. Trees live in memory, so they and their
// limits work whatever becomes of the database. Only metadata is stored.
package activity

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"time"

	"opencodex/app/api"
	"opencodex/app/setting"
	"opencodex/proxy/cost"
	"opencodex/proxy/record"
)

const (
	// Records are written after writeDelay, or once there are batchSize of them.
	writeDelay = time.Second
	batchSize  = 256
	// retryDelay replaces writeDelay while writes fail.
	retryDelay = 15 * time.Second
	// maxQueued records wait for the disk. Later ones are not logged.
	maxQueued = 4096
	// eventGap is the least time between two ActivityChanged events.
	eventGap = 300 * time.Millisecond
	// restoreWait bounds how long a limit waits for a tree's stored past.
	restoreWait = 2 * time.Second
)

// ErrBadQuery is wrapped by the errors that are the asker's to mend.
var ErrBadQuery = errors.New("bad query")

// Store is a record.Sink, and answers questions about what it was given. It is
// safe for concurrent use, and several processes may share its file.
type Store struct {
	notify func(api.Event)

	// diskMu guards disk. It is taken before mu, and never by a request.
	diskMu sync.Mutex
	disk   database

	// mu guards the rest, and is never held during I/O.
	mu      sync.Mutex
	forest  forest
	limits  limits
	today   dayAccount
	queue   []*record.Record
	problem error
	closed  bool
	// inFlight has the requests that have begun and not ended.
	inFlight map[*record.Record]api.OpenRequest
	// rateOf and findRoles are nil until they are set.
	rateOf    func(model string) cost.Rate
	findRoles RoleFinder
	// writeTimer is nil unless a write is due.
	writeTimer *time.Timer
	// eventTimer ends the gap after an event, or waits for a silent agent to expire.
	eventTimer *time.Timer
	inGap      bool
	// unannounced means that something changed during the gap.
	unannounced bool
}

// Open returns a store on the SQLite file at path, which is not touched until
// it is needed. notify, which may be nil, must not block.
func Open(path string, notify func(api.Event)) *Store {
	if notify == nil {
		notify = func(api.Event) {}
	}
	return &Store{
		notify:   notify,
		disk:     database{path: path, keep: defaultRetention()},
		forest:   newForest(),
		inFlight: map[*record.Record]api.OpenRequest{},
	}
}

// Begin notes that a request has started, or refuses the request of a child that is stopped
// or past a limit. It does not wait, except that for a tree's first child, or with limits on,
// the disk gets up to restoreWait to say what an earlier process knows of the tree.
func (s *Store) Begin(r *record.Record) error {
	s.mu.Lock()
	s.inFlight[r] = inFlightOf(r)
	a := s.forest.enter(r, time.Now())
	var err error
	if a != nil {
		err = s.admit(a, r)
	}
	events := s.changed()
	if refused, limited := errors.AsType[*refusal](err); limited && refused.first {
		events = append(events, api.Event{
			Type: api.LimitReached, RunningAgents: s.forest.running(time.Now()), ThreadID: refused.root, Message: refused.Error(),
		})
	}
	s.mu.Unlock()
	s.send(events)
	return err
}

// admit needs mu, and releases it while it waits for the disk.
func (s *Store) admit(a *agent, r *record.Record) error {
	if !a.isRoot() && s.needsPast(a) {
		s.awaitRestore(a.tree)
		a.tree.askedForStops = true
	}
	if isErrand(r) {
		return s.admitErrand(a, time.Now())
	}
	if err := a.refuseIfStopped(r, time.Now()); err != nil {
		return err
	}
	starts := !a.underWay(time.Now())
	refused := a.admit(r, s.check(a, time.Now()), time.Now())
	if refused != nil {
		return refused
	}
	if starts {
		// After a crash it must not pass for finished, and a child's place must still count.
		s.scheduleWrite(!a.isRoot() && s.limits.MaxAgents > 0)
	}
	return nil
}

// needsPast reports whether what is stored of a child's tree could change its admission.
func (s *Store) needsPast(a *agent) bool {
	if !a.tree.restored {
		return !a.tree.askedForStops || s.limits != (limits{})
	}
	if s.limits.dailyBudgetUSD > 0 && !s.today.at(time.Now()).restored {
		return true
	}
	// A predecessor that is still finishing its streams may have freed a place since we last looked.
	return a.tree.inherited && s.check(a, time.Now()) != nil
}

// awaitRestore releases mu while it waits.
func (s *Store) awaitRestore(t *tree) {
	if t.restoring == nil {
		done := make(chan struct{})
		finish := sync.OnceFunc(func() { close(done) })
		timeout := time.AfterFunc(restoreWait, finish)
		t.restoring = done
		go func() {
			_ = s.withDisk(s.restore) // The next write reports a lasting failure.
			timeout.Stop()
			s.mu.Lock()
			t.restoring = nil
			s.mu.Unlock()
			finish()
		}()
	}
	done := t.restoring
	s.mu.Unlock()
	<-done
	s.mu.Lock()
}

// End notes how a request ended, and queues it for the log.
func (s *Store) End(r *record.Record) {
	s.mu.Lock()
	delete(s.inFlight, r)
	s.forest.leave(r, time.Now())
	urgent := s.account(r, time.Now())
	if len(s.queue) < maxQueued {
		s.queue = append(s.queue, r)
	}
	s.scheduleWrite(urgent || len(s.queue) == batchSize)
	events := s.changed()
	s.mu.Unlock()
	s.send(events)
}

func (s *Store) scheduleWrite(now bool) {
	delay := writeDelay
	switch {
	case s.closed:
		return
	case s.problem != nil:
		delay = retryDelay
	case now:
		s.cancelWrite()
		delay = 0
	}
	if s.writeTimer == nil {
		s.writeTimer = time.AfterFunc(delay, func() { _ = s.flush() }) // Problem reports a failure.
	}
}

func (s *Store) cancelWrite() {
	if s.writeTimer != nil {
		s.writeTimer.Stop()
		s.writeTimer = nil
	}
}

// SetLimits applies to each tree from its next request on. Zero is no limit.
func (s *Store) SetLimits(tree setting.TreeLimits) {
	s.changeLimits(func(l *limits) { l.TreeLimits = tree })
}

func (s *Store) changeLimits(change func(*limits)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	before := s.limits
	change(&s.limits)
	if s.limits == before {
		return
	}
	for _, t := range s.forest.trees {
		t.clearLimit()
	}
}

// ModelOf returns the model that a thread last asked for or was moved to, or "" if that is unknown.
func (s *Store) ModelOf(threadID string) (model string) {
	if threadID == "" {
		return ""
	}
	s.mu.Lock()
	if a := s.forest.threads[threadID]; a != nil {
		model = cmp.Or(a.movedTo, a.model)
	}
	s.mu.Unlock()
	if model != "" {
		return model
	}
	read := func(tx *sql.Tx) (err error) {
		model, err = readModel(tx, threadID)
		return err
	}
	_ = s.withDisk(func() error { return s.disk.read(read) }) // without the disk it is unknown
	return model
}

// Flush writes what is queued, for a successor to read. Problem reports a failure.
func (s *Store) Flush() { _ = s.flush() }

// RunningAgents counts the sub-agents at work in all trees.
func (s *Store) RunningAgents() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.forest.running(time.Now())
}

// Agents returns the recent trees: those at work, newest first, and then the
// others, the last to finish first.
func (s *Store) Agents() api.Agents {
	var more bool
	// Without the disk there is still what memory holds.
	_ = s.withDisk(func() (err error) {
		more, err = s.loadRecent()
		return err
	})
	s.mu.Lock()
	defer s.mu.Unlock()
	agents := s.forest.view(time.Now())
	agents.More = more
	return agents
}

// Problem says why nothing is being stored, or returns nil.
func (s *Store) Problem() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.problem == nil {
		return nil
	}
	return fmt.Errorf("requests are not being logged in %s: %w", s.disk.path, s.problem)
}

// Close writes what is queued and releases the file. Nothing is stored after it.
func (s *Store) Close() error {
	s.mu.Lock()
	s.closed = true
	if s.eventTimer != nil {
		s.eventTimer.Stop()
	}
	s.mu.Unlock()
	err := s.flush()
	s.diskMu.Lock()
	defer s.diskMu.Unlock()
	if s.disk.retired {
		return nil
	}
	s.disk.retired = true
	if err != nil {
		err = s.Problem()
	}
	return errors.Join(err, s.disk.close())
}
