package model

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/deerflow-wasm/deerflow/agent"
)

// narrowTools forces a named tool by offering no other, because llama.cpp
// silently ignores a name in tool_choice.
func narrowTools(req *agent.Request) error {
	switch req.ToolChoice {
	case agent.ToolChoiceAuto, agent.ToolChoiceAny, agent.ToolChoiceNone:
		if len(req.Tools) == 0 {
			req.ToolChoice = agent.ToolChoiceAuto
		}
		return nil
	}
	i := slices.IndexFunc(req.Tools, func(tool agent.Tool) bool { return tool.Name == string(req.ToolChoice) })
	if i < 0 {
		return fmt.Errorf("the tool choice %q is not among the request's tools", req.ToolChoice)
	}
	req.Tools, req.ToolChoice = req.Tools[i:i+1], agent.ToolChoiceAny
	return nil
}

// objectSchema spells out "type" and "properties", without which providers
// refuse the schema of a tool that has no arguments.
func objectSchema(schema json.RawMessage) json.RawMessage {
	if len(schema) == 0 {
		schema = []byte("{}")
	}
	if bytes.Contains(schema, []byte(`"properties"`)) && bytes.Contains(schema, []byte(`"object"`)) {
		return schema
	}
	members := map[string]json.RawMessage{"type": []byte(`"object"`), "properties": []byte("{}")}
	if json.Unmarshal(schema, &members) != nil {
		return schema
	}
	filled, _ := json.Marshal(members) // it was all decoded from JSON
	return filled
}

func toolMark(tool agent.Tool) mark { return markOf(tool.Name, string(tool.Schema)) }

// acceptable returns the tools in forms that the provider has not refused. One tool that it
// objects to would otherwise fail every request of every thread.
func (l *lessons) acceptable(tools []agent.Tool) []agent.Tool {
	if l.flattened == nil && l.maxDescription == 0 {
		return tools
	}
	tools = slices.Clone(tools)
	for i := range tools {
		tool := &tools[i]
		if slices.Contains(l.flattened, toolMark(*tool)) {
			tool.Description += "\nThe arguments follow this schema. Write an array or an object as JSON in a string.\n" + string(tool.Schema)
			tool.Schema = flatSchema(tool.Schema)
		}
		if l.maxDescription > 0 && len(tool.Description) > l.maxDescription {
			tool.Description = strings.ToValidUTF8(tool.Description[:l.maxDescription], "")
		}
	}
	return tools
}

// propertyName is what Anthropic accepts as the name of an argument.
var propertyName = regexp.MustCompile(`^[\w.-]{1,64}$`)

// flatSchema keeps only the names of a schema's arguments, and the types that every provider takes.
// Any other becomes a string, which the agent converts back by the tool's true schema.
func flatSchema(schema json.RawMessage) json.RawMessage {
	root, declared := gjson.ParseBytes(schema), map[string]gjson.Result{}
	for _, branch := range slices.Concat(root.Get("anyOf").Array(), root.Get("oneOf").Array(), root.Get("allOf").Array(), []gjson.Result{root}) {
		maps.Copy(declared, branch.Get("properties").Map())
	}
	properties := object{}
	for name, property := range declared {
		kind := property.Get("type").Str
		if kind != "integer" && kind != "number" && kind != "boolean" {
			kind = "string"
		}
		if propertyName.MatchString(name) {
			properties[name] = object{"type": kind}
		}
	}
	flat, _ := json.Marshal(object{"type": "object", "properties": properties}) // strings always encode
	return flat
}

// portableID replaces a call's id, perhaps another provider's, if OpenAI or
// Anthropic would refuse it. A call and its result get the same replacement.
func portableID(id string) string {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	if len(id) <= 40 && strings.Trim(id, allowed) == "" {
		return id
	}
	sum := sha256.Sum256([]byte(id))
	return "call_" + hex.EncodeToString(sum[:12])
}
