package mcpserver

import (
	"encoding/json"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// resultOf gives a string as its text, and other JSON as JSON. The content of a
// tool that was written for MCP, which may hold images, passes as it is.
func resultOf(output json.RawMessage, writtenForMCP bool) *mcp.CallToolResult {
	var own mcp.CallToolResult
	text := string(output)
	result := &mcp.CallToolResult{}
	switch kind := jsontext.Value(output).Kind(); {
	case kind == '"':
		_ = json.Unmarshal(output, &text) // the registry has checked it
	case kind != '{':
	case writtenForMCP && json.Unmarshal(output, &own) == nil:
		return &mcp.CallToolResult{Content: own.Content, StructuredContent: own.StructuredContent}
	default:
		result.StructuredContent = output
	}
	result.Content = []mcp.Content{&mcp.TextContent{Text: text}}
	return result
}

func failure(text string) *mcp.CallToolResult {
	return &mcp.CallToolResult{IsError: true, Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}

// forClients respells a schema as MCP's own schema requires: its type is the string
// "object", and each parameter's schema is an object. The TypeScript client
// refuses the whole list for one that is not.
func forClients(schema json.RawMessage) json.RawMessage {
	var root, properties map[string]json.RawMessage
	_ = json.Unmarshal(schema, &root) // the loader has checked it
	_ = json.Unmarshal(root["properties"], &properties)
	respelt := string(root["type"]) != `"object"`
	for name, property := range properties {
		if object, isBoolean := map[string]string{"true": `{}`, "false": `{"not":{}}`}[string(property)]; isBoolean {
			properties[name], respelt = json.RawMessage(object), true
		}
	}
	if !respelt {
		return schema
	}
	root["type"] = json.RawMessage(`"object"`)
	if properties != nil {
		root["properties"], _ = json.Marshal(properties)
	}
	schema, _ = json.Marshal(root)
	return schema
}
