package model

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/internal/refusal"
	"github.com/deerflow-wasm/deerflow/agent/internal/tokens"
)

// lessons are how to speak to one model. They start from its configuration and profile, change
// with each refusal that says how, and last as long as the process. A value is never written to
// once it is shared: see [remote.revise].
type lessons struct {
	protocol *protocol
	// proven is the protocol that the address has been seen to serve.
	proven *protocol
	// chatOnly says that the address turned out to serve nothing but chat completions.
	chatOnly bool
	// effortless says that tools need reasoning_effort: none, for want of the Responses API.
	effortless bool

	window, maxReply, maxTools int
	// maxDescription is the longest description of a tool.
	maxDescription int
	// flattened are the tools whose schemas were refused.
	flattened []mark
	// numCtx is the context size that Ollama is asked for, once that is settled.
	numCtx int
	// largest is the most input tokens that the provider has accepted.
	largest int

	// capKey is chat completions' name for the limit on a reply.
	capKey string
	// dropped are optional members of the request, each with the value that was refused.
	dropped []member
	// alternate says that the user and the assistant must strictly take turns.
	alternate bool
	// signsCalls says that Gemini's thought signature is demanded on every reply with calls.
	signsCalls bool
	// reasonsCalls says that reasoning_content is demanded on every reply with calls.
	reasonsCalls bool
	// reasonsEndings says that the server gives a finish_reason, and skipsEndings that it has not.
	reasonsEndings, skipsEndings bool

	traits
}

// member is a member of a request's JSON, such as "reasoning.summary", and a value as printed.
type member struct{ path, value string }

// optional are the members that a request can do without, the more particular first.
var optional = []string{
	"thinking.block_binding", "thinking.display", "reasoning.summary", "reasoning.effort", "output_config.effort",
	"reasoning_effort", "temperature", "top_p", "stream_options", "include", "think", "thinking", "reasoning",
}

const (
	// smallestWindow keeps a misread number from making every request too long.
	smallestWindow = 512
	// maxDropped bounds what is remembered, since a run may name any effort.
	maxDropped = 64
)

func lookUp(body object, path string) (value any, leaf string) {
	if outer, inner, nested := strings.Cut(path, "."); nested {
		body, _ = body[outer].(object)
		path = inner
	}
	return body[path], path
}

// omitFrom takes the members that were refused out of a request.
func (l *lessons) omitFrom(body object) {
	for _, m := range l.dropped {
		value, leaf := lookUp(body, m.path)
		if value == nil || fmt.Sprint(value) != m.value {
			continue
		}
		if outer, _, nested := strings.Cut(m.path, "."); nested {
			rest := copyOf(body[outer])
			delete(rest, leaf)
			body[outer] = rest
		} else {
			delete(body, leaf)
		}
	}
}

// learn changes l by what an attempt's error says. If the same request is now worth sending
// again, it returns what has changed, in words.
func (l *lessons) learn(a *attempt, err error) (change string) {
	r := refusal.Of(err)
	switch {
	case errors.Is(err, errOllama):
		l.protocol, l.window = ollamaProtocol, l.numCtx // another request may have settled that already
		return "the server is Ollama, so its own API is used, which can set the context size"
	case r.ModelError == nil:
	case a.lessons.protocol.optional && a.lessons.protocol != l.proven && !a.remote.config.UseResponsesAPI && unserved(a.lessons.protocol, r):
		l.protocol, l.chatOnly = chatProtocol, true
		return "only chat completions are served"
	case r.Kind == refusal.Endpoint && a.lessons.protocol == chatProtocol && !a.lessons.chatOnly:
		l.protocol = responsesProtocol
		return "the Responses API is used"
	case r.Kind == refusal.Endpoint && !a.lessons.effortless && r.Mentions("none"):
		l.effortless = true
		return "reasoning is off while tools are offered"
	case r.Kind == refusal.Alternation && !a.lessons.alternate:
		l.alternate = true
		return "neighbouring messages of one role are joined"
	case r.Kind == refusal.Signature && r.Mentions("bound") && !a.lessons.binds:
		l.binds, l.thinks, l.adaptive, l.budget = true, true, true, false
		return "the provider is asked to drop reasoning that no longer fits the prompt"
	case r.Kind == refusal.Signature && r.Mentions("thought_signature") && !a.lessons.signsCalls:
		l.signsCalls = true
		return "every tool call is given a thought signature"
	case r.Kind == refusal.Parameter:
		return l.learnParameter(a, r)
	case r.Kind == refusal.Schema:
		return l.learnTools(a, r)
	case r.Kind == refusal.Busy && r.Limit >= smallestWindow && r.Limit < a.remote.Limits().Window:
		l.window = r.Limit // no wait would help a request that is larger than a minute's allowance
	case r.Kind == refusal.TooManyTools:
		// With no number to go by, each refusal halves the tools.
		l.maxTools = r.Limit
		if r.Limit == 0 || r.Limit >= len(a.Tools) {
			l.maxTools = max(len(a.Tools)/2, 1)
		}
	case r.Kind == refusal.TooLong:
		return l.learnWindow(a, r)
	}
	return ""
}

// unserved reports whether the address has no such route, or has none for this model.
func unserved(p *protocol, r refusal.Refusal) bool {
	switch r.Status {
	case http.StatusNotFound:
		return r.Kind == refusal.NoModel && !r.Mentions("model")
	case http.StatusUnauthorized, http.StatusForbidden: // a proxy that lets only /v1 through
		return p == ollamaProtocol
	case http.StatusBadRequest:
		return r.Kind != refusal.Endpoint && r.Mentions("responses")
	}
	return r.Status == http.StatusMethodNotAllowed || r.Status == http.StatusNotImplemented
}

func (l *lessons) learnWindow(a *attempt, r refusal.Refusal) (change string) {
	switch {
	case r.Limit >= smallestWindow:
		l.window = r.Limit
	case r.Status == http.StatusRequestEntityTooLarge: // a limit on bytes says nothing of tokens
	case l.numCtx > 0: // the window is the one that was asked for, so it is the estimate that is wrong
	default: // all that is known is that the window is smaller than this request
		known := a.remote.Limits()
		if size := max(tokens.Request(a.Request)+known.Reply, l.largest, smallestWindow); known.Window == 0 || size < known.Window {
			l.window = size
		}
	}
	// Some servers count the room for the reply, which may be what does not fit.
	if r.Limit >= smallestWindow && a.settings.MaxTokens > r.Limit/2 {
		l.maxReply = r.Limit / 4
		return fmt.Sprintf("a reply is limited to %d tokens", l.maxReply)
	}
	return ""
}

func (l *lessons) learnTools(a *attempt, r refusal.Refusal) (change string) {
	if r.Limit > 0 && r.Limit != a.lessons.maxDescription {
		l.maxDescription = r.Limit
		return fmt.Sprintf("a tool's description is cut to %d characters", r.Limit)
	}
	var names []string
	for i, tool := range a.offered {
		if m := toolMark(tool); r.Names(i, tool.Name) && !slices.Contains(a.lessons.flattened, m) {
			l.flattened, names = append(slices.Clip(l.flattened), m), append(names, tool.Name)
		}
	}
	if names == nil {
		return ""
	}
	return "a simpler schema is sent for " + strings.Join(names, ", ")
}

func (l *lessons) learnParameter(a *attempt, r refusal.Refusal) (change string) {
	kind := thinkingType(a.body)
	claude := a.lessons.protocol == anthropicProtocol
	switch {
	case r.Limit > 0 && r.Limit < a.settings.MaxTokens:
		l.maxReply = r.Limit
		return fmt.Sprintf("a reply is limited to %d tokens", r.Limit)
	case r.Mentions("reasoning_content") && r.Mentions("missing", "passed") && !a.lessons.reasonsCalls:
		l.reasonsCalls = true
		return "every tool call is given reasoning_content"
	case r.Mentions("messages", "reasoning_content"): // a fault of one history must not change every user's settings
		return ""
	case a.body["max_tokens"] != nil && !claude && r.Mentions("max_completion_tokens") && r.Mentions("instead"):
		l.capKey = "max_completion_tokens"
		return "the limit on a reply is sent as " + l.capKey
	case a.body["max_completion_tokens"] != nil && r.Mentions("max_completion_tokens") && r.Mentions("unrecognized", "unknown", "unsupported", "permitted"):
		l.capKey = "max_tokens"
		return "the limit on a reply is sent as " + l.capKey
	case r.Mentions("tool_choice") && a.ToolChoice == agent.ToolChoiceAny:
		l.unforceable = true
		return "a tool call is asked for in words"
	case claude && kind == "enabled" && r.Mentions("adaptive") && a.lessons.budget:
		l.budget, l.adaptive = false, true
		return "thinking is adaptive"
	case claude && kind == "adaptive" && r.Mentions("adaptive") && a.lessons.adaptive && !r.Mentions("display", "block_binding"):
		l.budget, l.adaptive = true, false
		return "thinking has a budget"
	}
	for _, path := range optional {
		value, leaf := lookUp(a.body, path)
		// The binding comes with a header, which a gateway may refuse first.
		if value != nil && (r.Mentions(leaf) || leaf == "block_binding" && r.Mentions("beta") || leaf == "think" && r.Mentions("thinking")) {
			l.dropped = append(slices.Clip(l.dropped[max(0, len(l.dropped)-maxDropped):]), member{path, fmt.Sprint(value)})
			return path + " is not sent"
		}
	}
	return ""
}

// revise applies change to a copy of the lessons, and makes that the current one.
func (m *remote) revise(change func(*lessons)) {
	m.revising.Lock()
	defer m.revising.Unlock()
	revised := *m.lessons.Load()
	change(&revised)
	m.lessons.Store(&revised)
}

// Limits gives what is known so far of the model's limits. See [agent.LimitsOf].
func (m *remote) Limits() agent.Limits {
	l := m.lessons.Load()
	window := cmp.Or(m.config.ContextWindow, l.window, m.config.NumCtx, m.profile.window)
	if l.window > 0 {
		window = min(window, l.window)
	}
	return agent.Limits{Window: window, Reply: l.capped(max(m.thinking.MaxTokens, m.plain.MaxTokens)), Tools: l.maxTools}
}

// capped lowers a limit on the reply to what the provider allows.
func (l *lessons) capped(maxTokens int) int {
	if l.maxReply > 0 {
		return min(maxTokens, l.maxReply)
	}
	return maxTokens
}
