package sandbox

import (
	"encoding/json"
	"fmt"
	"slices"

	extism "github.com/extism/go-sdk"

	"github.com/deerflow-wasm/deerflow/runtime/internal/prepare"
)

// hyperMCPImports lets a module that was written for hyper-mcp or mcp.run link. There
// is no client to notify, and a request has no way to return an error, so it ends the call.
func hyperMCPImports() (all []extism.HostFunction) {
	notification := func(name string, blocks int) {
		all = append(all, define(prepare.ModuleUser, name, slices.Repeat(types{i64}, blocks), nil, func(c *call, stack []uint64) {
			for _, offset := range stack[:blocks] {
				c.free(offset)
			}
		}))
	}
	request := func(name string, blocks int, wanted string) {
		all = append(all, define(prepare.ModuleUser, name, slices.Repeat(types{i64}, blocks), types{i64}, func(c *call, _ []uint64) {
			c.fail(fmt.Errorf("the module called hyper-mcp's %s, but deerflow does not let a tool %s", name, wanted))
		}))
	}
	notification("notify_logging_message", 1)
	notification("notify_progress", 1)
	notification("notify_resource_updated", 1)
	notification("notify_url_elicitation_completed", 1)
	notification("notify_prompt_list_changed", 0)
	notification("notify_resource_list_changed", 0)
	notification("notify_tool_list_changed", 0)
	request("create_elicitation", 1, "ask the user")
	request("create_message", 1, "ask a model")
	request("list_roots", 0, "see a client's folders")
	request("get_access_token", 1, "hold a token; grant it a secret")
	request("get_keyring_secret", 1, "read the keyring; grant it a secret")
	return append(all, define(prepare.ModuleUser, "config_get", types{i64}, types{i64}, (*call).configAsJSON))
}

// configAsJSON is mcp.run's own config_get, which quotes the value that Extism's gives bare.
func (c *call) configAsJSON(stack []uint64) {
	var quoted []byte
	if value, ok := c.instance.guest.config.Values[string(c.arena.at(stack[0]))]; ok {
		quoted, _ = json.Marshal(value) // a string
	}
	stack[0] = c.give(quoted)
}

// Exports reports whether the module exports a function.
func (g *Guest) Exports(name string) bool { return g.exports[name] != nil }

// Imports names the functions that the module imports, from whichever module.
func (g *Guest) Imports() []string {
	names := make([]string, len(g.module.facts.Imports))
	for i, imported := range g.module.facts.Imports {
		names[i] = imported.Name
	}
	return names
}
