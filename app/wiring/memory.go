package wiring

import (
	"os"

	"opencodex/internal/atomicfile"
	"opencodex/internal/home"
)

const (
	// standInFile exists once Codex has had our provider as its own, and holds Memory.StandIn.
	standInFile = "stand-in-model"
	workerFile  = "synced-worker"
)

// Memory is what earlier wirings have led Codex's threads and settings to depend on.
type Memory struct {
	// OwnProviderUsed means that some thread may have our provider's id, and so needs its table.
	OwnProviderUsed bool
	// StandIn is the model that a user with no account last started with.
	StandIn string
	// Worker is the model that was last written as Codex's default for children.
	Worker string
}

// Recall reads the memory of a state directory. What is missing there is empty.
func Recall(dir home.Dir) Memory {
	standIn, err := os.ReadFile(dir.File(standInFile))
	worker, _ := os.ReadFile(dir.File(workerFile))
	return Memory{OwnProviderUsed: err == nil, StandIn: string(standIn), Worker: string(worker)}
}

// Keep stores what differs from old. What cannot be written holds until the service ends.
func (m Memory) Keep(dir home.Dir, old Memory) {
	if m.OwnProviderUsed && (!old.OwnProviderUsed || m.StandIn != old.StandIn) {
		_ = atomicfile.WritePrivate(dir.File(standInFile), []byte(m.StandIn))
	}
	if m.Worker != old.Worker {
		_ = atomicfile.WritePrivate(dir.File(workerFile), []byte(m.Worker))
	}
}
