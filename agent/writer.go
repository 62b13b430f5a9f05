package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/deerflow-wasm/deerflow/internal/store/threadrows"
)

// writer grows a thread from one of its checkpoints. Its holder has the thread's lock.
type writer struct {
	store Checkpointer // nil: nothing is kept
	key   ThreadKey

	head    head       // the newest checkpoint on this line
	last    Checkpoint // the same, for handing out
	current bool       // the store's rows are those of head

	state   State // head's, with changes applied
	at      position
	changes []change
	builder builder

	// wasStarted is the position's Started as it is stored, for a writer that replayed the log.
	wasStarted bool
	// rewound, unless it is nil, is reported in place of the first of changes. That one begins a branch
	// from an old checkpoint, and readers need the difference from the state that they last saw.
	rewound *Update
}

func openWriter(ctx context.Context, store Checkpointer, key ThreadKey, from string) (*writer, error) {
	var latest *head
	_, err := viewCurrent(ctx, store, key, func(h *head, rows threadrows.Reader) error {
		if from != "" && from != h.ID {
			return nil
		}
		latest = h
		return h.readState(rows)
	})
	if err != nil {
		return nil, err
	}
	if latest != nil {
		return newWriter(store, key, *latest, true), nil
	}
	j, err := loadJournal(ctx, store, key)
	if err != nil {
		return nil, err
	}
	return j.writer(store, from)
}

// writer replays the log up to a checkpoint.
func (j *journal) writer(store Checkpointer, from string) (*writer, error) {
	n, err := j.find(from)
	if err != nil {
		return nil, err
	}
	return j.writerAt(store, n)
}

func (j *journal) writerAt(store Checkpointer, n int) (*writer, error) {
	p, err := j.read(n)
	if err != nil {
		return nil, err
	}
	// Going back to an earlier checkpoint is a request to do its next step again.
	latest, _ := j.find("")
	started := p.at.Started
	p.at.Started = started && n == latest
	h := head{point: p, Messages: len(p.state.Messages), Size: p.state.Size(), Records: len(j.entries), Logged: j.size()}
	h.Usage = usageOf(p.state.Messages)
	w := newWriter(store, j.key, h, false)
	w.wasStarted = started
	return w, nil
}

func newWriter(store Checkpointer, key ThreadKey, h head, current bool) *writer {
	return &writer{store: store, key: key, head: h, last: h.checkpoint(), current: current, state: h.state, at: h.at, builder: newBuilder(h.state)}
}

func (w *writer) update(u Update) error {
	c, err := settle(w.state, u)
	if err == nil && len(u.values()) > 0 {
		w.add(c)
	}
	return err
}

// appendMessages adds well-formed messages whose IDs are known to be new.
func (w *writer) appendMessages(messages ...Message) {
	if len(messages) > 0 {
		w.add(change{storedUpdate: storedUpdate{Messages: messages}, Fresh: true})
	}
}

func (w *writer) add(c change) {
	w.builder.apply(&c)
	w.state = w.builder.state()
	w.changes = append(w.changes, c)
}

// commit stores the changes and the position as a checkpoint, and returns the changes.
func (w *writer) commit(ctx context.Context, runID, source string) (Update, error) {
	r := &record{Changes: w.changes, At: w.at, header: header{
		Version: formatVersion, ID: uuid.Must(uuid.NewV7()).String(), Parent: w.head.Number, RunID: runID, Time: time.Now().UTC(), Source: source,
	}}
	if r.Parent > 0 {
		r.Step = w.head.Step + 1
	}
	next := w.head
	next.point = point{header: r.header, Number: w.head.Records + 1, ParentID: w.head.ID, state: w.state, at: w.at}
	next.Messages, next.Size, next.Usage = len(w.state.Messages), w.size(), w.usage()
	if next.Size > max(maxStateSize, w.head.Size) {
		return Update{}, errStateTooLarge
	}
	if err := w.save(ctx, r, &next); err != nil {
		return Update{}, err
	}
	var all Update
	if w.rewound != nil {
		all, w.changes, w.rewound = *w.rewound, w.changes[1:], nil
	}
	for _, c := range w.changes {
		all = all.then(Update(c.storedUpdate))
	}
	w.head, w.last, w.current = next, next.checkpoint(), true
	w.changes, w.builder.unchanged = nil, next.Messages
	return all, nil
}

// size is State.Size, which looks only at the new messages if the others are as they were.
func (w *writer) size() int64 {
	if w.builder.unchanged < w.head.Messages {
		return w.state.Size()
	}
	return w.head.Size - w.head.state.sizeOfValues() + w.state.sizeOfValues() + sizeOfMessages(w.state.Messages[w.head.Messages:])
}

// usage is usageOf the state's messages, counted likewise.
func (w *writer) usage() Usage {
	if w.builder.unchanged < w.head.Messages {
		return usageOf(w.state.Messages)
	}
	return w.head.Usage.Add(usageOf(w.state.Messages[w.head.Messages:]))
}

// save appends r, unless it is nil, and counts it in next, which becomes the thread's current state.
func (w *writer) save(ctx context.Context, r *record, next *head) error {
	if w.store == nil {
		next.Records++
		return nil
	}
	if err := w.write(ctx, r, next); err != nil {
		return fmt.Errorf("save thread %q: %w", w.key.ThreadID, err)
	}
	return nil
}

func (w *writer) write(ctx context.Context, r *record, next *head) (err error) {
	var data []byte
	if r != nil {
		data, err = marshal(r)
		if err != nil {
			return err
		}
		if !json.Valid(data) { // storing it would make the whole thread unreadable
			return fmt.Errorf("%w: its JSON is nested too deeply", ErrInvalidInput)
		}
		next.Records++
		next.Logged += int64(len(data))
	}
	keeper, ok := w.store.(stateKeeper)
	if !ok {
		return w.store.Append(ctx, w.key, w.head.Records, data)
	}
	stored := 0
	if w.current {
		stored = w.builder.unchanged
	}
	edit, err := next.edit(stored, w.changes, !w.current)
	if err != nil {
		return err
	}
	return keeper.Commit(ctx, w.key, w.head.Records, data, edit)
}
