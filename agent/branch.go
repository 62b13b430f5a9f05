package agent

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/deerflow-wasm/deerflow/internal/store/threadrows"
)

// ErrChanged means that a request was made for a state that the thread has since left.
var ErrChanged = errors.New("the conversation has changed since it was read")

// fork is a place at which a conversation has gone on in more than one way.
type fork struct {
	// After is the ID of the last message that the branches share. It is empty if they share none.
	After string `json:"after"`
	// Tips has the latest checkpoint of each branch, oldest branch first. Only the branch that the
	// state belongs to can grow, so its entry is empty, and the others stay true.
	Tips []string `json:"tips"`
}

// forksField has the forks along a state's own messages. Keeping them in the state means that
// showing them reads no history, and that a rollback undoes them.
var forksField = Field[[]fork]{Name: "branches"}

// forksOf splits a state's forks into those before the message at a position, the one there, and those
// after it. A client may have written the field, so an entry that makes no sense is left out.
func forksOf(s State, position int) (before []fork, at fork, after []fork) {
	at.Tips = []string{""}
	if position > 0 {
		at.After = s.Messages[position-1].ID
	}
	all, _ := forksField.Get(s)
	if len(all) == 0 {
		return nil, at, nil
	}
	next := make(map[string]int, len(s.Messages)+1)
	next[""] = 0
	for i := range s.Messages {
		next[s.Messages[i].ID] = i + 1
	}
	for _, f := range all {
		switch place, known := next[f.After]; {
		case !known || !slices.Contains(f.Tips, ""):
		case place < position:
			before = append(before, f)
		case place == position:
			at = f
		default:
			after = append(after, f)
		}
	}
	return before, at, after
}

// forked returns the forks of a new branch that keeps s's messages up to a position. tip is s's checkpoint.
func forked(s State, position int, tip string) FieldUpdate {
	forks, at, _ := forksOf(s, position)
	at.Tips[slices.Index(at.Tips, "")] = tip
	at.Tips = append(at.Tips, "")
	return forksField.Set(append(forks, at))
}

func (m *Message) fromPerson() bool { return m.Role == RoleHuman && !m.Hidden }

// turnStart returns the position of the first message that answers the last of a person's in messages.
func turnStart(messages []Message) int {
	start := len(messages)
	for start > 0 && !messages[start-1].fromPerson() {
		start--
	}
	return start
}

func indexOf(messages []Message, id string) int {
	return slices.IndexFunc(messages, func(m Message) bool { return m.ID == id })
}

// branchOff returns a writer for a new branch that lacks a message of w's: see [Input.Replace].
// Nothing is stored until that writer commits.
func (w *writer) branchOff(ctx context.Context, messageID string) (*writer, error) {
	old := w.state
	cut := indexOf(old.Messages, messageID)
	if cut < 0 {
		return nil, fmt.Errorf("%w: it has no message %.80q", ErrChanged, messageID)
	}
	if !old.Messages[cut].fromPerson() {
		cut = turnStart(old.Messages[:cut])
	}
	j, err := loadJournal(ctx, w.store, w.key)
	if err != nil {
		return nil, err
	}
	// The todo list, the summary and the other values go back to what they were at that message.
	n, err := j.beforeMessage(w.head.Number, old.Messages[cut].ID)
	if err != nil {
		return nil, err
	}
	branch, err := j.writerAt(w.store, n)
	if err != nil {
		return nil, err
	}
	// That record may have brought some of the messages that are kept, and a later one may have edited them.
	then, same := branch.state.Messages, 0
	for same < min(cut, len(then)) && reflect.DeepEqual(then[same], old.Messages[same]) {
		same++
	}
	forks := []FieldUpdate{forked(old, cut, w.head.ID)}
	if err := branch.update(Update{Remove: idsOf(then[same:]), Messages: old.Messages[same:cut], Title: old.Title, Fields: forks}); err != nil {
		return nil, err
	}
	branch.at = position{}
	branch.rewound = &Update{Remove: idsOf(old.Messages[cut:]), Fields: forks}
	return branch, nil
}

func idsOf(messages []Message) (ids []string) {
	for i := range messages {
		ids = append(ids, messages[i].ID)
	}
	return ids
}

// beforeMessage returns the parent of the record that first brought a message, among n and its ancestors.
func (j *journal) beforeMessage(n int, messageID string) (parent int, err error) {
	found := errors.New("found")
	err = j.fetch(j.line(n), func(data []byte) error {
		var r record
		if err := decodeVersioned(data, &r, &r.header); err != nil {
			return err
		}
		if slices.ContainsFunc(r.Changes, func(c change) bool { return indexOf(c.Messages, messageID) >= 0 }) {
			parent = r.Parent
			return found
		}
		return nil
	})
	if errors.Is(err, found) {
		return parent, nil
	} else if err == nil {
		err = errReplaced
	}
	return 0, errLoading(j.key, err)
}

// SwitchBranch makes another branch the thread's latest state, as it was when it was left, and keeps
// the present one. tip is one of the "tips" in the state's field "branches". The title stays.
func (t *Threads) SwitchBranch(ctx context.Context, key ThreadKey, tip string) (Checkpoint, error) {
	unlock, err := t.lock(key)
	if err != nil {
		return Checkpoint{}, err
	}
	defer unlock()
	left, err := openWriter(ctx, t.store, key, "")
	if err != nil {
		return Checkpoint{}, err
	}
	_, first, rest := forksOf(left.state, 0)
	all := append(rest, first)
	i := slices.IndexFunc(all, func(f fork) bool { return slices.Contains(f.Tips, tip) })
	if i < 0 || tip == "" {
		return Checkpoint{}, fmt.Errorf("%w: it has no branch %.80q", ErrChanged, tip)
	}
	w, err := openWriter(ctx, t.store, key, tip)
	if err != nil {
		return Checkpoint{}, err
	}
	w.at.Started = w.wasStarted // Calls that a crash left open may have run, and no call runs twice.

	forks, at, _ := forksOf(left.state, indexOf(left.state.Messages, all[i].After)+1)
	chosen := slices.Index(at.Tips, tip)
	if chosen < 0 {
		return Checkpoint{}, fmt.Errorf("%w: two of its forks are at one message", ErrInvalidInput)
	}
	at.Tips[slices.Index(at.Tips, "")], at.Tips[chosen] = left.head.ID, ""
	_, _, later := forksOf(w.state, indexOf(w.state.Messages, at.After)+1)
	forks = slices.Concat(forks, []fork{at}, later)
	if err := w.update(Update{Title: left.state.Title, Fields: []FieldUpdate{forksField.Set(forks)}}); err != nil {
		return Checkpoint{}, err
	}
	if _, err := w.commit(ctx, "", sourceUpdate); err != nil {
		return Checkpoint{}, err
	}
	return w.last, nil
}

// LastRun returns the ID of the run that made a checkpoint, or the latest if id is "". For a change
// that no run made, such as a new title, it is the run before that. It is empty if there was none.
func (t *Threads) LastRun(ctx context.Context, key ThreadKey, id string) (runID string, err error) {
	_, err = viewCurrent(ctx, t.store, key, func(h *head, _ threadrows.Reader) error {
		if id == "" || id == h.ID {
			runID = h.RunID
		}
		return nil
	})
	if runID != "" || err != nil {
		return runID, err
	}
	j, err := loadJournal(ctx, t.store, key)
	if err != nil {
		return "", err
	}
	n, err := j.find(id)
	for ; n > 0 && runID == ""; n = j.entries[n-1].Parent {
		runID = j.entries[n-1].RunID
	}
	return runID, err
}
