package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"sync"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/files/diskroom"
	"github.com/deerflow-wasm/deerflow/internal/store/kv"
)

// reservation is room on the disk that a claim has been given. It counts as used until the claim ends.
type reservation struct {
	UserID   string `json:"user_id"`
	ThreadID string `json:"thread_id"`
	ID       string `json:"id"`
	Node     Node   `json:"node,omitempty"`
	Bytes    int64  `json:"bytes"`
}

const reservations table[reservation] = "reservations" // by user id, thread id, its own id

func reservationKey(thread agent.ThreadKey, id string) []byte {
	return key(thread.UserID, thread.ThreadID, id)
}

// A claim asks ahead for as much as it has used, within these bounds, so that few writes wait for a commit.
const (
	leastAhead = 1 << 20
	mostAhead  = 64 << 20
)

// Claim is one run's or one upload's use of the disk for a thread's files. It reserves
// room before anything is written, and in the end measures what is really there. It is safe
// for concurrent use.
type Claim struct {
	store  *Store
	thread agent.ThreadKey
	id     string

	mu             sync.Mutex
	reserved, used int64
	asked, closed  bool
}

// ClaimDisk starts a claim, which must be closed. It stores nothing until room is needed.
func (s *Store) ClaimDisk(thread agent.ThreadKey) *Claim {
	c := &Claim{store: s, thread: thread, id: rand.Text()}
	s.claims.Store(c.id, nil)
	return c
}

// ID names the claim, and the batch of uploads that is received under it.
func (c *Claim) ID() string { return c.id }

// Expect reserves that many bytes for later calls of Take, or gives a *diskroom.Refusal.
func (c *Claim) Expect(bytes int64) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.reserve(bytes, 0)
}

// Take counts bytes that are about to be written, or gives a *diskroom.Refusal.
func (c *Claim) Take(bytes int64) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.take(bytes)
}

// TakeAfresh is Take for a writer that may also have deleted or replaced files, and has none
// outside the thread's folder. Before it is refused, the folder is measured.
func (c *Claim) TakeAfresh(bytes int64) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	err := c.take(bytes)
	if !errors.Is(err, diskroom.ErrNone) {
		return err
	}
	if err := c.settle(); err != nil {
		return err
	}
	return c.take(bytes)
}

func (c *Claim) take(bytes int64) error {
	err := c.reserve(bytes, min(max(c.used, leastAhead), mostAhead))
	if err == nil {
		c.used += bytes
	}
	return err
}

// reserve makes sure of room for bytes. If it must ask, it asks for up to ahead more, though for no
// more than a quarter of what would be left: the user's other writers need room too.
func (c *Claim) reserve(bytes, ahead int64) error {
	needed := c.used + bytes - c.reserved
	if c.closed {
		return errors.New("the run has ended")
	} else if needed <= 0 {
		return nil
	}
	r := reservation{UserID: c.thread.UserID, ThreadID: c.thread.ThreadID, ID: c.id, Node: c.store.node()}
	k := reservationKey(c.thread, c.id)
	c.asked = true // even if the reply is lost
	err := c.store.updateFiles(context.Background(), c.thread, func(tx *meter) error {
		room, err := c.store.room(tx, r.UserID, 0)
		if err != nil {
			return err
		}
		old, err := reservations.getOrZero(tx, k)
		r.Bytes = c.reserved + needed + min(ahead, max(0, room-needed)/4)
		tx.grown.Files = r.Bytes - old.Bytes
		return cmp.Or(err, reservations.put(tx, k, r))
	})
	if err == nil {
		c.reserved = r.Bytes
	}
	return err
}

// Close puts the folder's real size in the place of what was reserved. If that
// fails, [Store.SettleAbandoned] does it later.
func (c *Claim) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer c.store.claims.Delete(c.id)
	c.closed = true
	return c.settle()
}

func (c *Claim) settle() error {
	id := ""
	if c.asked {
		id = c.id
	}
	err := c.store.countFiles(context.Background(), c.thread, id)
	if err == nil {
		c.reserved, c.used, c.asked = 0, 0, false
	}
	return err
}

func endReservation(tx *meter, k []byte) error {
	r, err := reservations.getOrZero(tx, k)
	tx.grown.Files -= r.Bytes
	return cmp.Or(err, tx.Delete(kv.Table(reservations), k))
}

// SettleAbandoned ends the claims that will never be closed, because their process died or could
// not write, and deletes the uploads that they left half received. Any number of nodes may call it at once.
func (s *Store) SettleAbandoned(ctx context.Context) error {
	// In this order, since a claim is known before its reservation is stored.
	all, err := read(ctx, s, func(tx kv.Tx) ([]reservation, error) { return reservations.list(tx, nil) })
	if len(all) == 0 {
		return err
	}
	peers, err := s.Peers(ctx)
	if err != nil {
		return err
	}
	for _, r := range all {
		if _, mine := s.claims.Load(r.ID); !mine && !slices.Contains(peers, r.Node) {
			thread := agent.ThreadKey{UserID: r.UserID, ThreadID: r.ThreadID}
			s.filesOf(thread).DropIncoming(r.ID)
			err = errors.Join(err, s.countFiles(ctx, thread, r.ID))
		}
	}
	return err
}
