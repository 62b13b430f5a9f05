package bundle

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/schema"
)

// Handler is a function of the plugin's module that the host can call.
type Handler struct {
	Kind Kind
	// Name is the declared name, which is unique among the plugin's handlers of the kind.
	Name string
	// Export is the module's function that handles the call.
	Export string
	// InputSchema is the declared JSON Schema, compacted. It is nil for a kind that has none.
	InputSchema json.RawMessage

	// ModelName is the name under which the model sees a tool.
	ModelName string
	// Description tells the model what a tool does.
	Description string
	// Group is the tool group that an agent must have to use a tool, if the agent is limited to some.
	Group string

	// On is the point at which a hook runs.
	On hostfuncs.HookPoint
	// Verify, if set, is the signature that a webhook's requests must have.
	Verify *Verify

	schema *schema.Schema
}

// AllowedBy reports whether a plugin that has p may have the handler called.
func (h *Handler) AllowedBy(p hostfuncs.Permissions) bool {
	allowedBy := h.Kind.spec().allowedBy
	return allowedBy == nil || allowedBy(h, p)
}

// CheckResult says how a result is not of the shape that the handler's kind must give.
func (h *Handler) CheckResult(result []byte) error {
	if check := h.Kind.spec().checkResult; check != nil {
		return check(h, result)
	}
	return nil
}

// CheckInput says how an input does not fit InputSchema. It gives nil if the input
// fits, or if the handler has no schema.
func (h *Handler) CheckInput(ctx context.Context, input []byte) error {
	if h.schema == nil {
		return nil
	}
	return h.schema.Validate(ctx, input)
}

// Handler finds a handler by its kind and declared name. It gives nil if there is none.
func (c *Contribution) Handler(kind Kind, name string) *Handler {
	for i := range c.Handlers {
		if h := &c.Handlers[i]; h.Name == name && h.Kind == kind {
			return h
		}
	}
	return nil
}

// HandlersOf lists the handlers of one kind, in the order of their declaration.
func (c *Contribution) HandlersOf(kind Kind) []Handler {
	var found []Handler
	for _, h := range c.Handlers {
		if h.Kind == kind {
			found = append(found, h)
		}
	}
	return found
}

// ToolName is the name under which the model sees a plugin's tool. The hash
// covers both parts in full, so cutting them short cannot merge two tools.
func ToolName(namespace, name string) string {
	readable := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, namespace)
	hash := sha256.Sum256([]byte(namespace + ":" + name))
	return fmt.Sprintf("ext_%.20s_%.25s_%x", readable, name, hash[:6])
}
