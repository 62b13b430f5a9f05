package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"regexp"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/google/uuid"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/record"
)

// maxMetadata bounds a thread's or a run's metadata, which every listing reads.
const maxMetadata = 64 << 10

var threadID = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

type threadView struct {
	ThreadID       string                       `json:"thread_id"`
	Status         record.ThreadStatus          `json:"status"`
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
		CreatedAt: t.CreatedAt, UpdatedAt: t.UpdatedAt, StateUpdatedAt: t.UpdatedAt,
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
	last, err := s.parts.Threads.Get(c.ctx, agent.ThreadKey{UserID: c.user.ID, ThreadID: c.thread.ID}, "")
	if err != nil {
		return err
	}
	view := listedThread(c.thread)
	if last.ID != "" {
		view.Values, view.StateUpdatedAt = last.State, last.CreatedAt
	}
	if len(last.Interrupts) > 0 {
		view.Interrupts[last.ID] = last.Interrupts
	}
	return c.ok(view)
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
		c.thread, err = s.parts.Store.Thread(c.ctx, c.user.ID, body.ThreadID)
	}
	if err != nil {
		return err
	}
	return s.getThread(c)
}

func (s *Server) addThread(c *call, id string, metadata record.Metadata) (t record.Thread, err error) {
	if !threadID.MatchString(id) {
		return t, invalid(`A thread's id is 1 to 64 letters, digits, "_" or "-".`)
	}
	now := time.Now().UTC()
	t = record.Thread{UserID: c.user.ID, ID: id, Status: record.ThreadIdle, CreatedAt: now, UpdatedAt: now}
	if t.Metadata, err = mergeMetadata(nil, metadata); err != nil {
		return t, err
	}
	return t, s.parts.Store.AddThread(c.ctx, t)
}

func (s *Server) patchThread(c *call) error {
	var body struct {
		Metadata record.Metadata `json:"metadata"`
	}
	if err := c.bind(maxDocumentBody, &body); err != nil {
		return err
	}
	err := s.parts.Store.ChangeThread(c.ctx, c.user.ID, c.thread.ID, func(t *record.Thread) (err error) {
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
	key := c.threadKey()
	if err := s.runner.Evict(c.ctx, key, func(held context.Context) error { return s.removeThread(held, key) }); err != nil {
		return err
	}
	return c.ok(gin.H{"success": true, "message": "Thread deleted."})
}

// removeThread deletes the listing last, so that a deletion which is cut short can be repeated.
func (s *Server) removeThread(ctx context.Context, key agent.ThreadKey) error {
	if err := s.parts.Threads.Delete(ctx, key); err != nil {
		return err
	}
	if err := s.files(key).Remove(); err != nil {
		return err
	}
	return s.parts.Store.RemoveThread(ctx, key.UserID, key.ThreadID)
}
