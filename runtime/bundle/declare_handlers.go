package bundle

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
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

func (d *declarer) tools() {
	if len(d.in.Tools) > maxHandlers {
		d.report(ruleBundleSize, d.at("tools"), "a plugin may have at most %d tools", maxHandlers)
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
	if !d.decode(value, &in, ruleTool, at) {
		return Tool{}
	}
	d.spell(toolName, in.Name, ruleTool, at.at("name"))
	if slices.ContainsFunc(d.out.Tools, func(t Tool) bool { return t.Name == in.Name }) {
		d.report(ruleTool, at.at("name"), "an earlier tool is called %q; rename one", in.Name)
	}
	if strings.TrimSpace(in.Description) == "" {
		d.report(ruleTool, at.at("description"), "tell the model what %.80q does and returns", in.Name)
	}
	tool := Tool{
		Name: in.Name, Description: in.Description, InputSchema: json.RawMessage(in.InputSchema),
		Group: cmp.Or(in.Group, defaultGroup), Export: cmp.Or(in.Export, defaultExport),
	}
	d.export(tool.Export, ruleTool, at)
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
			d.report(ruleSchema, d.at("tools").item(i).at("input_schema"), "%v", err)
		}
	}
}

func (d *declarer) compile(tool *Tool) error {
	text := jsontext.Value(tool.InputSchema)
	if absent(text) {
		return errors.New(`it is missing; a tool with no parameters has {"type": "object"}`)
	}
	if err := text.Compact(); err != nil {
		return err
	}
	compiled, err := d.schemas.Compile(text)
	if err != nil {
		return err
	}
	if !compiled.IsObject() {
		return errors.New(`its top level must have "type": "object"`)
	}
	if i := slices.IndexFunc(reservedParameters, compiled.HasProperty); i >= 0 {
		return fmt.Errorf("the parameter name %q is reserved; rename it", reservedParameters[i])
	}
	tool.InputSchema, tool.schema = json.RawMessage(text), compiled
	return nil
}

func (d *declarer) actions() {
	if len(d.in.Backend) > maxHandlers {
		d.report(ruleBundleSize, d.at("backend"), "a plugin may have at most %d actions", maxHandlers)
		return
	}
	for i, value := range d.in.Backend {
		at := d.at("backend").item(i)
		var action Action
		if !d.decode(value, &action, ruleAction, at) {
			continue
		}
		d.spell(actionName, action.Name, ruleAction, at.at("name"))
		if slices.ContainsFunc(d.out.Actions, func(a Action) bool { return a.Name == action.Name }) {
			d.report(ruleAction, at.at("name"), "an earlier action is called %q; rename one", action.Name)
		}
		action.Export = cmp.Or(action.Export, defaultExport)
		d.export(action.Export, ruleAction, at)
		d.out.Actions = append(d.out.Actions, action)
	}
}

// export reports a missing export once, however many handlers name it.
func (d *declarer) export(name string, r Rule, at place) {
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
