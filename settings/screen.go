package settings

import (
	"context"

	"opencodex/app/api"
	"opencodex/app/feed"
	"opencodex/settings/ui"
	"opencodex/settings/words"
)

// screen is what a page is given: the values to show, and callbacks for all that it can
// make happen. Its methods are the parts that several pages draw. Use it on the UI thread.
type screen struct {
	words.Words
	kit *ui.Kit

	// state is the service's.
	state         feed.Snapshot
	runningAgents int
	// spending is newer than the state's Money.
	spending     api.Money
	failedAgents int

	// client is for reading what the state does not hold. Changes go through saver.
	client  *api.Client
	desktop Desktop
	saver   *saver
	// ctx is the window's lifetime, which bounds the call behind each click.
	ctx context.Context
	// onUI runs a function on the UI thread and redraws. It is how other goroutines come back.
	onUI     func(func())
	openPage func(id string)
	// openRequests and openAgent lead from one part of a failure to another.
	openRequests func(api.LogQuery)
	openAgent    func(threadID string)

	// shownProblems has those that the page being drawn has shown so far.
	shownProblems []api.Problem
	// testing has the providers whose lists are being read for a test.
	testing map[string]bool
	// followers reload what an open dialog shows when the state changes.
	followers map[*ui.Layer]func()
}

// save makes a change that Codex takes up with its next thread, and says how it went.
func (s *screen) save(call api.Call) { s.saveSaying(s.savedForNewThreads(), call) }

func (s *screen) savedForNewThreads() string { return s.T("Saved. It applies to new Codex threads.") }

func (s *screen) saveSaying(success string, call api.Call) {
	s.saver.send(call, func(outcome api.Outcome, err error) { s.saver.report(success, outcome, err) })
}

// saveWithUndo makes a change, and offers the call that takes it back.
func (s *screen) saveWithUndo(success string, call, undo api.Call) {
	s.saver.send(call, func(outcome api.Outcome, err error) {
		s.saver.report(success, outcome, err)
		s.saver.offerUndo(undo)
	})
}

// saveSetting changes a setting that applies at once.
func (s *screen) saveSetting(key string, value any) {
	s.saver.send(api.SetSetting(key, value), func(outcome api.Outcome, err error) {
		// This is worded afterwards, in the language that may just have been chosen.
		s.saver.report(s.T("Saved."), outcome, err)
	})
}

func (s *screen) reloadDialogs() {
	for layer, reload := range s.followers {
		if layer.IsOpen() {
			reload()
		} else {
			delete(s.followers, layer)
		}
	}
}
