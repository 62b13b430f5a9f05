package agent

import (
	"context"
	"errors"
	"slices"
	"sync"
)

// ThreadKey identifies a thread. Two users' threads are distinct even if their IDs are equal.
type ThreadKey struct {
	UserID   string
	ThreadID string
}

// Checkpointer stores one append-only list of records for each thread. Records are
// opaque, and carry their own format version. It must be safe for concurrent use.
type Checkpointer interface {
	// Append durably adds a record, whole or not at all. seq is the number of records
	// that the thread should have already: if it has not, Append returns ErrConflict.
	// The caller never changes record afterwards.
	Append(ctx context.Context, thread ThreadKey, seq int, record []byte) error
	// Load returns a thread's records, oldest first. An unknown thread has none.
	Load(ctx context.Context, thread ThreadKey) ([][]byte, error)
	// Delete removes all of a thread's records. An unknown thread is not an error.
	Delete(ctx context.Context, thread ThreadKey) error
}

// ErrConflict means that another writer changed a thread first.
var ErrConflict = errors.New("the thread was changed by another writer")

// MemoryCheckpointer keeps threads until the process ends. Its zero value is ready to use.
type MemoryCheckpointer struct {
	mu      sync.Mutex
	threads map[ThreadKey][][]byte
}

// Append implements [Checkpointer].
func (c *MemoryCheckpointer) Append(_ context.Context, thread ThreadKey, seq int, record []byte) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if seq != len(c.threads[thread]) {
		return ErrConflict
	}
	if c.threads == nil {
		c.threads = map[ThreadKey][][]byte{}
	}
	c.threads[thread] = append(c.threads[thread], record)
	return nil
}

// Load implements [Checkpointer].
func (c *MemoryCheckpointer) Load(_ context.Context, thread ThreadKey) ([][]byte, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clip(c.threads[thread]), nil
}

// Delete implements [Checkpointer].
func (c *MemoryCheckpointer) Delete(_ context.Context, thread ThreadKey) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.threads, thread)
	return nil
}
