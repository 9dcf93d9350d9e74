//go:build !linux

package codex

import "time"

func startSkew() time.Duration { return 0 }
