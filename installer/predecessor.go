package installer

import (
	"context"
	"fmt"
)

// Predecessor returns an error if the TypeScript opencodex starts at login, where
// it and we would fight over the port and Codex's settings.
func Predecessor(ctx context.Context) error {
	removal := predecessorRemoval(ctx)
	if removal == "" {
		return nil
	}
	return fmt.Errorf("the TypeScript opencodex is installed as a login service; "+
		"remove that with its own `ocx service uninstall`, or with `%s`", removal)
}
