package model

import (
	"cmp"
	"context"
	"net/http"
	"regexp"
	"slices"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/internal/refusal"
)

// A protocol is one provider's API.
type protocol struct {
	// name marks the opaque data that the protocol wrote.
	name string
	// optional says that an address which serves chat completions may lack this one.
	optional bool
	// exchange sends the attempt's request, and reads the reply into a draft.
	exchange func(ctx context.Context, a *attempt, d *draft) error
}

var chatProtocol, responsesProtocol, anthropicProtocol, ollamaProtocol = new(protocol), new(protocol), new(protocol), new(protocol)

// The exchanges refer to the protocols, so Go does not let them be set where those are declared.
func init() {
	*chatProtocol = protocol{"chat", false, exchangeChat}
	*responsesProtocol = protocol{"responses", true, exchangeResponses}
	*anthropicProtocol = protocol{"anthropic", false, exchangeAnthropic}
	*ollamaProtocol = protocol{"ollama", true, exchangeOllama}
}

// An attempt is a request as it is sent once.
type attempt struct {
	agent.Request
	remote   *remote
	lessons  *lessons
	settings settings
	pictures []placed
	// offered are the request's tools before any was made acceptable.
	offered []agent.Tool
	// body is what the protocol made of the settings, for a refusal to be compared with.
	body object
}

// source marks the opaque data that this model can read.
func (a *attempt) source() string { return a.lessons.protocol.name + "/" + a.remote.config.Model }

// settle takes the members that were refused out of body, and records the rest.
func (a *attempt) settle(body object) object {
	a.lessons.omitFrom(body)
	a.body = body
	return body
}

// maxAdaptations bounds the requests that one call makes, should two refusals undo each other.
// Each tool may take one more, since a provider names only the first that it objects to.
const maxAdaptations = 16

// Generate sends the request again for as long as a refusal says how to mend it. Those come
// before any of a reply, so nothing is streamed twice.
func (m *remote) Generate(ctx context.Context, req agent.Request, stream func(agent.Delta)) (agent.Message, error) {
	if err := narrowTools(&req); err != nil {
		return agent.Message{}, err
	}
	var (
		changes []string
		trial   trial
	)
	for range maxAdaptations + len(req.Tools) {
		a := m.prepare(ctx, req, trial.apply(*m.lessons.Load()), trial.leftOut)
		d := &draft{stream: stream, model: m.config.Model}
		err := a.lessons.protocol.exchange(ctx, a, d)
		switch {
		case err == nil:
			m.withheld.add(trial.leftOut)
			if trial.guesses != nil {
				m.revise(func(l *lessons) { *l = *trial.apply(*l) })
			}
			m.accepted(a, d)
			return d.message(a.source(), append(changes, trial.changes...)...)
		case ctx.Err() != nil:
			return agent.Message{}, ctx.Err()
		}
		failure := m.endpoint.explain(err)
		trial.last = failure
		r := refusal.Of(failure)
		var change string
		if r.Kind == refusal.Parameter {
			change = trial.guess(a, failure)
		} else {
			m.revise(func(l *lessons) { change = l.learn(a, failure) })
		}
		if d.begun() || change == "" && !trial.next(a, r) {
			break
		}
		if change != "" {
			changes = append(changes, change)
		}
	}
	return agent.Message{}, trial.last
}

// effortWord is the form of every provider's efforts. A run chooses its own, and a refusal quotes it,
// so other text could pass for the provider's and teach the model something false.
var effortWord = regexp.MustCompile(`^[A-Za-z]{1,16}$`)

// leastMaxTokens is the lowest limit on a reply that the Responses API takes.
const leastMaxTokens = 16

func (m *remote) prepare(ctx context.Context, req agent.Request, l *lessons, leftOut []mark) *attempt {
	a := &attempt{Request: req, remote: m, lessons: l, settings: m.plain, offered: req.Tools}
	a.Tools = l.acceptable(req.Tools)
	// Providers refuse to think and be forced to call a tool at once.
	if req.Thinking && m.config.SupportsThinking && req.ToolChoice != agent.ToolChoiceAny {
		a.settings = m.thinking
	}
	if m.config.SupportsReasoningEffort && effortWord.MatchString(req.Effort) {
		a.settings.ReasoningEffort = req.Effort
	}
	if a.lessons.protocol == anthropicProtocol {
		a.settings.MaxTokens = cmp.Or(a.settings.MaxTokens, m.profile.maxReply, anthropicMaxTokens)
	}
	if req.MaxTokens > 0 {
		wanted := max(req.MaxTokens, leastMaxTokens)
		a.settings.MaxTokens = min(wanted, cmp.Or(a.settings.MaxTokens, m.profile.maxReply, wanted))
	}
	a.settings.MaxTokens = a.lessons.capped(a.settings.MaxTokens)
	if req.ToolChoice == agent.ToolChoiceAny && (a.lessons.unforceable || a.lessons.protocol == ollamaProtocol) {
		a.System, a.ToolChoice = req.System+"\n\nAnswer with a tool call, and no text.", agent.ToolChoiceAuto
	}

	refused := func(part mark) bool { return slices.Contains(leftOut, part) || m.withheld.has(part) }
	if leftOut != nil || !m.withheld.none() {
		a.Messages = withoutSignatures(a.Messages, refused)
	}
	a.pictures = a.fitPictures(ctx, refused)
	if len(a.Messages) == 0 || a.Messages[len(a.Messages)-1].Role == agent.RoleAI {
		a.Messages = append(slices.Clip(a.Messages), agent.Human("Continue."))
	}
	return a
}

// accepted notes what a whole reply proves.
func (m *remote) accepted(a *attempt, d *draft) {
	disproves := func(l *lessons) bool { return l.window > 0 && d.input > l.window }
	if d.input <= a.lessons.largest && a.lessons.proven == a.lessons.protocol && !disproves(a.lessons) {
		return
	}
	m.revise(func(l *lessons) {
		l.largest, l.proven = max(l.largest, d.input), a.lessons.protocol
		if disproves(l) { // as when it was guessed from a text that has far more tokens than its length suggests
			l.window = l.numCtx
		}
	})
}

// A trial changes settings, and leaves parts of one history out, to find what the provider objects
// to. A change is kept for later requests only if this one then succeeds.
type trial struct {
	guesses  []func(*lessons)
	leftOut  []mark
	changes  []string
	last     *agent.ModelError
	unsigned []mark
	// pictures are the sets still to try, or nil before the first.
	pictures [][]mark
}

// guess learns from a refusal that seems to name a setting, for this request alone.
func (t *trial) guess(a *attempt, err error) (change string) {
	t.guesses = append(t.guesses, func(l *lessons) { l.learn(a, err) })
	return new(*a.lessons).learn(a, err)
}

// apply returns l with the guesses made so far.
func (t *trial) apply(l lessons) *lessons {
	for _, guess := range t.guesses {
		guess(&l)
	}
	return &l
}

// next chooses what to leave out after a refusal, and reports whether there is anything new.
func (t *trial) next(a *attempt, r refusal.Refusal) bool {
	switch {
	case r.Kind == refusal.Signature && t.unsigned == nil:
		t.unsigned = signedReplies(a.Messages)
		t.leftOut, t.changes = append(t.leftOut, t.unsigned...), append(t.changes, "earlier reasoning was left out")
		return t.unsigned != nil
	case r.Kind == refusal.Picture || r.Status == http.StatusRequestEntityTooLarge && r.Limit == 0:
		if t.pictures == nil {
			t.pictures, t.changes = suspects(a.pictures), append(t.changes, "a picture was left out")
		}
		if len(t.pictures) == 0 {
			return false
		}
		t.leftOut, t.pictures = slices.Concat(t.unsigned, t.pictures[0]), t.pictures[1:]
		return true
	}
	return false
}
