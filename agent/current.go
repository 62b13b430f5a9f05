package agent

import (
	"context"
	"encoding/json"
	"reflect"

	"github.com/deerflow-wasm/deerflow/internal/store/threadrows"
)

// stateKeeper is a Checkpointer that keeps each thread's latest state beside its log, as
// deerflow's own does. The log is the truth: with any other Checkpointer, or for a thread
// that has no rows, the state is made by replaying it.
type stateKeeper interface {
	// Commit is Append that also edits the rows, atomically. A nil record edits only them.
	Commit(ctx context.Context, thread ThreadKey, seq int, record []byte, edit threadrows.Edit) error
	// Current lends read the rows.
	Current(ctx context.Context, thread ThreadKey, read func(threadrows.Reader) error) error
	// Outlines reads every record with its long strings left empty, and gives its whole size.
	Outlines(ctx context.Context, thread ThreadKey, each func(outline []byte, size int) error) error
	// Records reads whole records, in the order given.
	Records(ctx context.Context, thread ThreadKey, seqs []int, each func(record []byte) error) error
}

// head is the row that describes a thread's latest checkpoint, and its log.
type head struct {
	point
	Messages int   `json:"messages"`
	Size     int64 `json:"size"` // of the state
	Records  int   `json:"records"`
	Logged   int64 `json:"logged"` // bytes, in all the records
	// ValuesSize is the part of Size that is not messages.
	ValuesSize int64 `json:"values_size,omitempty"`
	Usage      Usage `json:"usage,omitzero"`
}

// value is any other row but a message: a change that sets a part of an empty state, or the position.
type value struct {
	Change *change   `json:"change,omitempty"`
	At     *position `json:"at,omitempty"`
}

// viewCurrent calls read if the thread has a current state, and reports whether it has.
func viewCurrent(ctx context.Context, store Checkpointer, key ThreadKey, read func(*head, threadrows.Reader) error) (found bool, err error) {
	keeper, ok := store.(stateKeeper)
	if !ok {
		return false, nil
	}
	err = keeper.Current(ctx, key, func(rows threadrows.Reader) error {
		data, err := rows.Head()
		if data == nil {
			return err
		}
		found = true
		var h head
		if err := decodeVersioned(data, &h, &h.header); err != nil {
			return err
		}
		return read(&h, rows)
	})
	if err != nil {
		return false, errLoading(key, err)
	}
	return found, nil
}

// readState fills in the head's state and position.
func (h *head) readState(rows threadrows.Reader) error { return h.readPart(rows, 0, h.Messages) }

// readPart is readState with only the messages between two positions.
func (h *head) readPart(rows threadrows.Reader, from, to int) (err error) {
	h.state.Messages, err = readMessages(rows, from, to)
	if err != nil {
		return err
	}
	return rows.Values(func(data []byte) error {
		var v value
		if err := json.Unmarshal(data, &v); err != nil {
			return err
		}
		if v.Change != nil {
			h.state = v.Change.applyValues(h.state)
		}
		if v.At != nil {
			h.at = *v.At
		}
		return nil
	})
}

func readMessages(rows threadrows.Reader, from, to int) (messages []Message, err error) {
	if from == to {
		return nil, nil
	}
	messages = make([]Message, 0, to-from)
	err = rows.Messages(from, to, func(data []byte) error {
		messages = append(messages, Message{})
		return messages[len(messages)-1].UnmarshalJSON(data)
	})
	return messages, err
}

// edit encodes the rows of h. Its messages before position from are stored already. So are the
// values that none of changes sets, unless all is true.
func (h *head) edit(from int, changes []change, all bool) (edit threadrows.Edit, err error) {
	edit = threadrows.Edit{From: from, Values: map[string][]byte{}, AllValues: all}
	for _, m := range h.state.Messages[from:] {
		data, err := m.MarshalJSON()
		if err != nil {
			return edit, err
		}
		edit.Messages = append(edit.Messages, data)
	}
	for name, v := range h.values(changes, all) {
		edit.Values[name], err = marshal(v)
		if err != nil {
			return edit, err
		}
	}
	h.ValuesSize = h.state.sizeOfValues()
	edit.Head, err = marshal(h)
	return edit, err
}

// values gives each custom field a row of its own, since one may be large and another may change at every step.
func (h *head) values(changes []change, all bool) map[string]value {
	s := &h.state
	values := map[string]value{"position": {At: &h.at}}
	putField := func(name string) {
		values["field "+name] = value{Change: &change{Splices: []splice{{Field: name, Text: s.fields[name]}}}}
	}
	builtins := all
	for _, c := range changes {
		for _, edit := range c.Splices {
			putField(edit.Field)
		}
		c.Messages, c.Remove, c.Fields = nil, nil, nil
		builtins = builtins || !reflect.ValueOf(c.storedUpdate).IsZero()
	}
	if all {
		for name := range s.fields {
			putField(name)
		}
	}
	if builtins {
		values["built in"] = value{Change: &change{storedUpdate: storedUpdate{
			Title: s.Title, Artifacts: s.Artifacts, Todos: s.Todos, UploadedFiles: s.UploadedFiles,
			ViewedImages: s.ViewedImages, Sandbox: s.Sandbox, ThreadData: s.ThreadData,
		}}}
	}
	return values
}
