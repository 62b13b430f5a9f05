package runs

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

// topic names the questions below. During an upgrade nodes of two versions exchange
// them, so add to them and change nothing.
const topic = "runs"

const (
	verbFind   = "find"
	verbYield  = "yield"
	verbCancel = "cancel"
	verbWait   = "wait"
	verbRead   = "read"
	verbLeave  = "leave"
)

const (
	// maxPatience is how long a node keeps a question. The asker then asks again, so no
	// wait outlives an asker that has died.
	maxPatience = 5 * time.Second
	// A reply takes no more events once it has so many bytes of them.
	maxReplyBytes = 1 << 20
)

type question struct {
	Verb          string
	Thread        agent.ThreadKey
	Run           string        `json:",omitempty"`
	OnlyTemporary bool          `json:",omitempty"`
	Strategy      Strategy      `json:",omitempty"`
	Reader        string        `json:",omitempty"`
	LastID        string        `json:",omitempty"`
	Patience      time.Duration `json:",omitempty"`
}

func (q question) encode() []byte {
	data, _ := json.Marshal(q) // strings and numbers
	return data
}

// reply comes only from the node that has the run.
type reply struct {
	Record  record.Run      `json:",omitzero"`
	Refused bool            `json:",omitempty"`
	Ended   bool            `json:",omitempty"`
	Events  []encodedEvent  `json:",omitempty"`
	Values  json.RawMessage `json:",omitempty"`
	Error   string          `json:",omitempty"`
}

type encodedEvent struct {
	ID, Name string
	Data     json.RawMessage
}

// answer does for another node what its Handle was asked to.
func (r *Runner) answer(ctx context.Context, request []byte) []byte {
	var q question
	if json.Unmarshal(request, &q) != nil {
		return nil
	}
	run := r.local(q.Thread, q.Run)
	switch q.Verb {
	case verbYield:
		run = r.holder(q.Thread)
	case verbLeave:
		r.bookmarks.remove(q.Reader)
	}
	if run == nil || q.OnlyTemporary && !run.temporary {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, maxPatience)
	defer cancel()
	said, err := r.act(ctx, run, q)
	var data []byte
	if err == nil || errors.Is(err, ctx.Err()) {
		data, err = json.Marshal(said)
	}
	if err != nil {
		data, _ = json.Marshal(reply{Error: err.Error()})
	}
	return data
}

func (r *Runner) act(ctx context.Context, run *Run, q question) (said reply, err error) {
	switch q.Verb {
	case verbFind:
		said.Record = run.Record()
	case verbYield:
		said.Refused = errors.Is(run.yield(ctx, q.Strategy), agent.ErrBusy)
	case verbCancel:
		said.Refused = !run.stop(q.Strategy == Rollback)
	case verbWait:
		var result Result
		result, err = run.Wait(ctx)
		if err == nil {
			said.Record, said.Ended = run.Record(), true
			said.Values, err = json.Marshal(result.Values)
		}
	case verbRead:
		r.bookmarks.move(q.Reader, run.Follow(q.LastID))
		stream := run.Follow(q.LastID)
		defer stream.Close()
		return read(ctx, stream, q.Patience)
	default:
		err = errors.New("it does not know the question " + q.Verb)
	}
	return said, err
}

// read waits for one batch of events, and adds those that are there already.
func read(ctx context.Context, stream Stream, patience time.Duration) (said reply, err error) {
	for size := 0; !said.Ended; patience = 0 {
		events, ended, err := stream.Next(ctx, patience)
		for _, e := range events {
			if size >= maxReplyBytes {
				return said, nil
			}
			data, err := json.Marshal(e.Data)
			if err != nil {
				return said, err
			}
			said.Events, size = append(said.Events, encodedEvent{e.ID, e.Name, data}), size+len(e.ID)+len(data)
		}
		said.Ended = ended
		if len(events) == 0 {
			return said, err
		}
	}
	return said, nil
}
