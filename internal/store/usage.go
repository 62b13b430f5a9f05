package store

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/deerflow-wasm/deerflow/internal/files/diskroom"
	"github.com/deerflow-wasm/deerflow/internal/store/kv"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

// usage is a user's account of the disk, all but their plugin data, which pluginSizes has.
// It changes in the transaction that makes it change, so it costs the same however much it counts.
type usage struct {
	Records int64 `json:"records"` // in the metered tables
	Files   int64 `json:"files"`   // in fileSizes and reservations
}

const usages table[usage] = "usage" // by user id

// metered are the tables whose size a user decides. Their keys start with the user's id.
var metered = []kv.Table{kv.Table(threads), kv.Table(runs), kv.Checkpoints, kv.States, blobs, memories, kv.Table(namedAgents)}

// A user who holds more than smallUser may not hold more than volumeShare times what is free on the
// data folder's volume. So one alone can fill most of it, and any number leave room for the others.
const (
	smallUser   = 16 << 20
	volumeShare = 8
)

// recountEvery is how often a refusal has a user's files measured again.
const recountEvery = time.Minute

// quota is what the store allows each user.
type quota struct {
	limit     atomic.Pointer[int64] // nil: nothing is refused
	recounted sync.Map              // the IDs of users who were, within recountEvery
}

// LimitDisk has each write refused, with a *diskroom.Refusal, that would take a user past bytes
// or past their share of the volume. With 0, only the share counts. Without a call, use is only counted.
func (s *Store) LimitDisk(bytes int64) { s.quota.limit.Store(&bytes) }

// DiskUse returns the bytes of a user's conversations, files, memory and plugin data.
func (s *Store) DiskUse(ctx context.Context, userID string) (int64, error) {
	return read(ctx, s, func(tx kv.Tx) (int64, error) {
		u, err := usages.getOrZero(tx, key(userID))
		plugins, pluginsErr := pluginUse(tx, userID)
		return u.Records + u.Files + plugins, cmp.Or(err, pluginsErr)
	})
}

func pluginUse(tx kv.Tx, userID string) (total int64, err error) {
	sizes, err := pluginSizes.list(tx, key("user", userID))
	for _, size := range sizes {
		total += size
	}
	return total, err
}

// meter is a transaction of one user's that counts how it changes their use of the disk.
type meter struct {
	kv.Tx
	grown        usage
	pluginsGrown int64
	// forced says that the write is made whatever the user holds.
	forced bool
}

// Put, Delete and Clear look up what they replace, so no key of a metered table may start with another.

func (m *meter) Put(t kv.Table, k, value []byte) error {
	if err := m.credit(t, k); err != nil || !slices.Contains(metered, t) {
		return cmp.Or(err, m.Tx.Put(t, k, value))
	}
	return m.replace(t, k, 0, value)
}

func (m *meter) Delete(t kv.Table, k []byte) error {
	return cmp.Or(m.credit(t, k), m.Tx.Delete(t, k))
}

func (m *meter) Clear(t kv.Table, prefix []byte) error {
	return cmp.Or(m.credit(t, prefix), m.Tx.Clear(t, prefix))
}

func (m *meter) credit(t kv.Table, prefix []byte) error {
	if !slices.Contains(metered, t) {
		return nil
	}
	size, err := m.Size(t, prefix)
	m.grown.Records -= size
	return err
}

// replace is Put for a caller that knows the size of the key and value that are there, or 0.
func (m *meter) replace(t kv.Table, k []byte, oldSize int, value []byte) error {
	m.grown.Records += int64(len(k) + len(value) - oldSize)
	return m.Tx.Put(t, k, value)
}

// remove is Delete, likewise.
func (m *meter) remove(t kv.Table, k []byte, oldSize int) error {
	m.grown.Records -= int64(oldSize)
	return m.Tx.Delete(t, k)
}

// ownerLocks end with one that all of a user's writers take, which guards their account of the disk and their queues.
func ownerLocks(userID string, part []byte) []kv.Lock {
	return []kv.Lock{{Name: key(userID), Shared: true}, {Name: part}, {Name: key(userID, "usage", "")}}
}

// updateOwned is update for a part of what a user has, within their share of the disk. None
// of it is written once the user is removed.
func (s *Store) updateOwned(ctx context.Context, userID string, part []byte, fn func(*meter) error) error {
	locks := ownerLocks(userID, part)
	write := func(tx kv.Tx) error {
		if err := removedUsers.vacant(tx, key(userID), record.ErrNotFound); err != nil {
			return err
		}
		m := &meter{Tx: tx}
		if err := fn(m); err != nil {
			return err
		}
		return s.charge(m, userID)
	}
	err := s.update(ctx, locks, write)
	// An operator may have deleted files by hand.
	if errors.Is(err, diskroom.ErrNone) && s.quota.recountIsDue(userID) && s.recountFiles(ctx, userID) == nil {
		return s.update(ctx, locks, write)
	}
	return err
}

func (q *quota) recountIsDue(userID string) bool {
	_, lately := q.recounted.LoadOrStore(userID, nil)
	if !lately {
		time.AfterFunc(recountEvery, func() { q.recounted.Delete(userID) })
	}
	return !lately
}

// charge adds what m counted to the user's account, or refuses it.
func (s *Store) charge(m *meter, userID string) error {
	if m.grown != (usage{}) {
		u, err := usages.getOrZero(m.Tx, key(userID))
		u.Records, u.Files = u.Records+m.grown.Records, u.Files+m.grown.Files
		if err := cmp.Or(err, usages.put(m.Tx, key(userID), u)); err != nil {
			return err
		}
	}
	growth := m.grown.Records + m.grown.Files + m.pluginsGrown
	if growth <= 0 || m.forced {
		return nil
	}
	_, err := s.room(m.Tx, userID, growth)
	return err
}

// room returns how many more bytes a user may have, or a refusal if they have too many. Of those
// that tx counts, unwritten are not on the volume yet.
func (s *Store) room(tx kv.Tx, userID string, unwritten int64) (int64, error) {
	limit := s.quota.limit.Load()
	if limit == nil {
		return math.MaxInt64, nil
	}
	u, err := usages.getOrZero(tx, key(userID))
	plugins, pluginsErr := pluginUse(tx, userID)
	if err := cmp.Or(err, pluginsErr); err != nil {
		return 0, err
	}
	used := u.Records + u.Files + plugins
	room := cmp.Or(*limit, math.MaxInt64) - used
	if room < 0 {
		return 0, &diskroom.Refusal{Used: used - unwritten, Limit: *limit}
	}
	onVolume := used
	if s.cluster != nil {
		onVolume = u.Files
	}
	if onVolume <= smallUser {
		return room, nil
	}
	free, err := s.freeSpace(s.dir)
	if err != nil { // some network file systems don't say
		return room, nil
	}
	share := (volumeShare*(free-unwritten) - onVolume) / (volumeShare + 1)
	if share < 0 {
		return 0, &diskroom.Refusal{Used: used - unwritten}
	}
	return min(room, share), nil
}
