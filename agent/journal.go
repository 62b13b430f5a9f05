package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// journal is the shape of a thread's log: each record's header, without its changes. A
// record's number is its index plus one, and number 0 is the empty thread.
type journal struct {
	key     ThreadKey
	entries []entry
	// fetch reads the records at some indexes, in the order given.
	fetch func(indexes []int, each func(record []byte) error) error
}

type entry struct {
	header
	size   int // of the whole record
	undone bool
}

func loadJournal(ctx context.Context, store Checkpointer, key ThreadKey) (*journal, error) {
	j := &journal{key: key}
	var err error
	if keeper, ok := store.(stateKeeper); ok {
		j.fetch = func(indexes []int, each func([]byte) error) error { return keeper.Records(ctx, key, indexes, each) }
		err = keeper.Outlines(ctx, key, j.add)
	} else if store != nil {
		err = j.loadWhole(ctx, store)
	}
	if err != nil {
		return nil, errLoading(key, err)
	}
	undone := map[string]int{}
	for i, e := range j.entries {
		if e.Undo {
			undone[e.RunID] = i + 1
		}
	}
	j.undo(undone)
	return j, nil
}

func errLoading(key ThreadKey, cause error) error {
	return fmt.Errorf("load thread %q: %w", key.ThreadID, cause)
}

func (j *journal) loadWhole(ctx context.Context, store Checkpointer) error {
	records, err := store.Load(ctx, j.key)
	for i := 0; i < len(records) && err == nil; i++ {
		err = j.add(records[i], len(records[i]))
	}
	j.fetch = func(indexes []int, each func([]byte) error) (err error) {
		for i := 0; i < len(indexes) && err == nil; i++ {
			err = each(records[indexes[i]])
		}
		return err
	}
	return err
}

func (j *journal) add(outline []byte, size int) error {
	e := entry{size: size}
	if err := decodeVersioned(outline, &e.header, &e.header); err != nil {
		return fmt.Errorf("record %d: %w", len(j.entries), err)
	}
	if e.Parent < 0 || e.Parent > len(j.entries) {
		return fmt.Errorf("record %d: its parent is missing", len(j.entries))
	}
	j.entries = append(j.entries, e)
	return nil
}

// undo hides each run's records up to the number given for it, and those that were built on them.
func (j *journal) undo(upTo map[string]int) {
	for i := range j.entries {
		e := &j.entries[i]
		e.undone = e.undone || i < upTo[e.RunID] || e.Parent > 0 && j.entries[e.Parent-1].undone
	}
}

func (j *journal) size() (total int64) {
	for _, e := range j.entries {
		total += int64(e.size)
	}
	return total
}

// find returns the number of the checkpoint with the given ID, or of the head for "".
func (j *journal) find(id string) (int, error) {
	for n := len(j.entries); n > 0; n-- {
		if e := &j.entries[n-1]; !e.undone && (id == "" || id == e.ID) {
			return n, nil
		}
	}
	if id != "" {
		return 0, fmt.Errorf("%w: %q", ErrNoCheckpoint, id)
	}
	return 0, nil
}

// point is a thread at one of its records.
type point struct {
	header
	Number   int    `json:"number"`
	ParentID string `json:"parent_id,omitempty"`

	state State
	at    position
}

// point describes record n, all but its state and position.
func (j *journal) point(n int) point {
	if n == 0 {
		return point{}
	}
	p := point{header: j.entries[n-1].header, Number: n}
	if p.Parent > 0 {
		p.ParentID = j.entries[p.Parent-1].ID
	}
	return p
}

func (p *point) checkpoint() Checkpoint {
	return Checkpoint{
		ID: p.ID, ParentID: p.ParentID, RunID: p.RunID, CreatedAt: p.Time, Source: p.Source, Step: p.Step,
		State: p.state.shared(), Next: p.at.Next, Interrupts: p.at.Interrupts,
	}
}

// read returns the thread at record n.
func (j *journal) read(n int) (point, error) {
	if n == 0 {
		return point{}, nil
	}
	points, err := j.replay([]int{n})
	if err != nil {
		return point{}, err
	}
	return points[0], nil
}

// line returns the indexes of record n and its ancestors, oldest first.
func (j *journal) line(n int) (line []int) {
	for ; n > 0; n = j.entries[n-1].Parent {
		line = append(line, n-1)
	}
	slices.Reverse(line)
	return line
}

var errReplaced = errors.New("it was deleted while it was being read")

// replay returns the thread at some records, each of which is an ancestor of the one before.
// It holds one record at a time, so what was replaced or removed along the way takes no memory.
func (j *journal) replay(wanted []int) ([]point, error) {
	line := j.line(wanted[0])
	points := make([]point, len(wanted))
	var b builder
	unread := line
	err := j.fetch(line, func(data []byte) error {
		n := unread[0] + 1
		unread = unread[1:]
		var r record
		if err := decodeVersioned(data, &r, &r.header); err != nil {
			return fmt.Errorf("record %d: %w", n-1, err)
		}
		if r.ID != j.entries[n-1].ID {
			return errReplaced
		}
		for i := range r.Changes {
			b.apply(&r.Changes[i])
		}
		if last := len(wanted) - 1; n == wanted[last] {
			points[last] = j.point(n)
			points[last].state, points[last].at = b.state(), r.At
			wanted = wanted[:last]
		}
		return nil
	})
	if err == nil && len(unread) > 0 {
		err = errReplaced
	}
	if err != nil {
		return nil, errLoading(j.key, err)
	}
	return points, nil
}

// One replay gives at most so many checkpoints, and spans at most so many bytes of records
// between them, since it holds them all at once.
const (
	maxReplayPoints = 32
	maxReplayBytes  = 32 << 20
)

// oneReplay counts how many records at the start of wanted, which is newest first, replay can take together.
func (j *journal) oneReplay(wanted []int) int {
	count, n, bytes := 1, wanted[0], 0
	for ; count < min(len(wanted), maxReplayPoints); count++ {
		for ; n > wanted[count]; n = j.entries[n-1].Parent {
			bytes += j.entries[n-1].size
		}
		if n != wanted[count] || bytes > maxReplayBytes {
			break
		}
	}
	return count
}
