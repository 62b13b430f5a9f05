package runtime

import "github.com/deerflow-wasm/deerflow/internal/contention/fair"

const (
	defaultBudgetBytes = 2 << 30
	// smallJob is how much a user may hold and still draw on the part of a budget that is
	// kept back. It has room for a few ordinary calls of a Go plugin, or one of the shell.
	smallJob = 32 << 20
)

// Budget is the memory that calls under way may hold together: their guests' memories,
// their buffered writes and their HTTP bodies. Any number of registries and built-in
// tools may share one. A user alone gets about two thirds of it, and an eighth is kept
// for users who hold little. A call for which there is no room waits.
type Budget fair.Pool

// DefaultBudget has 2 GiB, and is shared by all in this process that is given no other.
var DefaultBudget = NewBudget(0)

// NewBudget makes a budget of so many bytes, or of 2 GiB if that is not above zero.
func NewBudget(bytes int64) *Budget {
	if bytes <= 0 {
		bytes = defaultBudgetBytes
	}
	// Only a call that has a concurrency slot waits here, so the queue need refuse hardly any.
	return (*Budget)(fair.New(fair.Options{Capacity: bytes, Small: smallJob, Queue: 4096}))
}

// forCode is how much the code and snapshots of a registry's plugins may hold beside the budget,
// before the unused ones are released.
func (b *Budget) forCode() int64 { return (*fair.Pool)(b).Capacity() / 4 }
