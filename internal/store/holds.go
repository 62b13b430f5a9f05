package store

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

// A hold is this process's right to change a thread.
type hold struct {
	runID    string
	cancel   context.CancelCauseFunc
	released chan struct{}
}

type holds struct {
	mu     sync.Mutex
	byUser map[string]map[string]*hold // then by thread
}

// HoldThread makes the caller the only writer of a thread, on any node, until it calls
// release. It does not wait: a thread that is held gives agent.ErrBusy.
//
// A hold with a runID keeps that run from being taken for abandoned. It is refused with
// record.ErrTooManyRuns if the user has limit such holds already; 0 is no limit.
//
// Write under held, or under a context made from it. It ends with ctx, when the user is
// removed, and when the node loses touch with the database. In the last case its cause
// wraps record.ErrUnavailable, and no write under it succeeds, even without its cancellation.
func (s *Store) HoldThread(ctx context.Context, thread agent.ThreadKey, runID string, limit int) (held context.Context, release func(), err error) {
	held, cancel := context.WithCancelCause(ctx)
	h := &hold{runID: runID, cancel: cancel, released: make(chan struct{})}
	if err := s.holds.add(thread, h, limit); err != nil {
		cancel(nil)
		return nil, nil, err
	}
	drop := func() { s.holds.remove(thread, h) }
	if s.cluster == nil {
		return held, sync.OnceFunc(drop), nil
	}
	lease, err := s.cluster.Take(context.WithoutCancel(ctx), key("thread", thread.UserID, thread.ThreadID), thread.UserID, runID, limit)
	if err != nil {
		drop()
		return nil, nil, err
	}
	unwatch := context.AfterFunc(lease.Life(), func() { cancel(context.Cause(lease.Life())) })
	return lease.Guard(held), sync.OnceFunc(func() {
		unwatch()
		lease.Release()
		drop()
	}), nil
}

func (all *holds) add(thread agent.ThreadKey, h *hold, limit int) error {
	all.mu.Lock()
	defer all.mu.Unlock()
	owned := all.byUser[thread.UserID]
	if owned[thread.ThreadID] != nil {
		return agent.ErrBusy
	}
	if limit > 0 && h.runID != "" && len(runsOf(owned)) >= limit {
		return record.ErrTooManyRuns
	}
	if all.byUser == nil {
		all.byUser = map[string]map[string]*hold{}
	}
	if owned == nil {
		all.byUser[thread.UserID] = map[string]*hold{}
	}
	all.byUser[thread.UserID][thread.ThreadID] = h
	return nil
}

func (all *holds) remove(thread agent.ThreadKey, h *hold) {
	all.mu.Lock()
	defer all.mu.Unlock()
	delete(all.byUser[thread.UserID], thread.ThreadID)
	if len(all.byUser[thread.UserID]) == 0 {
		delete(all.byUser, thread.UserID)
	}
	h.cancel(nil)
	close(h.released)
}

func runsOf(owned map[string]*hold) (ids []string) {
	for _, h := range owned {
		if h.runID != "" {
			ids = append(ids, h.runID)
		}
	}
	return ids
}

// running returns the IDs of the runs that hold their threads, on any node.
func (s *Store) running(ctx context.Context) (ids []string, err error) {
	if s.cluster != nil {
		return s.cluster.Running(ctx)
	}
	s.holds.mu.Lock()
	defer s.holds.mu.Unlock()
	for _, owned := range s.holds.byUser {
		ids = append(ids, runsOf(owned)...)
	}
	return ids, nil
}

const (
	endRunsTopic = "end-runs"
	endRunsLimit = 20 * time.Second
)

// endRuns cancels a removed user's runs on every node. It waits a while for them, so
// that their tools write no more files. One that outlasts that can store nothing.
func (s *Store) endRuns(ctx context.Context, userID string) {
	ctx, cancel := context.WithTimeout(ctx, endRunsLimit)
	defer cancel()
	s.answerEndRuns(ctx, []byte(userID))
	for range s.AskAll(ctx, endRunsTopic, []byte(userID)) {
	}
}

func (s *Store) answerEndRuns(ctx context.Context, userID []byte) []byte {
	s.holds.mu.Lock()
	owned := slices.Collect(maps.Values(s.holds.byUser[string(userID)]))
	s.holds.mu.Unlock()
	for _, h := range owned {
		h.cancel(nil)
	}
	for _, h := range owned {
		select {
		case <-h.released:
		case <-ctx.Done():
		}
	}
	return nil
}

// EditSettings runs edit while no other caller does, on any node. It is for the files that
// gateways share and administrators change, which no transaction covers.
func (s *Store) EditSettings(ctx context.Context, edit func() error) error {
	for {
		// No user has an empty ID, so this is no thread.
		_, release, err := s.HoldThread(ctx, agent.ThreadKey{ThreadID: "settings"}, "", 0)
		if err == nil {
			defer release()
			return edit()
		} else if !errors.Is(err, agent.ErrBusy) {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(20 * time.Millisecond):
		}
	}
}
