package gateway

import (
	"net/http"
	"slices"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/deerflow-wasm/deerflow/internal/modelconfig"
)

// viewModel names each field that it shows, since the others hold keys and addresses.
func viewModel(m modelconfig.Entry) gin.H {
	return gin.H{
		"name": m.Name, "model": m.Model, "display_name": m.Label(), "description": m.Description,
		"supports_thinking": m.SupportsThinking, "supports_reasoning_effort": m.SupportsReasoningEffort,
		"supports_vision": m.SupportsVision,
	}
}

func (s *Server) models() (all []modelconfig.Entry) {
	for _, m := range s.app.Config.Models {
		all = append(all, m.Entry)
	}
	return all
}

func (s *Server) listModels(c *call) error {
	return c.ok(gin.H{
		"models":      each(s.models(), viewModel),
		"token_usage": gin.H{"enabled": s.app.Config.TokenUsage.Enabled},
	})
}

func (s *Server) getModel(c *call) error {
	name := strings.TrimPrefix(c.Param("name"), "/") // a model's name may have slashes
	i := slices.IndexFunc(s.models(), func(m modelconfig.Entry) bool { return m.Name == name })
	if i < 0 {
		return refuse(http.StatusNotFound, "Model not found.")
	}
	return c.ok(viewModel(s.models()[i]))
}
