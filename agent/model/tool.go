package model

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"strings"
)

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
