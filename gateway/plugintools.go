package gateway

import (
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/internal/app"
	"github.com/deerflow-wasm/deerflow/runtime"
)

type toolView struct {
	Name          string          `json:"name"`
	ModelName     string          `json:"model_name"`
	Description   string          `json:"description"`
	InputSchema   json.RawMessage `json:"input_schema"`
	NeedsApproval bool            `json:"needs_approval"`
}

// listPluginTools leaves out what the guardrails deny, and so lists nothing of a disabled plugin.
func (s *Server) listPluginTools(c *call) error {
	namespace := c.param("namespace")
	if _, ok := s.app.Registry.Plugin(namespace); !ok {
		return pluginError(c, "tool", runtime.ErrNoPlugin)
	}
	tools := slices.DeleteFunc(s.app.PluginTools(), func(t app.PluginTool) bool { return t.Namespace != namespace })
	return c.ok(object{"tools": each(tools, func(t app.PluginTool) toolView {
		return toolView{t.Name, t.ModelName, t.Description, t.InputSchema, t.NeedsApproval}
	})})
}

// callPluginTool is a call from the model, made by the user.
func (s *Server) callPluginTool(c *call) error {
	input, err := pluginInput(c)
	if err != nil {
		return err
	}
	request := app.ToolCall{
		Principal: c.principal(), Namespace: c.param("namespace"), Name: c.param("name"), Input: input, ThreadID: c.query("thread_id"),
	}
	if request.Approved, err = c.flag("approved"); err != nil {
		return err
	}
	if request.ThreadID != "" {
		if _, err := s.app.Store.Thread(c.ctx, c.user.ID, request.ThreadID); err != nil {
			return missing(err, "Thread")
		}
	}
	result, err := s.app.CallTool(c.ctx, request)
	if err != nil {
		return toolError(c, err)
	}
	c.send(http.StatusOK, "application/json", result)
	return nil
}

func toolError(c *call, err error) error {
	switch {
	case errors.Is(err, app.ErrRefused):
		return refuse(http.StatusForbidden, "%s", err)
	case errors.Is(err, app.ErrNeedsApproval):
		return refuse(http.StatusPreconditionRequired, "This tool needs approval. Once the user has agreed, repeat the call with approved=true.")
	case errors.Is(err, runtime.ErrSchema):
		// These words are the validator's, about the caller's own input and a schema that they may read.
		_, why, _ := strings.Cut(err.Error(), runtime.ErrSchema.Error())
		return invalid("Invalid plugin tool input%.1000s", why)
	case errors.Is(err, runtime.ErrResultTooLarge):
		return refuse(http.StatusBadGateway, "%s", app.ToolFailure(err))
	}
	return pluginError(c, "tool", err)
}
