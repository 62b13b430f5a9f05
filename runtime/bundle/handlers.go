package bundle

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/deerflow-wasm/deerflow/internal/schema"
)

const (
	defaultExport = "invoke"
	defaultGroup  = "extensions"
	maxHandlers   = 256 // actions, and tools
)

var (
	actionName = spelt(`[a-z][a-z0-9_-]{0,63}`)
	toolName   = spelt(`[a-z][a-z0-9_]{0,63}`)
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

// Validate checks a call's input against InputSchema. Whatever the schema, its
// time and memory are bounded: an input that would cost more is refused.
func (t *Tool) Validate(ctx context.Context, input []byte) error {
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

func (d *declarer) tools() error {
	if len(d.in.Tools) > maxHandlers {
		return problem(msgBundleSize, d.at("tools"), "a plugin may have at most %d tools", maxHandlers)
	}
	for i, value := range d.in.Tools {
		key := fmt.Sprintf("tools[%d]", i)
		var in struct {
			Name        string         `json:"name"`
			Description string         `json:"description"`
			InputSchema jsontext.Value `json:"input_schema"`
			Group       string         `json:"group"`
			Export      string         `json:"export"`
		}
		if err := d.decode(value, &in, msgTool, key); err != nil {
			return err
		}
		if err := toolName.check(in.Name, msgTool, d.at(key+".name")); err != nil {
			return err
		}
		if slices.ContainsFunc(d.out.Tools, func(t Tool) bool { return t.Name == in.Name }) {
			return problem(msgTool, d.at(key+".name"), "an earlier tool is called %q; rename one", in.Name)
		}
		if strings.TrimSpace(in.Description) == "" {
			return problem(msgTool, d.at(key+".description"), "tell the model what %q does and returns", in.Name)
		}
		tool := Tool{
			Name: in.Name, Description: in.Description, InputSchema: json.RawMessage(in.InputSchema),
			Group: cmp.Or(in.Group, defaultGroup), Export: cmp.Or(in.Export, defaultExport),
		}
		if err := d.export(tool.Export, msgTool, key); err != nil {
			return err
		}
		d.out.Tools = append(d.out.Tools, tool)
	}
	return nil
}

func (d *declarer) toolSchemas() error {
	for i := range d.out.Tools {
		tool := &d.out.Tools[i]
		place := d.at(fmt.Sprintf("tools[%d].input_schema", i))
		text := jsontext.Value(tool.InputSchema)
		if absent(text) {
			return problem(msgSchema, place, `it is missing; a tool with no parameters has {"type": "object"}`)
		}
		err := text.Compact()
		if err == nil {
			tool.schema, err = d.schemas.Compile(text)
		}
		if err != nil {
			return problem(msgSchema, place, "%v", err)
		}
		if !tool.schema.IsObject() {
			return problem(msgSchema, place, `its top level must have "type": "object"`)
		}
		for _, reserved := range []string{"runtime", "config"} {
			if tool.schema.HasProperty(reserved) {
				return problem(msgSchema, place, "the parameter name %q is reserved; rename it", reserved)
			}
		}
		tool.InputSchema = json.RawMessage(text)
	}
	return nil
}

func (d *declarer) actions() error {
	if len(d.in.Backend) > maxHandlers {
		return problem(msgBundleSize, d.at("backend"), "a plugin may have at most %d actions", maxHandlers)
	}
	for i, value := range d.in.Backend {
		key := fmt.Sprintf("backend[%d]", i)
		var action Action
		if err := d.decode(value, &action, msgAction, key); err != nil {
			return err
		}
		if err := actionName.check(action.Name, msgAction, d.at(key+".name")); err != nil {
			return err
		}
		if slices.ContainsFunc(d.out.Actions, func(a Action) bool { return a.Name == action.Name }) {
			return problem(msgAction, d.at(key+".name"), "an earlier action is called %q; rename one", action.Name)
		}
		action.Export = cmp.Or(action.Export, defaultExport)
		if err := d.export(action.Export, msgAction, key); err != nil {
			return err
		}
		d.out.Actions = append(d.out.Actions, action)
	}
	return nil
}

func (d *declarer) export(name, message, key string) error {
	if d.bundle.wasm == nil {
		return problem(message, d.at(key), "the bundle has no module to handle it; add plugin.wasm")
	}
	if err := d.handler(name); err != nil {
		return problem(message, d.at(key+".export"), "%v", err)
	}
	return nil
}
