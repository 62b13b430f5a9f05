package picture

import (
	"context"
	"hash/maphash"
	"slices"
	"sync"
)

// A thread sends its pictures again at every step, and scaling one takes up to a second or two.
var scaled = &cache{seed: maphash.MakeSeed(), working: make(chan struct{}, 1)}

const (
	maxCachedBytes   = 64 << 20
	maxCachedEntries = 256
)

// cache keeps the latest results, and lets one picture be decoded at a time.
type cache struct {
	seed    maphash.Seed
	working chan struct{}

	mu      sync.Mutex
	entries []entry // the most recently used is last
	bytes   int
}

type entry struct {
	key uint64
	url string
	err error
}

func (c *cache) get(ctx context.Context, source string, compute func() (string, error)) (string, error) {
	key := maphash.String(c.seed, source)
	if e, ok := c.find(key); ok {
		return e.url, e.err
	}
	select {
	case c.working <- struct{}{}:
		defer func() { <-c.working }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	e, ok := c.find(key)
	if !ok {
		e.key = key
		e.url, e.err = compute()
		c.add(e)
	}
	return e.url, e.err
}

func (c *cache) find(key uint64) (entry, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	i := slices.IndexFunc(c.entries, func(e entry) bool { return e.key == key })
	if i < 0 {
		return entry{}, false
	}
	found := c.entries[i]
	c.entries = append(slices.Delete(c.entries, i, i+1), found)
	return found, true
}

func (c *cache) add(e entry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries, c.bytes = append(c.entries, e), c.bytes+len(e.url)
	for c.bytes > maxCachedBytes || len(c.entries) > maxCachedEntries {
		c.bytes -= len(c.entries[0].url)
		c.entries = slices.Delete(c.entries, 0, 1)
	}
}
