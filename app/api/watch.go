package api

import (
	"context"
	"time"

	"github.com/fsnotify/fsnotify"
)

// Watch is Events across restarts of the service, until ctx ends. It calls down
// once each time that it finds the service gone. While it waits it does not poll.
func (c *Client) Watch(ctx context.Context, handle func(Event), down func()) error {
	if err := c.dir.Create(); err != nil {
		return err
	}
	for reported := false; ctx.Err() == nil; {
		_ = c.Events(ctx, func(event Event) { // whatever ended it, the service is out of reach
			reported = false
			handle(event)
		})
		if !reported && ctx.Err() == nil {
			reported = true
			down()
		}
		if err := c.awaitService(ctx); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (c *Client) awaitService(ctx context.Context) error {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return err
	}
	defer watcher.Close()
	if err := watcher.Add(string(c.dir)); err != nil {
		return err
	}
	// A service that holds its lock but does not answer is stopping, or refuses us.
	var retry <-chan time.Time
	if c.Running() {
		retry = time.After(100 * time.Millisecond)
	}
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-retry:
			return nil
		case <-watcher.Errors:
			return nil
		case event := <-watcher.Events:
			if event.Name == c.dir.RuntimeFile() {
				return nil
			}
		}
	}
}
