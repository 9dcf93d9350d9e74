package state

import (
	"context"

	"opencodex/app/api"
)

// Change is one call that changes settings. Those that both the tray and the
// window make are here.
type Change func(context.Context, *api.Client) (api.Outcome, error)

// ChangeSurface changes the mode or Codex's related settings.
func ChangeSurface(update api.SurfaceUpdate) Change {
	return func(ctx context.Context, c *api.Client) (api.Outcome, error) {
		result, err := c.UpdateSurface(ctx, update)
		return result.Outcome, err
	}
}

// ChangeDelegation changes the delegation settings.
func ChangeDelegation(update api.DelegationUpdate) Change {
	return func(ctx context.Context, c *api.Client) (api.Outcome, error) {
		result, err := c.UpdateDelegation(ctx, update)
		return result.Outcome, err
	}
}

// ChangeCaps changes the context cap.
func ChangeCaps(update api.ContextCapsUpdate) Change {
	return func(ctx context.Context, c *api.Client) (api.Outcome, error) {
		result, err := c.UpdateContextCaps(ctx, update)
		return result.Outcome, err
	}
}

// ChangeCodex changes the routing, or Codex's default model.
func ChangeCodex(update api.CodexUpdate) Change {
	return func(ctx context.Context, c *api.Client) (api.Outcome, error) {
		result, err := c.UpdateCodex(ctx, update)
		return result.Outcome, err
	}
}

// Apply applies a fix that has a Path.
func Apply(fix api.Fix) Change {
	return func(ctx context.Context, c *api.Client) (api.Outcome, error) { return c.Apply(ctx, fix) }
}

// Continue lifts the limits from a tree.
func Continue(threadID string) Change {
	return func(ctx context.Context, c *api.Client) (api.Outcome, error) {
		_, err := c.ContinueTree(ctx, threadID)
		return api.Outcome{}, err
	}
}
