// Package dialect translates for modules that were written for hyper-mcp or
// mcp.run: their list of tools into a declaration, our calls into their requests,
// and their results into ours. It runs no WebAssembly.
package dialect

import (
	"encoding/json"
	"fmt"
	"slices"
)

// Dialect is one version of their interface.
type Dialect struct {
	Name string
	// List is the export that lists the tools, given ListInput. Call runs one.
	List, ListInput, Call string

	request string // the format of Call's input, around the tool's name and arguments
}

const requestContext = `"context":{"id":"1","_meta":{}}`

var dialects = []Dialect{
	{"mcp-v2", "list_tools", "{" + requestContext + "}", "call_tool", "{" + requestContext + `,"request":%s}`},
	{"mcp-v1", "describe", "", "call", `{"params":%s}`},
}

// Of gives the dialect of a module, if its exports have one.
func Of(exports func(name string) bool) (Dialect, bool) {
	i := slices.IndexFunc(dialects, func(d Dialect) bool { return exports(d.List) && exports(d.Call) })
	if i < 0 {
		return Dialect{}, false
	}
	return dialects[i], true
}

// Adapter calls the tools of one module by the names that Declare gave them.
type Adapter struct {
	request string
	tools   map[string]tool
}

type tool struct {
	name       string
	parameters map[string]string // the module's names for those that were renamed
}

// Request gives the input of the Call export. input is a JSON object.
func (a *Adapter) Request(name string, input []byte) []byte {
	t := a.tools[name]
	var arguments any = json.RawMessage(input)
	if len(t.parameters) > 0 {
		var members map[string]json.RawMessage
		_ = json.Unmarshal(input, &members)
		for ours, theirs := range t.parameters {
			delete(members, theirs) // under that name it was not checked
			if value, ok := members[ours]; ok {
				members[theirs] = value
				delete(members, ours)
			}
		}
		arguments = members
	}
	params, _ := json.Marshal(map[string]any{"name": t.name, "arguments": arguments}) // input was checked
	return fmt.Appendf(nil, a.request, params)
}
