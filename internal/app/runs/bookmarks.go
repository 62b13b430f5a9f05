package runs

import (
	"sync"
	"time"
)

const (
	// bookmarkLife is a little more than a client may take over one write.
	bookmarkLife = 75 * time.Second
	// partingLimit is how long a node that is closing lets others read on.
	partingLimit = 2 * time.Second
)

// bookmarks keep the places of readers on other nodes between their questions, so
// that a burst of events loses them no more than it would a reader here.
type bookmarks struct {
	mu       sync.Mutex
	byReader map[string]bookmark
}

type bookmark struct {
	place  Stream
	expiry *time.Timer
}

func (b *bookmarks) move(reader string, place Stream) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.drop(reader)
	if b.byReader == nil {
		b.byReader = map[string]bookmark{}
	}
	b.byReader[reader] = bookmark{place, time.AfterFunc(bookmarkLife, func() { b.remove(reader) })}
}

func (b *bookmarks) remove(reader string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.drop(reader)
}

func (b *bookmarks) drop(reader string) {
	if old, ok := b.byReader[reader]; ok {
		old.expiry.Stop()
		old.place.Close()
		delete(b.byReader, reader)
	}
}

// awaitNone gives the readers a moment to reach the end of their streams.
func (b *bookmarks) awaitNone() {
	for deadline := time.Now().Add(partingLimit); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		b.mu.Lock()
		left := len(b.byReader)
		b.mu.Unlock()
		if left == 0 {
			return
		}
	}
}
