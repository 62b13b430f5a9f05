package middleware

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/internal/refusal"
	"github.com/deerflow-wasm/deerflow/agent/internal/statetools"
	"github.com/deerflow-wasm/deerflow/agent/internal/tokens"
	"github.com/deerflow-wasm/deerflow/internal/text/excerpt"
)

// foundTools are the deferred tools that the model has loaded in this thread, the latest last.
var foundTools = agent.Field[[]string]{Name: "found_tools", Reduce: func(found, more []string) []string {
	return append(slices.DeleteFunc(found, func(name string) bool { return slices.Contains(more, name) }), more...)
}}

// toolFilter is how a run's tools are narrowed, if they are. Middleware ahead of
// deferred_tools use it to know what the model will be shown.
type toolFilter struct {
	shown func([]agent.Tool) []agent.Tool
}

// DeferredTools brings tool_search, and shows the model only the name of a deferred tool
// until it has loaded that tool. If the agent has none, the model is not shown tool_search.
// It also does all that [ExcessTools] does.
func DeferredTools() agent.Middleware { return deferral(true) }

// ExcessTools shows the model all its tools while it takes that many, and they fill at most a third
// of its context window. Past that, the deferred tools, and then the last of the others, are
// shown only by name until the model has loaded them with tool_search.
func ExcessTools() agent.Middleware { return deferral(false) }

func deferral(always bool) agent.Middleware {
	shelve := func(run *agent.Run, tools []agent.Tool) shelf {
		found, _ := foundTools.Get(run.State())
		return newShelf(tools, found, always, agent.LimitsOf(run.Model()))
	}
	search := statetools.Search(foundTools, func(run *agent.Run) []agent.Tool { return shelve(run, run.Tools()).searchable })
	return agent.Middleware{
		Name:  NameDeferredTools,
		Tools: []agent.Tool{search},
		BeforeRun: func(_ context.Context, run *agent.Run) error {
			agent.Local[toolFilter](run).shown = func(tools []agent.Tool) []agent.Tool { return shelve(run, tools).shown }
			return nil
		},
		WrapModel: func(ctx context.Context, run *agent.Run, req agent.Request, next agent.ModelFunc) (agent.Message, error) {
			all := req.Tools
			req.Tools = shelve(run, all).shown
			for {
				reply, err := next(ctx, req)
				if refusal.Of(err).Kind != refusal.TooManyTools {
					return reply, err
				}
				// The model has learned its limit from that.
				fewer := shelve(run, all).shown
				if len(fewer) >= len(req.Tools) {
					return reply, err
				}
				req.Tools = fewer
			}
		},
		WrapTool: func(ctx context.Context, call agent.Call, next agent.ToolFunc) (agent.Result, error) {
			if always && slices.ContainsFunc(call.Run.Tools(), func(t agent.Tool) bool { return t.Deferred && t.Name == call.Name }) {
				if found, _ := foundTools.Get(call.Run.State()); !slices.Contains(found, call.Name) {
					return denial(fmt.Sprintf("this tool is not loaded. Call %s with the query \"select:%s\" first.", search.Name, call.Name)), nil
				}
			}
			return next(ctx, call)
		},
	}
}

// shelf parts an agent's tools into those that a request carries, and those that tool_search finds.
type shelf struct{ shown, searchable []agent.Tool }

// toolRoom is what is left of the tools, and of the tokens for them, that a request may have.
type toolRoom struct{ count, tokens int }

func (r *toolRoom) take(tool agent.Tool) bool {
	size := tokens.Tools(tool)
	if r.count < 1 || r.tokens < size {
		return false
	}
	r.count, r.tokens = r.count-1, r.tokens-size
	return true
}

func newShelf(all []agent.Tool, found []string, always bool, limits agent.Limits) (s shelf) {
	at := slices.IndexFunc(all, func(t agent.Tool) bool { return t.Name == statetools.SearchName })
	if at < 0 { // an earlier middleware took it away, so nothing could be loaded
		return shelf{shown: all}
	}
	search, tools := all[at], slices.Delete(slices.Clone(all), at, at+1)
	room := toolRoom{cmp.Or(limits.Tools, len(all)), cmp.Or(limits.Window, defaultWindow) / 3}
	deferred := func(t agent.Tool) bool { return t.Deferred }
	if len(tools) <= room.count && tokens.Tools(tools...) <= room.tokens && (!always || !slices.ContainsFunc(tools, deferred)) {
		return shelf{shown: tools}
	}

	// A quarter of the room is kept for tool_search, its list of names, and what it loads.
	standing := toolRoom{room.count - max(room.count/4, 1), room.tokens * 3 / 4}
	shown := map[string]bool{}
	for _, grouped := range []bool{false, true} { // a tool with no group is one that every agent needs
		for _, tool := range tools {
			if !tool.Deferred && (tool.Group != "") == grouped && standing.take(tool) {
				shown[tool.Name] = room.take(tool)
			}
		}
	}
	s.searchable = slices.DeleteFunc(slices.Clone(tools), func(t agent.Tool) bool { return shown[t.Name] })
	search.Description += " These can be loaded: " + listNames(s.searchable, room.tokens/2*excerpt.BytesPerToken)
	room.take(search)
	for i, name := range slices.Backward(found) {
		at := slices.IndexFunc(s.searchable, func(t agent.Tool) bool { return t.Name == name })
		// The latest is shown whatever its size, or it could never be called.
		if at >= 0 && (room.take(s.searchable[at]) || i == len(found)-1 && room.count > 0) {
			shown[name] = true
		}
	}
	s.shown = append(slices.DeleteFunc(tools, func(t agent.Tool) bool { return !shown[t.Name] }), search)
	return s
}

func listNames(tools []agent.Tool, maxBytes int) string {
	var names []string
	for i, tool := range tools {
		maxBytes -= len(tool.Name) + 2
		if maxBytes < 0 {
			return strings.Join(append(names, fmt.Sprintf("and %d more, which a search finds", len(tools)-i)), ", ")
		}
		names = append(names, tool.Name)
	}
	return strings.Join(names, ", ")
}
