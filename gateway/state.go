package gateway

import (
	"cmp"
	"encoding/json"
	"io"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/gateway/internal/langgraph"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

// checkpointID reads each way that clients name a checkpoint: by its ID, by a
// checkpoint object, or by a config that holds one.
type checkpointID string

func (id *checkpointID) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, (*string)(id))
	}
	var named struct {
		langgraph.Checkpoint
		langgraph.Config
	}
	err := json.Unmarshal(data, &named)
	*id = checkpointID(cmp.Or(named.CheckpointID, named.ID, named.Configurable.CheckpointID))
	return err
}

// startingPoint is the part of a request that picks a checkpoint other than the latest.
type startingPoint struct {
	Checkpoint   checkpointID `json:"checkpoint"`
	CheckpointID string       `json:"checkpoint_id"`
}

func (p startingPoint) id() string { return cmp.Or(p.CheckpointID, string(p.Checkpoint)) }

func (s *Server) getState(c *call) error {
	return s.sendState(c, c.param("checkpoint_id"))
}

func (s *Server) getStateAt(c *call) error {
	var body struct {
		startingPoint
		Subgraphs bool     `json:"subgraphs"` // there are none
		Select    []string `json:"select"`
	}
	if err := c.bind(maxSmallBody, &body); err != nil {
		return err
	}
	return s.sendState(c, body.id())
}

func (s *Server) sendState(c *call, id string) error {
	at, err := s.app.Threads.Get(c.ctx, c.threadKey(), id)
	if err != nil {
		return err
	}
	return c.ok(langgraph.NewState(c.thread.ID, &at))
}

func (s *Server) updateState(c *call) error {
	var body struct {
		startingPoint
		Values agent.Update `json:"values"`
		AsNode string       `json:"as_node"` // an update never changes what runs next
	}
	if err := c.bind(maxMessagesBody, &body); err != nil {
		return err
	}
	if len(body.Values.Title) > maxMetadata {
		return invalid("The title exceeds %d KiB.", maxMetadata>>10)
	}
	at, err := s.app.UpdateState(c.ctx, c.threadKey(), body.id(), body.Values)
	if err != nil {
		return missing(err, "Thread")
	}
	state := langgraph.NewState(c.thread.ID, &at)
	return c.ok(struct {
		langgraph.State
		langgraph.Config // which is what the JavaScript client returns
	}{state, langgraph.Config{Configurable: state.Checkpoint.Ref}})
}

func (s *Server) history(c *call) error {
	query := struct {
		Limit      int             `json:"limit"`
		Before     checkpointID    `json:"before"`
		Metadata   record.Metadata `json:"metadata"`
		Checkpoint checkpointID    `json:"checkpoint"` // picks a subgraph, and there are none
		Select     []string        `json:"select"`
	}{Limit: 10}
	if err := c.bind(maxSmallBody, &query); err != nil {
		return err
	}
	if err := (window{Limit: query.Limit}).check(); err != nil {
		return err
	}
	var match func(agent.Checkpoint) bool
	if len(query.Metadata) > 0 {
		match = func(at agent.Checkpoint) bool { return includes(checkpointMetadata(at), query.Metadata) }
	}

	// Each entry holds the whole conversation, so read and encode one at a time.
	encoder, separator := json.NewEncoder(c.Writer), "["
	for at, err := range s.app.Threads.Search(c.ctx, c.threadKey(), string(query.Before), query.Limit, match) {
		if err != nil {
			return err
		}
		c.setHeader("Content-Type", "application/json")
		_, err := io.WriteString(c.Writer, separator)
		if err := cmp.Or(err, encoder.Encode(langgraph.NewState(c.thread.ID, &at))); err != nil {
			return err
		}
		separator = ","
	}
	if separator == "[" {
		return c.ok([]langgraph.State{})
	}
	_, err := io.WriteString(c.Writer, "]")
	return err
}

func checkpointMetadata(at agent.Checkpoint) (m record.Metadata) {
	data, _ := json.Marshal(langgraph.NewState("", &at).Metadata) // strings and a number
	_ = json.Unmarshal(data, &m)
	return m
}
