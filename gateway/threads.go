package gateway

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"time"

	"github.com/google/uuid"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/app"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

// maxMetadata bounds a thread's or a run's metadata, which every listing reads.
const maxMetadata = 64 << 10

type threadView struct {
	ThreadID       string                       `json:"thread_id"`
	Status         record.ThreadStatus          `json:"status"`
	AwaitsAnswer   bool                         `json:"awaits_answer"`
	Metadata       record.Metadata              `json:"metadata"`
	Values         any                          `json:"values"`
	Interrupts     map[string][]agent.Interrupt `json:"interrupts"` // by task ID
	CreatedAt      time.Time                    `json:"created_at"`
	UpdatedAt      time.Time                    `json:"updated_at"`
	StateUpdatedAt time.Time                    `json:"state_updated_at"`
}

// listedThread describes t without reading its checkpoints.
func listedThread(t record.Thread) threadView {
	return threadView{
		ThreadID: t.ID, Status: t.Status, Metadata: t.Metadata, Values: listedValues(t), Interrupts: map[string][]agent.Interrupt{},
		CreatedAt: t.CreatedAt, UpdatedAt: t.UpdatedAt, StateUpdatedAt: t.UpdatedAt, AwaitsAnswer: t.AwaitsAnswer,
	}
}

func listedValues(t record.Thread) record.Metadata {
	values := record.Metadata{}
	if t.Title != "" {
		values["title"], _ = json.Marshal(t.Title) // a string always encodes
	}
	return values
}

func (s *Server) getThread(c *call) error {
	last, err := s.app.Threads.Get(c.ctx, agent.ThreadKey{UserID: c.user.ID, ThreadID: c.thread.ID}, "")
	if err != nil {
		return err
	}
	return c.ok(threadAt(c.thread, last))
}

func threadAt(t record.Thread, last agent.Checkpoint) threadView {
	view := listedThread(t)
	if last.ID != "" {
		view.Values, view.StateUpdatedAt = last.State, last.CreatedAt
	}
	if len(last.Interrupts) > 0 {
		view.Interrupts[last.ID] = last.Interrupts
	}
	return view
}

func (s *Server) createThread(c *call) (err error) {
	body := struct {
		ThreadID    string          `json:"thread_id"`
		Metadata    record.Metadata `json:"metadata"`
		IfExists    string          `json:"if_exists"`
		AssistantID string          `json:"assistant_id"` // DeerFlow's; each run names its own
	}{ThreadID: uuid.NewString()}
	if err := c.bind(maxDocumentBody, &body); err != nil {
		return err
	}
	if err := oneOf("if_exists", body.IfExists, "do_nothing", "raise"); err != nil {
		return err
	}
	c.thread, err = s.addThread(c, body.ThreadID, body.Metadata)
	if errors.Is(err, record.ErrExists) {
		if body.IfExists == "raise" {
			return refuse(http.StatusConflict, "Thread already exists.")
		}
		c.thread, err = s.app.Store.Thread(c.ctx, c.user.ID, body.ThreadID)
	}
	if err != nil {
		return err
	}
	return s.weighed(readsState, s.getThread)(c)
}

func (s *Server) addThread(c *call, id string, metadata record.Metadata) (record.Thread, error) {
	metadata, err := mergeMetadata(nil, metadata)
	if err := cmp.Or(checkThreadID(id), err); err != nil {
		return record.Thread{}, err
	}
	return s.app.AddThread(c.ctx, agent.ThreadKey{UserID: c.user.ID, ThreadID: id}, metadata)
}

func checkThreadID(id string) error {
	if !app.ValidThreadID(id) {
		return invalid(`A thread's id is 1 to 64 letters, digits, "_" or "-".`)
	}
	return nil
}

func (s *Server) patchThread(c *call) error {
	var body struct {
		Metadata record.Metadata `json:"metadata"`
	}
	if err := c.bind(maxDocumentBody, &body); err != nil {
		return err
	}
	err := s.app.ChangeThread(c.ctx, c.threadKey(), func(t *record.Thread) (err error) {
		t.Metadata, err = mergeMetadata(t.Metadata, body.Metadata)
		t.UpdatedAt = time.Now().UTC()
		c.thread = *t
		return err
	})
	if err != nil {
		return err
	}
	return s.getThread(c)
}

// mergeMetadata returns a new map, never nil, in which added's keys replace old's.
func mergeMetadata(old, added record.Metadata) (record.Metadata, error) {
	merged, size := record.Metadata{}, 0
	maps.Copy(merged, old)
	maps.Copy(merged, added)
	for key, value := range merged {
		size += len(key) + len(value)
	}
	if size > maxMetadata {
		return nil, refuse(http.StatusRequestEntityTooLarge, "Metadata exceeds %d KiB.", maxMetadata>>10)
	}
	return merged, nil
}

func (s *Server) deleteThread(c *call) error {
	if err := s.app.DeleteThread(c.ctx, c.threadKey()); err != nil {
		return err
	}
	return c.ok(object{"success": true, "message": "Thread deleted."})
}
