package store

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/deerflow-wasm/deerflow/internal/store/kv"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

// modelUses are apart from the threads, so deleting a conversation takes nothing off them.
const modelUses table[record.ModelUse] = "model-use" // by user id, month

// modelUseEvery spaces the writes of counts, so that a busy server's model requests don't each wait for the disk.
const modelUseEvery = time.Second

// unsavedUse is what has been counted and not yet written.
type unsavedUse struct {
	saving sync.Mutex // held while counts are between here and the database

	mu        sync.Mutex
	counts    map[userMonth]record.ModelUse
	scheduled bool
	closed    bool
}

type userMonth struct{ userID, month string }

func thisMonth() string { return time.Now().UTC().Format("2006-01") }

// CountModelUse adds to the tokens that a user has spent. It does not wait: the count is written at once
// if the store has been quiet, and otherwise within modelUseEvery. A user with no account has no count.
func (s *Store) CountModelUse(userID string, input, output int64) {
	s.countUse(userMonth{userID, thisMonth()}, record.ModelUse{Input: input, Output: output})
}

func (s *Store) countUse(of userMonth, use record.ModelUse) {
	u := &s.unsavedUse
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.closed {
		return
	}
	if u.counts == nil {
		u.counts = map[userMonth]record.ModelUse{}
	}
	u.counts[of] = u.counts[of].Add(use)
	if !u.scheduled {
		u.scheduled = true
		time.AfterFunc(0, s.saveUseWhileBusy)
	}
}

func (s *Store) saveUseWhileBusy() {
	u := &s.unsavedUse
	u.mu.Lock()
	busy := len(u.counts) > 0
	u.scheduled = busy
	u.mu.Unlock()
	if busy {
		s.saveUse()
		time.AfterFunc(modelUseEvery, s.saveUseWhileBusy)
	}
}

// saveUse keeps for the next time a count that was surely not written.
func (s *Store) saveUse() {
	u := &s.unsavedUse
	u.saving.Lock()
	defer u.saving.Unlock()
	u.mu.Lock()
	counts := u.counts
	u.counts = nil
	u.mu.Unlock()
	var outage bool
	for of, use := range counts {
		if !outage {
			err := s.addUse(context.Background(), of, use)
			outage = errors.Is(err, record.ErrUnavailable)
			if !outage || errors.Is(err, record.ErrOutcomeUnknown) {
				continue
			}
		}
		s.countUse(of, use)
	}
}

func (s *Store) addUse(ctx context.Context, of userMonth, use record.ModelUse) error {
	if _, err := s.User(ctx, of.userID); err != nil {
		return err
	}
	k := key(of.userID, of.month)
	return s.updateOwned(ctx, of.userID, key(of.userID, "model-use", ""), func(tx *meter) error {
		old, err := modelUses.getOrZero(tx, k)
		return cmp.Or(err, modelUses.put(tx, k, old.Add(use)))
	})
}

// closeUse writes the last counts.
func (s *Store) closeUse() {
	s.unsavedUse.mu.Lock()
	s.unsavedUse.closed = true
	s.unsavedUse.mu.Unlock()
	s.saveUse()
}

// ModelUse returns the tokens that a user has spent in this calendar month of UTC, and ever.
func (s *Store) ModelUse(ctx context.Context, userID string) (month, total record.ModelUse, err error) {
	s.saveUse()
	err = s.db.View(ctx, func(tx kv.Tx) error {
		all, err := modelUses.list(tx, key(userID))
		if err != nil {
			return err
		}
		total = record.ModelUse{}
		for _, use := range all {
			total = total.Add(use)
		}
		month, err = modelUses.getOrZero(tx, key(userID, thisMonth()))
		return err
	})
	return month, total, err
}
