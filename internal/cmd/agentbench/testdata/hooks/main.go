// This plugin has a hook that does nothing at each of the three points in a step.
package main

import "github.com/deerflow-wasm/deerflow/pdk"

func init() {
	pdk.Register(pdk.Plugin{
		Namespace: "bench.hooks", Title: "Hooks", Enabled: true,
		Permissions: pdk.Permissions{Hooks: []string{"before_model", "before_tool", "after_tool"}},
		Handlers: []pdk.Handler{
			pdk.BeforeModel("model", func(*pdk.Call, pdk.Prompt) (none pdk.PromptChange, err error) { return none, nil }),
			pdk.BeforeTool("before", func(*pdk.Call, pdk.ToolUse) (none pdk.Verdict, err error) { return none, nil }),
			pdk.AfterTool("after", func(*pdk.Call, pdk.ToolResult) (none pdk.TextChange, err error) { return none, nil }),
		},
	})
}

func main() {}
