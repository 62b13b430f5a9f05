package bundle

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/deerflow-wasm/deerflow/internal/schema"
)

// Action is a function of the backend that the plugin's browser code can call.
type Action struct {
	Name string `json:"name"`
	// Export is the module's function that handles it.
	Export string `json:"export"`
}

// Tool is a function of the backend that the model can call.
type Tool struct {
	// Name is the declared name, and ModelName the one that the model sees.
	Name        string
	ModelName   string
	Description string
	// Group is the tool group that an agent must have, if it is limited to some.
	Group string
	// Export is the module's function that handles it.
	Export string
	// InputSchema is the declared JSON Schema, compacted.
	InputSchema json.RawMessage

	schema *schema.Schema
}

// CheckInput says how an input does not fit InputSchema, or gives nil.
func (t *Tool) CheckInput(ctx context.Context, input []byte) error {
	return t.schema.Validate(ctx, input)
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
