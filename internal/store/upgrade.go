package store

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/store/kv"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

const (
	// upgraders work at once, so that their commits are grouped.
	upgraders = 4
	// upgradeBytes is about how much of a log one transaction rewrites.
	upgradeBytes = 8 << 20

	formatTopic = "format"
)

func answerFormat(context.Context, []byte) []byte { return strconv.AppendInt(nil, Format, 10) }

// refuseOlderPeers fails if a node of an older version is running. One of this version may
// need a moment, as it starts, before it answers.
func (s *Store) refuseOlderPeers(ctx context.Context) error {
	for range 20 {
		peers, err := s.Peers(ctx)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(peers, func(peer Node) bool { return s.isOlder(ctx, peer) }) {
			return nil
		}
		time.Sleep(100 * time.Millisecond)
	}
	return fmt.Errorf("its data must be upgraded to format %d, but an older deerflow is using it; stop every older gateway first", Format)
}

func (s *Store) isOlder(ctx context.Context, peer Node) bool {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	reply, err := s.Ask(ctx, peer, formatTopic, nil)
	return !errors.Is(err, ErrGone) && !bytes.Equal(reply, answerFormat(ctx, nil))
}

// upgrade brings records of an older format up to this one, and counts each user's use of the disk.
// Each step is atomic and may be repeated, so one that is cut short goes on at the next start.
func (s *Store) upgrade(ctx context.Context) error {
	due := func() (bool, error) {
		return read(ctx, s, func(tx kv.Tx) (bool, error) { return tx.Has(meta, upgradingKey) })
	}
	if found, err := due(); !found {
		return err
	}
	if s.cluster != nil { // of several nodes, one does the work and the others wait for it
		lease, err := s.cluster.Await(ctx, key("upgrade"))
		if err != nil {
			return err
		}
		defer lease.Release()
		ctx = lease.Guard(ctx)
		if found, err := due(); !found {
			return err
		}
	}
	owners, err := read(ctx, s, allThreads)
	if err != nil {
		return err
	}
	s.logger.InfoContext(ctx, "bringing the stored data up to date; if this is cut short, the next start goes on with it", "format", Format)
	work, working := errgroup.WithContext(ctx)
	work.SetLimit(upgraders)
	for userID, ids := range owners {
		for _, id := range ids {
			work.Go(func() error { return s.upgradeThread(working, agent.ThreadKey{UserID: userID, ThreadID: id}) })
		}
	}
	err = work.Wait()
	for userID := range owners {
		if err == nil {
			err = s.recountRecords(ctx, userID)
		}
	}
	if err != nil {
		return fmt.Errorf("upgrading to format %d: %w", Format, err)
	}
	return s.update(ctx, nil, func(tx kv.Tx) error { return tx.Delete(meta, upgradingKey) })
}

// allThreads gives the IDs of the threads, listed or not, of every user who has any records.
func allThreads(tx kv.Tx) (map[string][]string, error) {
	owners := map[string][]string{}
	for _, t := range []kv.Table{kv.Table(threads), kv.Checkpoints, memories} {
		userIDs, err := nextParts(tx, t)
		if err != nil {
			return nil, err
		}
		for _, userID := range userIDs {
			var ids []string
			if t != memories {
				ids, err = nextParts(tx, t, userID)
			}
			if err != nil {
				return nil, err
			}
			owners[userID] = append(owners[userID], ids...)
		}
	}
	for userID := range owners {
		owners[userID] = slices.Compact(slices.Sorted(slices.Values(owners[userID])))
	}
	return owners, nil
}

// upgradeThread writes the current state last, so a thread that has one is done.
func (s *Store) upgradeThread(ctx context.Context, thread agent.ThreadKey) error {
	s.filesOf(thread).DropIncoming("")
	if err := s.CountFiles(ctx, thread); err != nil {
		return err
	}
	done, err := read(ctx, s, func(tx kv.Tx) (bool, error) { return tx.Has(kv.States, rowPrefix(threadKey(thread), headRow)) })
	if done || err != nil {
		return err
	}
	for seq, more := 0, true; more; {
		seq, more, err = s.moveBlobs(ctx, thread, seq)
		if err != nil {
			return err
		}
		if seq == 0 {
			return nil // it has no log
		}
	}
	err = s.markQuestion(ctx, thread)
	if err == nil {
		err = agent.NewThreads(s.Checkpointer()).Reindex(ctx, thread)
	}
	if err != nil && !errors.Is(err, record.ErrUnavailable) && ctx.Err() == nil {
		// It could not be read before either, and must not keep everyone else out.
		s.logger.ErrorContext(ctx, "a damaged thread is left as it is", "user", thread.UserID, "thread", thread.ThreadID, "error", err)
		return nil
	}
	return err
}

// markQuestion notes in a thread's listing, if it has one, that its last turn ended with a question.
func (s *Store) markQuestion(ctx context.Context, thread agent.ThreadKey) error {
	last, err := agent.NewThreads(s.Checkpointer()).Get(ctx, thread, "")
	if err != nil || !last.State.AwaitsAnswer() {
		return err
	}
	err = s.ChangeThread(ctx, thread.UserID, thread.ThreadID, func(t *record.Thread) error {
		t.AwaitsAnswer = true
		return nil
	})
	if errors.Is(err, record.ErrNotFound) {
		return nil
	}
	return err
}

// moveBlobs takes the long strings out of some of a log's records, from seq on.
func (s *Store) moveBlobs(ctx context.Context, thread agent.ThreadKey, seq int) (next int, more bool, err error) {
	long := map[int][]byte{}
	err = s.db.View(ctx, func(tx kv.Tx) error {
		next = seq
		size := 0
		return tx.Scan(kv.Checkpoints, kv.Range{Prefix: threadKey(thread), From: checkpointKey(thread, seq)}, func(_, stored []byte) bool {
			if len(stored) > minBlob && bytes.IndexByte(stored, 0) < 0 { // one with a reference is done
				long[next] = bytes.Clone(stored)
				size += len(stored)
			}
			next++
			more = size >= upgradeBytes
			return !more
		})
	})
	if err != nil || len(long) == 0 {
		return next, false, err
	}
	return next, more, s.updateThread(ctx, thread.UserID, thread.ThreadID, func(tx *meter) (err error) {
		for seq, data := range long {
			k, parts := checkpointKey(thread, seq), longParts(data)
			err = cmp.Or(err, putBlobs(tx, threadKey(thread), data, parts), tx.replace(kv.Checkpoints, k, len(k)+len(data), withReferences(data, parts)))
		}
		return err
	})
}

// recountRecords measures all of a user's records, whatever their account says.
func (s *Store) recountRecords(ctx context.Context, userID string) error {
	return s.updateOwned(ctx, userID, key(userID, "recount", ""), func(tx *meter) error {
		u, err := usages.getOrZero(tx, key(userID))
		tx.forced, tx.grown.Records = true, -u.Records
		for _, t := range metered {
			size, sizeErr := tx.Size(t, key(userID))
			tx.grown.Records, err = tx.grown.Records+size, cmp.Or(err, sizeErr)
		}
		return err
	})
}
