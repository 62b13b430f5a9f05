package middleware

import (
	"cmp"
	"context"
	"slices"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/internal/tokens"
	"github.com/deerflow-wasm/deerflow/internal/telemetry/logs"
	"github.com/deerflow-wasm/deerflow/internal/text/excerpt"
)

// A fitter brings one request within a context window.
type fitter struct {
	SummarizationOptions
	run   *agent.Run
	state agent.State
	// whole is the request with the thread's whole history.
	whole      agent.Request
	compaction compaction
	meter      meter
	// excerpted says that the summary stands in for one that a model failed to write. It is not
	// stored, so the model is asked again at the next step.
	excerpted bool
	// squeezed says that the last request had even its latest messages cut.
	squeezed bool
	// trying says that compaction is a guess, which is stored only if the provider accepts it.
	trying bool
}

func newFitter(o SummarizationOptions, run *agent.Run, req agent.Request) *fitter {
	f := &fitter{SummarizationOptions: o, run: run, state: run.State(), whole: req}
	f.compaction, f.meter = *agent.Local[compaction](run), *agent.Local[meter](run)
	if f.Model == nil {
		f.Model = run.Model()
	}
	return f
}

func (f *fitter) limits() agent.Limits { return f.limitsOf(f.run.Model()) }

func (o *SummarizationOptions) limitsOf(m agent.Model) agent.Limits {
	limits := agent.LimitsOf(m)
	limits.Window = cmp.Or(limits.Window, o.ContextWindow, defaultWindow)
	return limits
}

// fixed estimates all of the request but its history, as the later middleware will make it.
func (f *fitter) fixed() int {
	tools := f.whole.Tools
	if shown := agent.Local[toolFilter](f.run).shown; shown != nil {
		tools = shown(tools)
	}
	return excerpt.Tokens(f.whole.System) + tokens.Tools(tools...) + excerpt.Tokens(agent.Local[recalled](f.run).text)
}

// compactedEvent is the custom event that says that the model is now sent less of the history.
type compactedEvent struct {
	Type    string `json:"type"` // "context_compacted"
	Message string `json:"message"`
}

func (f *fitter) tell(message string) { f.run.Emit(compactedEvent{"context_compacted", message}) }

func (f *fitter) save(message string) error {
	if f.trying {
		return nil
	}
	f.tell(message)
	if f.excerpted {
		return nil
	}
	*agent.Local[compaction](f.run) = f.compaction
	return f.run.Update(agent.Update{Fields: []agent.FieldUpdate{compactionField.Set(f.compaction)}})
}

// fit returns the request to send. Each stage frees well more than is needed, so that the
// start of the request then stays the same for many steps, and providers' caches keep hitting.
func (f *fitter) fit(ctx context.Context, limits agent.Limits) (agent.Request, error) {
	req := f.whole
	f.squeezed = false
	room := f.meter.estimateOf(budget(limits)) - f.fixed()
	req.Messages = f.compaction.view(f.whole.Messages)
	full := f.size(req.Messages) > room
	triggered := slices.ContainsFunc(f.Triggers, func(t Size) bool { return t.start(req.Messages, limits.Window) >= 0 })
	if !full && !triggered {
		return req, nil
	}

	keep := []Size{cmp.Or(f.Keep, Size{Messages: 20})}
	if full {
		keep = []Size{f.Keep, {Tokens: max(room/4, 1)}}
	}
	recent := f.compaction.recent(f.whole.Messages)
	old := recent[:keptFrom(recent, keep, limits.Window)]
	if full {
		shortened := f.compaction
		shortened.Shortened = lastID(old)
		if view := shortened.view(f.whole.Messages); f.size(view) < f.size(req.Messages) && f.size(view) <= room*2/3 {
			f.compaction, req.Messages = shortened, view
			return req, f.save("Older tool results and pictures were shortened, to fit the model's context window.")
		}
	}

	// The question of the turn stays, so summarising only that, or little else, would gain nothing.
	gain := tokens.Messages(old)
	if question := currentQuestion(recent); question >= 0 && question < len(old) {
		gain -= tokens.Message(&old[question])
	}
	if gain > 0 && (triggered || gain > room/8) {
		if err := f.summarise(ctx, old, room, full); err != nil {
			return req, err
		}
		req.Messages = f.compaction.view(f.whole.Messages)
	}
	if size := f.size(req.Messages); size > room {
		req.Messages = squeeze(req.Messages, room, len(f.state.ViewedImages) > 0)
		f.squeezed = f.size(req.Messages) < size
	}
	return req, nil
}

// size estimates a history, with the pictures that view_image will add to it.
func (f *fitter) size(messages []agent.Message) int {
	size := tokens.Messages(messages)
	if len(f.state.ViewedImages) > 0 {
		size += tokens.PerPicture * min(len(f.state.ViewedImages), countViews(messages))
	}
	return size
}

// summarise moves old into the summary. If the model fails, that is done with excerpts, but
// only if it must be done.
func (f *fitter) summarise(ctx context.Context, old []agent.Message, room int, must bool) error {
	summary, err := f.summary(ctx, f.compaction, f.meter, old, room/4)
	if ctx.Err() != nil {
		return ctx.Err()
	} else if err != nil {
		f.run.Logger().WarnContext(ctx, "the history was not summarised", logs.Error(f.run.Logger(), err))
		if !must {
			return nil
		}
		f.excerpted = true
		summary = transcript(f.compaction, old, max(room/4, leastSummary)*excerpt.BytesPerToken)
	}
	f.compaction.cover(f.state, lastID(old), summary)
	return f.save("The earlier conversation was summarised for the model. The thread keeps all of it.")
}

// record notes how large the provider found the request, for the next one and for the user.
func (f *fitter) record(reply agent.Message, estimate int) error {
	input := cmp.Or(max(reply.Usage.InputTokens, 0), f.meter.tokens(estimate))
	now := meter{
		Context:  Context{Tokens: input + tokens.Message(&reply), Window: f.limits().Window},
		Estimate: estimate + tokens.Message(&reply),
	}
	*agent.Local[meter](f.run) = now
	// Within a turn, only a change that a gauge would show is worth its place in the thread's log.
	stored, _ := meterField.Get(f.state)
	if len(reply.ToolCalls) > 0 && stored.Window == now.Window && max(now.Tokens-stored.Tokens, stored.Tokens-now.Tokens) < now.Window/100 {
		return nil
	}
	return f.run.Update(agent.Update{Fields: []agent.FieldUpdate{meterField.Set(now)}})
}

// start returns where the shortest end of messages that has the size begins, or -1 if they are smaller.
func (s Size) start(messages []agent.Message, window int) int {
	if s.Messages > 0 {
		return max(len(messages)-s.Messages, -1)
	}
	left := cmp.Or(s.Tokens, int(s.Fraction*float64(window)))
	for i := len(messages) - 1; i >= 0 && left > 0; i-- {
		left -= tokens.Message(&messages[i])
		if left <= 0 {
			return i
		}
	}
	return -1
}

// keptFrom returns where the recent history begins, which is within each of the sizes. It has at
// least the last message, and parts no call from its results.
func keptFrom(messages []agent.Message, sizes []Size, window int) (from int) {
	for _, size := range sizes {
		start := size.start(messages, window)
		if size.Messages == 0 && start >= 0 {
			start++ // the message that crosses the size may be a huge one
		}
		from = max(from, start)
	}
	// Results that reach back past the size go with their call, unless they are the latest.
	later := from
	for later < len(messages) && messages[later].Role == agent.RoleTool {
		later++
	}
	if later < len(messages) {
		return later
	}
	from = max(len(messages)-1, 0)
	for from > 0 && messages[from].Role == agent.RoleTool {
		from--
	}
	return from
}

// lastID passes over the placeholders and notes that only a request has.
func lastID(messages []agent.Message) string {
	for _, m := range slices.Backward(messages) {
		if m.ID != "" {
			return m.ID
		}
	}
	return ""
}
