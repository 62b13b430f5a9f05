package gateway

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/toolcall"
	"github.com/deerflow-wasm/deerflow/runtime"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

const countNotes = "/api/plugins/acme.notes/tools/count_notes"

// guarded gives a site's tools a guardrail, which may refuse a call by returning an error.
func guarded(guard func(toolcall.Request) error) func(*site) {
	return func(s *site) {
		s.parts.PluginTools = func() (all []toolcall.Tool) {
			for _, p := range s.parts.Plugins.Plugins() {
				for _, tool := range p.Contribution().HandlersOf(bundle.Tool) {
					all = append(all, toolcall.Tool{Namespace: p.Contribution().Namespace, Name: tool.Name, InputSchema: tool.InputSchema})
				}
			}
			return all
		}
		s.parts.CallTool = func(ctx context.Context, r toolcall.Request) (json.RawMessage, error) {
			if err := guard(r); err != nil {
				return nil, err
			}
			return s.parts.Plugins.Call(ctx, runtime.Call{Kind: bundle.Tool, Namespace: r.Namespace, Name: r.Name, Input: r.Input, Principal: r.Principal})
		}
	}
}

func TestAUserCanListAndCallAPluginsTools(t *testing.T) {
	s := newSite(t, guarded(func(toolcall.Request) error { return nil })).load(notes(t, true), pages(t, "modules"))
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
	s := newSite(t, guarded(func(r toolcall.Request) error {
		switch {
		case r.Principal.UserID == "other":
			return fmt.Errorf("%w: not for you", toolcall.ErrRefused)
		case !r.Approved:
			return toolcall.ErrNeedsApproval
		}
		return nil
	})).load(notes(t, true))
	s.owner.post(countNotes, "{}").is(428)
	s.owner.post(countNotes+"?approved=true", "{}").is(200, "count", "0")
	s.other.post(countNotes+"?approved=true", "{}").is(403, "detail", "the call was refused: not for you")
}
