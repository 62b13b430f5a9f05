// Package keylock has one lock for each key, made on demand. Waiters are served
// in order of arrival and give up when their context ends.
package keylock

import (
	"context"
	"sync"
)

// Locks is a set of locks. The zero value is ready, and a key that nobody holds
// or waits for costs no memory.
type Locks[K comparable] struct {
	mu    sync.Mutex
	locks map[K]*lock
}

type lock struct {
	held  chan struct{} // has an element while the lock is held
	users int           // the holder and the waiters
}

// Lock takes the keys in the order given, or none of them if ctx ends first.
func (l *Locks[K]) Lock(ctx context.Context, keys ...K) error {
	for i, key := range keys {
		select {
		case l.count(key, 1).held <- struct{}{}:
		case <-ctx.Done():
			l.count(key, -1)
			l.Unlock(keys[:i]...)
			return ctx.Err()
		}
	}
	return nil
}

// Unlock releases keys that Lock took.
func (l *Locks[K]) Unlock(keys ...K) {
	for _, key := range keys {
		<-l.count(key, 0).held
		l.count(key, -1)
	}
}

// count changes the number of users of key's lock, which exists while it has any.
func (l *Locks[K]) count(key K, change int) *lock {
	l.mu.Lock()
	defer l.mu.Unlock()
	found := l.locks[key]
	if found == nil {
		if l.locks == nil {
			l.locks = map[K]*lock{}
		}
		found = &lock{held: make(chan struct{}, 1)}
		l.locks[key] = found
	}
	found.users += change
	if found.users == 0 {
		delete(l.locks, key)
	}
	return found
}
