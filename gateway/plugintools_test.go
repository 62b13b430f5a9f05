package gateway

import (
	"context"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
	"github.com/deerflow-wasm/deerflow/runtime"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

const countNotes = "/api/plugins/acme.notes/tools/count_notes"

func TestAUserCanListAndCallAPluginsTools(t *testing.T) {
	s := newSite(t).load(notes(t, true), pages(t, "modules"))
	s.owner.get("/api/plugins/acme.notes/tools").is(200, "tools.*.name", `["count_notes"]`, "tools.0.input_schema.type", "object")
	s.owner.get("/api/plugins/modules/tools").is(200, "tools", "[]")
	s.owner.get("/api/plugins/none/tools").is(404, "detail", "Plugin is not installed.")

	s.owner.post(notesActions+"add", `{"text":"mine"}`).is(200)
	s.owner.post(countNotes, bom+"{}").is(200, "count", "1")
	s.other.post(countNotes, "{}").is(200, "count", "0")
	s.owner.with(viewerHeader, "other").post(countNotes, "{}").is(409)
	s.owner.post(countNotes, "[]").is(422, "detail", "Plugin tool requires a JSON object.")
	s.owner.post(countNotes, `{"extra":1}`).is(422)
	s.owner.post("/api/plugins/acme.notes/tools/add", "{}").is(404, "detail", "Plugin tool is not installed.")

	s.owner.thread("mine")
	s.owner.post(countNotes+"?thread_id=mine", "{}").is(200)
	s.other.post(countNotes+"?thread_id=mine", "{}").is(404, "detail", "Thread not found.")
	s.load(notes(t, false)).owner.post(countNotes, "{}").is(403, "detail", "Plugin disabled by administrator.")
}

func TestAToolIsCalledOnlyAsTheGuardrailsAllow(t *testing.T) {
	guard := func(ctx context.Context, call agent.Call, next agent.ToolFunc) (agent.Result, error) {
		if call.Run.Principal().UserID == "other" {
			return agent.Result{Text: "Error: not for you", IsError: true}, nil
		}
		if _, err := call.Run.Suspend(call.ID, "May I?"); err != nil {
			return agent.Result{}, err
		}
		return next(ctx, call)
	}
	s := newSite(t, func(s *site) { s.wrapTool = guard }).load(notes(t, true))
	s.owner.post(countNotes, "{}").is(428)
	s.owner.post(countNotes+"?approved=true", "{}").is(200, "count", "0")
	s.other.post(countNotes+"?approved=true", "{}").is(403, "detail", "the call was refused: not for you")
}

func TestAPluginsOwnWordsAndItsHooksReachACaller(t *testing.T) {
	s := newSite(t).load(runtime.Source{Path: guesttest.Bundle(t, "internal/app/testdata/hooks"), GrantAsked: true})
	const plugin, refusing = "/api/plugins/test.hooks/", `{"do":"refuse","text":"100% <no>"}`
	overMCP := func(arguments string) reply {
		call := `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"` + bundle.ToolName("test.hooks", "act") + `","arguments":` + arguments + `}}`
		return s.owner.with("Content-Type", "application/json").with("Accept", "application/json, text/event-stream").post("/mcp", call)
	}
	for _, kind := range []string{"actions", "tools"} {
		if body := s.owner.post(plugin+kind+"/act", refusing).is(422, "detail", "100% <no>"); strings.Contains(body.at(""), `"code"`) {
			t.Errorf("the page would not show this as it is: %s", body.at(""))
		}
		s.owner.post(plugin+kind+"/act", `{"text":1}`).refused(422, "text")
	}
	overMCP(refusing).is(200, "result.isError", "true", "result.content.0.text", "100% <no>")

	s.owner.post(plugin+"actions/rules", `{"Rules":[{"On":"before_tool","When":"asked","Do":"ask","Text":"Really?"},
		{"On":"after_tool","When":"hunter2","Do":"replace","Text":"[gone]"},{"On":"after_tool","When":"withheld","Do":"fail","Text":""}]}`).is(200)
	s.owner.post(plugin+"tools/act", `{"text":"asked"}`).is(428, "detail", "The plugin test.hooks asks: Really?")
	s.owner.post(plugin+"tools/act?approved=true", `{"text":"asked"}`).is(200)
	s.owner.post(plugin+"tools/act", `{"text":"withheld"}`).refused(502, "the after_tool hook of the plugin test.hooks failed")
	overMCP(`{"text":"hunter2"}`).is(200, "result.structuredContent.text", "[gone]")

	must(0, s.app.SwitchPlugin(t.Context(), "owner", "test.hooks", false))
	s.owner.post(plugin+"tools/act", `{"text":"hi"}`).is(403, "code", "plugin_switched_off")
	s.owner.get(plugin+"tools").is(200, "tools", "[]")
	overMCP(`{"text":"hi"}`).is(200, "error.code", "-32602")
	s.other.post(plugin+"tools/act", `{"text":"hunter2"}`).is(200, "text", "hunter2")
}
