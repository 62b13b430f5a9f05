package model

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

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
