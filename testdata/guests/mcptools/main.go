//go:build wasip1

// This guest has version 2 of hyper-mcp's interface, and knows nothing of deerflow.
// Like a plugin made from hyper-mcp's templates, it refuses a request with no context.
package main

import (
	"encoding/json"
	"fmt"
	"strings"
)

// The schemas have what schemars writes: references, a draft, and formats of its own.
const listing = `{"tools": [
  {"name": "echoBack", "title": "Echo", "inputSchema": {
    "$schema": "http://json-schema.org/draft-07/schema#", "type": "object", "required": ["config"],
    "properties": {"config": {"$ref": "#/definitions/Options"}, "two words": {"type": "string", "pattern": "^(?!x)"}},
    "definitions": {"Options": {"type": "object", "properties": {"depth": {"type": "integer", "format": "uint8", "minimum": 0}}}}}},
  {"name": "say", "description": "Repeats a text.", "inputSchema": {
    "type": "object", "properties": {"text": {"type": "string"}, "times": {"type": "integer"}}}},
  {"name": "draw", "description": "Gives an image and a caption.", "inputSchema": {"type": "object"}},
  {"name": "refuse", "description": "Reports a failure.", "inputSchema": {"type": "object"}},
  {"name": "fetch-page", "description": "Gets the configured URL.", "inputSchema": {"type": "object"}},
  {"name": "use", "description": "Calls an optional import.", "inputSchema": {"type": "object", "properties": {"text": {"type": "string"}}}}
]}`

type request struct {
	Context struct {
		ID   string         `json:"id"`
		Meta map[string]any `json:"_meta"`
	}
	Request struct {
		Name      string
		Arguments json.RawMessage
	}
}

func read() (r request, ok bool) {
	ok = json.Unmarshal(load(inputOffset()), &r) == nil && r.Context.ID != "" && r.Context.Meta != nil
	return r, ok
}

//go:wasmexport list_tools
func listTools() int32 {
	if _, ok := read(); !ok {
		return -1
	}
	return output(json.RawMessage(listing))
}

type object = map[string]any

//go:wasmexport call_tool
func callTool() int32 {
	r, ok := read()
	in := struct {
		Text  string
		Times int
	}{Times: 1}
	if !ok || json.Unmarshal(r.Request.Arguments, &in) != nil {
		return -1
	}
	switch r.Request.Name {
	case "echoBack":
		return output(object{"content": []any{}, "structuredContent": r.Request.Arguments})
	case "say":
		return say(strings.Repeat(in.Text, in.Times), false)
	case "draw":
		return output(object{"content": []object{{"type": "image", "data": "R0lG", "mimeType": "image/gif"}, {"type": "text", "text": "A dot."}}})
	case "refuse":
		return say("There is no such city.", true)
	case "fetch-page":
		get, _ := json.Marshal(object{"url": string(load(configGet(store("url"))))})
		body := load(httpRequest(store(string(get)), 0))
		return say(fmt.Sprintf("%d %s", httpStatusCode(), body), false)
	case "use":
		use(in.Text)
		return say("done", false)
	}
	errorSet(store("unknown tool " + r.Request.Name))
	return -1
}

func say(text string, isError bool) int32 {
	return output(object{"content": []object{{"type": "text", "text": text}}, "isError": isError})
}

func use(name string) {
	if ask := map[string]func(uint64) uint64{
		"create_elicitation": createElicitation, "create_message": createMessage,
		"get_access_token": getAccessToken, "get_keyring_secret": getKeyringSecret,
		"list_roots": func(uint64) uint64 { return listRoots() },
	}[name]; ask != nil {
		ask(store("{}"))
	}
	for _, notify := range []func(uint64){notifyLoggingMessage, notifyProgress, notifyResourceUpdated, notifyURLElicitationCompleted} {
		block := store("{}")
		notify(block)
		free(block)
	}
	notifyPromptListChanged()
	notifyResourceListChanged()
	notifyToolListChanged()
}

func main() {}
