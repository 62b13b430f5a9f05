package gateway

import (
	"encoding/json"
	"net/http"
	"strings"

	"github.com/deerflow-wasm/deerflow/internal/app"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

func (s *Server) assistant(id string) object {
	return object{
		"assistant_id": id, "graph_id": id, "name": id, "description": "The lead agent.", "version": 1,
		"config": object{}, "context": object{}, "metadata": assistantMetadata, "created_at": s.started, "updated_at": s.started,
	}
}

var assistantMetadata = record.Metadata{"created_by": json.RawMessage(`"system"`)}

func (s *Server) getAssistant(c *call) error {
	if c.param("assistant_id") != app.LeadAgentID {
		return refuse(http.StatusNotFound, "Assistant not found.").as("agent_not_found")
	}
	return c.ok(s.assistant(app.LeadAgentID))
}

func (s *Server) searchAssistants(c *call) error {
	query := struct {
		window
		GraphID  string          `json:"graph_id"`
		Name     string          `json:"name"`
		Metadata record.Metadata `json:"metadata"`
		// One assistant is always in order.
		SortBy    string   `json:"sort_by"`
		SortOrder string   `json:"sort_order"`
		Select    []string `json:"select"`
	}{window: window{Limit: 10}, GraphID: app.LeadAgentID}
	if err := c.bind(maxSmallBody, &query); err != nil {
		return err
	}
	if err := query.check(); err != nil {
		return err
	}
	var found []string
	if query.GraphID == app.LeadAgentID && strings.Contains(app.LeadAgentID, strings.ToLower(query.Name)) && includes(assistantMetadata, query.Metadata) {
		found = []string{app.LeadAgentID}
	}
	return c.ok(page(query.window, found, s.assistant))
}
