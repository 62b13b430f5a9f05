package runtime

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/deerflow-wasm/deerflow/runtime/internal/sandbox"
)

const (
	// releaseAfter is how long a plugin's code stays in memory with no call.
	releaseAfter = 10 * time.Minute
	// retryAfter is how long calls are given the error of a failed start-up, before there is another.
	retryAfter = 5 * time.Second
)

// residents are the guests of a registry that are in memory, and that could be started again.
type residents struct {
	most int64 // bytes, past which those that no call is using are released
	idle time.Duration
	// starts has a place for each start-up under way, since no budget counts their memory.
	starts chan struct{}

	mu     sync.Mutex // guards these, and the fields of every resident
	loaded map[*resident]bool
	bytes  int64
}

// resident holds a plugin's guest. If the cache has the module, the guest is started for the first
// call, and released when it is idle or others need the room.
type resident struct {
	all    *residents
	stored *sandbox.Stored // nil if the guest is never released
	config sandbox.Config
	// reseeds is what the plugin declares, and startsWith what its guest says.
	reseeds    bool
	startsWith int64

	guest    *sandbox.Guest
	starting *startUp
	calls    int // under way, or waiting for the guest
	used     time.Time
	timer    *time.Timer
	// background counts start-ups and releases.
	background sync.WaitGroup
}

// startUp is one try at starting a guest, which all the calls that come meanwhile share.
type startUp struct {
	cancel context.CancelFunc
	done   chan struct{}
	err    error
	failed time.Time // zero unless it has
}

// acquire gives the guest, which stays until the caller calls release.
func (r *resident) acquire(ctx context.Context) (*sandbox.Guest, error) {
	r.all.mu.Lock()
	defer r.all.mu.Unlock()
	r.calls++
	if r.guest != nil {
		return r.guest, nil
	}
	if s := r.starting; s == nil || s.err != nil && time.Since(s.failed) > retryAfter {
		r.starting = r.start()
	}
	s := r.starting
	r.all.mu.Unlock()
	var err error
	select {
	case <-s.done:
		err = s.err
	case <-ctx.Done():
		err = ctx.Err()
	}
	r.all.mu.Lock()
	if err != nil {
		r.calls--
	}
	return r.guest, err
}

func (r *resident) release() {
	now := time.Now()
	r.all.mu.Lock()
	defer r.all.mu.Unlock()
	r.calls--
	r.used = now
	r.all.makeRoom(r)
}

// start does not depend on the call that asked, which may give up while others wait.
func (r *resident) start() *startUp {
	ctx, cancel := context.WithCancel(context.Background())
	s := &startUp{cancel: cancel, done: make(chan struct{})}
	r.background.Go(func() {
		defer close(s.done)
		defer cancel()
		guest, err := r.readyGuest(ctx)
		r.all.mu.Lock()
		defer r.all.mu.Unlock()
		if err != nil {
			s.err, s.failed = fmt.Errorf("starting the plugin: %w", err), time.Now()
			return
		}
		r.starting = nil
		r.keep(guest)
	})
	return s
}

func (r *resident) readyGuest(ctx context.Context) (*sandbox.Guest, error) {
	select {
	case r.all.starts <- struct{}{}:
		defer func() { <-r.all.starts }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	guest, err := r.stored.Start(ctx, r.config)
	if err == nil {
		if err = guest.Ready(r.reseeds); err != nil {
			guest.Close()
		}
	}
	if err != nil && ctx.Err() == nil {
		r.stored.Forget(r.config) // The next load then meets the failure, and reports it.
	}
	return guest, err
}

// adopt takes over the guest that a load has started.
func (r *resident) adopt(guest *sandbox.Guest) {
	r.all.mu.Lock()
	defer r.all.mu.Unlock()
	r.keep(guest)
}

func (r *resident) keep(guest *sandbox.Guest) {
	r.guest, r.used = guest, time.Now()
	if r.stored == nil {
		return
	}
	r.all.loaded[r] = true
	r.all.bytes += guest.Footprint()
	r.timer = time.AfterFunc(r.all.idle, r.dropIfIdle)
	r.all.makeRoom(r)
}

func (r *resident) dropIfIdle() {
	r.all.mu.Lock()
	defer r.all.mu.Unlock()
	switch left := r.all.idle - time.Since(r.used); {
	case r.guest == nil:
	case r.calls > 0:
		r.timer.Reset(r.all.idle)
	case left > 0:
		r.timer.Reset(left)
	default:
		r.drop()
	}
}

// makeRoom releases the guests that have been unused for longest, apart from the one just used.
func (all *residents) makeRoom(spared *resident) {
	for all.bytes > all.most {
		var oldest *resident
		for r := range all.loaded {
			if r != spared && r.calls == 0 && (oldest == nil || r.used.Before(oldest.used)) {
				oldest = r
			}
		}
		if oldest == nil {
			return
		}
		oldest.drop()
	}
}

func (r *resident) drop() {
	if r.all.loaded[r] {
		delete(r.all.loaded, r)
		r.all.bytes -= r.guest.Footprint()
		r.timer.Stop()
	}
	if r.guest != nil {
		r.background.Go(r.guest.Close)
	}
	r.guest = nil
}

// idleInstances counts those that the guest has pooled.
func (r *resident) idleInstances() int {
	r.all.mu.Lock()
	defer r.all.mu.Unlock()
	if r.guest == nil {
		return 0
	}
	return r.guest.Idle()
}

// close frees the guest. No call may be under way.
func (r *resident) close() {
	r.all.mu.Lock()
	if s := r.starting; s != nil {
		s.cancel()
		r.all.mu.Unlock()
		<-s.done
		r.all.mu.Lock()
	}
	r.drop()
	r.all.mu.Unlock()
	r.background.Wait()
	if r.stored != nil {
		r.stored.Close()
	}
}
