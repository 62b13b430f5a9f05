// Package keyrate limits a rate for each of any number of keys. It forgets a key whose allowance is whole again.
package keyrate

import (
	"maps"
	"sync"
	"time"
)

// Rate allows Burst at once, and after that one in Every.
type Rate struct {
	Burst int
	Every time.Duration
}

// Refusal is a request that was over the rate.
type Refusal struct {
	// Wait is how long it is until one would be allowed.
	Wait time.Duration
	// First marks the first refusal since the key's allowance was whole, so that a flood is logged once.
	First bool
}

// Limiter is safe for concurrent use. Its zero value is ready.
type Limiter[K comparable] struct {
	mu      sync.Mutex
	keys    map[K]use
	sweepAt int
}

type use struct {
	wholeAt time.Time
	refused bool
}

// Take counts one request, or refuses it. A refused request counts for nothing.
func (l *Limiter[K]) Take(key K, rate Rate, now time.Time) *Refusal {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.keys) >= l.sweepAt {
		kept := map[K]use{}
		maps.DeleteFunc(l.keys, func(_ K, u use) bool { return !u.wholeAt.After(now) })
		maps.Copy(kept, l.keys) // A map does not shrink.
		l.keys, l.sweepAt = kept, 2*len(kept)+64
	}
	u := l.keys[key]
	if !u.wholeAt.After(now) {
		u = use{wholeAt: now}
	}
	if wait := u.wholeAt.Sub(now) - time.Duration(rate.Burst-1)*rate.Every; wait > 0 {
		l.keys[key] = use{u.wholeAt, true}
		return &Refusal{wait, !u.refused}
	}
	l.keys[key] = use{u.wholeAt.Add(rate.Every), u.refused}
	return nil
}
