package agent

import (
	"context"
	"iter"

	"github.com/deerflow-wasm/deerflow/internal/store/threadrows"
)

// Get returns a thread's checkpoint with the given ID, or its latest if id is "".
// The latest of a thread that has none is the zero Checkpoint.
func (t *Threads) Get(ctx context.Context, key ThreadKey, id string) (Checkpoint, error) {
	w, err := openWriter(ctx, t.store, key, id)
	if err != nil {
		return Checkpoint{}, err
	}
	return w.last, nil
}

// Size returns the [State.Size] of a thread's latest state, and the bytes in its whole history.
func (t *Threads) Size(ctx context.Context, key ThreadKey) (state, history int64, err error) {
	found, err := viewCurrent(ctx, t.store, key, func(h *head, _ threadrows.Reader) error {
		state, history = h.Size, h.Logged
		return nil
	})
	if found || err != nil {
		return state, history, err
	}
	w, err := openWriter(ctx, t.store, key, "")
	if err != nil {
		return 0, 0, err
	}
	return w.head.Size, w.head.Logged, nil
}

// History returns up to limit checkpoints, newest first and from every branch. If
// before is a checkpoint's ID, it returns only those older than that one.
func (t *Threads) History(ctx context.Context, key ThreadKey, before string, limit int) ([]Checkpoint, error) {
	history := []Checkpoint{}
	for c, err := range t.Search(ctx, key, before, limit, nil) {
		if err != nil {
			return nil, err
		}
		history = append(history, c)
	}
	return history, nil
}

// Search is History for a caller that takes one checkpoint at a time, which needs the memory of
// only a few. It ends after an error. match, unless it is nil, chooses among the checkpoints; it
// sees each without its State, Next and Interrupts.
func (t *Threads) Search(ctx context.Context, key ThreadKey, before string, limit int, match func(Checkpoint) bool) iter.Seq2[Checkpoint, error] {
	return func(yield func(Checkpoint, error) bool) {
		if limit == 1 && before == "" && match == nil { // which needs no replay
			if last, err := t.Get(ctx, key, ""); last.ID != "" || err != nil {
				yield(last, err)
			}
			return
		}
		j, err := loadJournal(ctx, t.store, key)
		var wanted []int
		if err == nil {
			wanted, err = j.search(before, limit, match)
		}
		for err == nil && len(wanted) > 0 {
			var points []point
			points, err = j.replay(wanted[:j.oneReplay(wanted)])
			for i := range points {
				if !yield(points[i].checkpoint(), nil) {
					return
				}
			}
			wanted = wanted[len(points):]
		}
		if err != nil {
			yield(Checkpoint{}, err)
		}
	}
}

// search returns the numbers of the records that Search gives.
func (j *journal) search(before string, limit int, match func(Checkpoint) bool) (wanted []int, err error) {
	n, err := j.find(before)
	if before != "" {
		n--
	}
	for ; n > 0 && len(wanted) < limit; n-- {
		if p := j.point(n); !j.entries[n-1].undone && (match == nil || match(p.checkpoint())) {
			wanted = append(wanted, n)
		}
	}
	return wanted, err
}
