package sandbox

import (
	"errors"
	"sync"
)

// ErrOverBudget is the failure of a call that the server has no memory for now.
var ErrOverBudget = errors.New("the server's memory budget for plugins is used up")

// smallCall is the most that a call may hold and still use the last of the budget.
const smallCall = 16 << 20

// budget is the memory of all calls under way. So that greedy guests leave room
// for the others, no guest gets more than half of it, and the last quarter is
// kept for small calls.
type budget struct {
	total int64
	mu    sync.Mutex
	used  int64
}

// take gives n more bytes to a call that will then hold held, and counts them in its guest's share.
func (b *budget) take(share *int64, n, held int64) bool {
	ceiling := b.total
	if held > smallCall {
		ceiling -= b.total / 4
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.used+n > ceiling || *share+n > b.total/2 {
		return false
	}
	b.used += n
	*share += n
	return true
}

func (b *budget) give(share *int64, n int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.used -= n
	*share -= n
}

func (b *budget) read(share *int64) int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return *share
}
