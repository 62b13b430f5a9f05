package gateway

import (
	"cmp"
	"errors"
	"net/http"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/app"
)

// compact takes and gives what DeerFlow's route does. Its "removed" messages stay in the
// thread: they are only no longer sent to the model.
func (s *Server) compact(c *call) error {
	var body struct {
		ModelName string `json:"model_name"`
		AgentName string `json:"agent_name"`
		Force     *bool  `json:"force"`
	}
	if err := c.bind(maxSmallBody, &body); err != nil {
		return err
	}
	if err := unsupported("force: false", body.Force != nil && !*body.Force); err != nil {
		return err
	}
	done, checkpointID, err := s.app.Compact(c.ctx, c.threadKey(), app.AgentOptions{Model: body.ModelName, Name: cmp.Or(body.AgentName, app.AgentOf(c.thread.Metadata))})
	if _, failed := errors.AsType[*agent.ModelError](err); failed {
		return refuse(http.StatusBadGateway, "%s", err).as("compaction_failed")
	} else if err != nil {
		return err
	}
	reply := object{
		"thread_id": c.thread.ID, "checkpoint_id": checkpointID, "compacted": done.Summarised > 0, "summary_updated": done.Summarised > 0,
		"removed_message_count": done.Summarised, "preserved_message_count": done.Kept,
		"total_tokens": done.Context.Tokens, "context_window": done.Context.Window, "reason": nil,
	}
	if done.Summarised == 0 {
		reply["reason"] = "not_enough_messages"
	}
	return c.ok(reply)
}
