package api

import (
	"context"
	"net/http"
)

// ThreadState is how far a thread is from going on without opencodex.
type ThreadState string

// The states.
const (
	ThreadPending  ThreadState = "pending" // a release would change it
	ThreadReleased ThreadState = "released"
	ThreadOpen     ThreadState = "open" // Codex has it open, or the thread that it was forked from
	ThreadFailed   ThreadState = "failed"
)

// ThreadRelease lists the threads that need opencodex, before a release or after it.
type ThreadRelease struct {
	CodexHome string `json:"codexHome"`
	// Model is the native model that takes the place of routed ones.
	Model   string         `json:"model"`
	Threads []ThreadChange `json:"threads"`
	// Backup is the directory that has the originals, if anything was changed.
	Backup string `json:"backup,omitzero"`
}

// ThreadChange is what a release does to one thread.
type ThreadChange struct {
	ID    string      `json:"id"`
	Title string      `json:"title"`
	State ThreadState `json:"state"`
	Error string      `json:"error,omitzero"`
	// Reasoning counts the items that go; Summaries and Messages, between agents, those that become plain text.
	Reasoning int `json:"reasoning"`
	Summaries int `json:"summaries"`
	Messages  int `json:"messages"`
	// RoutedModel is the last routed model that the thread used.
	RoutedModel string `json:"routedModel,omitzero"`
	// OwnProvider means that the thread moves from the provider opencodex to openai.
	OwnProvider bool `json:"ownProvider"`
}

// Count returns how many threads are in the state.
func (r ThreadRelease) Count(state ThreadState) int {
	count := 0
	for _, thread := range r.Threads {
		if thread.State == state {
			count++
		}
	}
	return count
}

// PreviewRelease tells what ReleaseThreads would change.
func (c *Client) PreviewRelease(ctx context.Context) (ThreadRelease, error) {
	return get[ThreadRelease](ctx, c, "/api/threads/release")
}

// ReleaseThreads makes Codex's threads resumable without opencodex.
func (c *Client) ReleaseThreads(ctx context.Context) (ThreadRelease, error) {
	return Send[ThreadRelease](ctx, c, newCall(http.MethodPost, "/api/threads/release", nil))
}
