package bundle

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/deerflow-wasm/deerflow/internal/rule"
	"github.com/deerflow-wasm/deerflow/internal/schema"
)

const (
	defaultExport = "invoke"
	defaultGroup  = "extensions"
	maxHandlers   = 256 // actions, and tools
)

// reservedParameters are names that DeerFlow passes to every tool itself.
var reservedParameters = []string{"runtime", "config"}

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

func (d *declarer) tools() {
	if len(d.in.Tools) > maxHandlers {
		d.report(rule.BundleSize, d.at("tools"), "a plugin may have at most %d tools", maxHandlers)
		return
	}
	for i, value := range d.in.Tools {
		d.out.Tools = append(d.out.Tools, d.tool(value, d.at("tools").item(i)))
	}
}

// tool gives the zero Tool for what is no object.
func (d *declarer) tool(value jsontext.Value, at place) Tool {
	var in struct {
		Name        string         `json:"name"`
		Description string         `json:"description"`
		InputSchema jsontext.Value `json:"input_schema"`
		Group       string         `json:"group"`
		Export      string         `json:"export"`
	}
	if !d.decode(value, &in, rule.Tool, at) {
		return Tool{}
	}
	d.spell(toolName, in.Name, rule.Tool, at.at("name"))
	if slices.ContainsFunc(d.out.Tools, func(t Tool) bool { return t.Name == in.Name }) {
		d.report(rule.Tool, at.at("name"), "an earlier tool is called %q; rename one", in.Name)
	}
	if strings.TrimSpace(in.Description) == "" {
		d.report(rule.Tool, at.at("description"), "tell the model what %.80q does and returns", in.Name)
	}
	tool := Tool{
		Name: in.Name, Description: in.Description, InputSchema: json.RawMessage(in.InputSchema),
		Group: cmp.Or(in.Group, defaultGroup), Export: cmp.Or(in.Export, defaultExport),
	}
	d.export(tool.Export, rule.Tool, at)
	return tool
}

func (d *declarer) toolSchemas() {
	for i := range d.out.Tools {
		tool := &d.out.Tools[i]
		if tool.Export == "" {
			continue
		}
		if err := d.compile(tool); err != nil {
			tool.InputSchema = nil
			d.report(rule.Schema, d.at("tools").item(i).at("input_schema"), "%v", err)
		}
	}
}

func (d *declarer) compile(tool *Tool) (err error) {
	text := jsontext.Value(tool.InputSchema)
	if absent(text) {
		return errors.New(`it is missing; a tool with no parameters has {"type": "object"}`)
	}
	if err := text.Compact(); err != nil {
		return err
	}
	if tool.schema, err = d.schemas.Compile(text); err != nil {
		return err
	}
	if !tool.schema.IsObject() {
		return errors.New(`its top level must have "type": "object"`)
	}
	if i := slices.IndexFunc(reservedParameters, tool.schema.HasProperty); i >= 0 {
		return fmt.Errorf("the parameter name %q is reserved; rename it", reservedParameters[i])
	}
	tool.InputSchema = json.RawMessage(text)
	return nil
}

func (d *declarer) actions() {
	if len(d.in.Backend) > maxHandlers {
		d.report(rule.BundleSize, d.at("backend"), "a plugin may have at most %d actions", maxHandlers)
		return
	}
	for i, value := range d.in.Backend {
		at := d.at("backend").item(i)
		var action Action
		if !d.decode(value, &action, rule.Action, at) {
			continue
		}
		d.spell(actionName, action.Name, rule.Action, at.at("name"))
		if slices.ContainsFunc(d.out.Actions, func(a Action) bool { return a.Name == action.Name }) {
			d.report(rule.Action, at.at("name"), "an earlier action is called %q; rename one", action.Name)
		}
		action.Export = cmp.Or(action.Export, defaultExport)
		d.export(action.Export, rule.Action, at)
		d.out.Actions = append(d.out.Actions, action)
	}
}

// export reports a missing export once, however many handlers name it.
func (d *declarer) export(name string, r rule.Rule, at place) {
	if slices.Contains(d.badExports, name) {
		return
	}
	if d.bundle.wasm == nil {
		d.report(r, at, "the bundle has no module to handle it; add plugin.wasm")
	} else if err := d.handler(name); err != nil {
		d.report(r, at.at("export"), "%v", err)
	} else {
		return
	}
	d.badExports = append(d.badExports, name)
}
