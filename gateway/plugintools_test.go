package gateway

import (
	"context"
	"testing"

	"github.com/deerflow-wasm/deerflow/agent"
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
