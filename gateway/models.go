package gateway

import (
	"net/http"
	"slices"

	"github.com/deerflow-wasm/deerflow/internal/app"
)

func viewModel(m app.ModelInfo) object {
	return object{
		"name": m.Name, "model": m.Model, "display_name": m.DisplayName, "description": m.Description,
		"supports_thinking": m.SupportsThinking, "supports_reasoning_effort": m.SupportsReasoningEffort,
		"supports_vision": m.SupportsVision,
	}
}

func (s *Server) listModels(c *call) error {
	return c.ok(object{
		"models":      each(s.app.Models(), viewModel),
		"token_usage": object{"enabled": s.app.Config.TokenUsage.Enabled},
	})
}

func (s *Server) getModel(c *call) error {
	name := c.param("name") // a model's name may have slashes
	i := slices.IndexFunc(s.app.Models(), func(m app.ModelInfo) bool { return m.Name == name })
	if i < 0 {
		return refuse(http.StatusNotFound, "Model not found.").as("not_found")
	}
	return c.ok(viewModel(s.app.Models()[i]))
}
