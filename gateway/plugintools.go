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

// listPluginTools leaves out what the guardrails deny, and lists nothing of a plugin that is disabled or switched off.
func (s *Server) listPluginTools(c *call) error {
	namespace := c.param("namespace")
	if _, ok := s.app.Registry.Plugin(namespace); !ok {
		return pluginError(c, "tool", runtime.ErrNoPlugin)
	}
	tools, err := s.app.PluginTools(c.ctx, c.user.ID)
	if err != nil {
		return err
	}
	tools = slices.DeleteFunc(tools, func(t app.PluginTool) bool { return t.Namespace != namespace })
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
	if questions, ok := errors.AsType[app.Questions](err); ok {
		var asked []string
		for _, question := range questions {
			asked = append(asked, question.Plugin+": "+question.Text)
		}
		return refuse(http.StatusPreconditionRequired, "%s", questions.Text()).as("tool_asks", "questions", strings.Join(asked, "\n"))
	}
	switch {
	case errors.Is(err, app.ErrSwitchedOff):
		return refuse(http.StatusForbidden, "You have switched this plugin off.").as("plugin_switched_off")
	case errors.Is(err, app.ErrWithheld):
		return refuse(http.StatusBadGateway, "%s", err).as("tool_result_withheld")
	case errors.Is(err, app.ErrRefused):
		return refuse(http.StatusForbidden, "%s", err).asCause(err, "tool_denied")
	case errors.Is(err, app.ErrNeedsApproval):
		return refuse(http.StatusPreconditionRequired, "This tool needs approval. Once the user has agreed, repeat the call with approved=true.").as("tool_needs_approval")
	case errors.Is(err, runtime.ErrSchema):
		_, why, _ := strings.Cut(app.ToolFailure(err), ". ")
		return invalid("%s", app.ToolFailure(err)).as("tool_input_invalid", "why", why)
	case errors.Is(err, runtime.ErrResultTooLarge):
		return refuse(http.StatusBadGateway, "%s", app.ToolFailure(err)).as("tool_result_too_large")
	}
	return pluginError(c, "tool", err)
}
