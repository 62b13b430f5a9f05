package middleware

import (
	"context"
	"maps"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/internal/refusal"
	"github.com/deerflow-wasm/deerflow/agent/internal/tokens"
)

// Size is an amount of history. Set one field. Tokens are estimated, at four bytes each.
type Size struct {
	Messages int
	Tokens   int
	// Fraction is of the model's context window.
	Fraction float64
}

// SummarizationOptions configures [Summarization].
type SummarizationOptions struct {
	// Model writes the summaries. The default is the agent's own.
	Model agent.Model
	// NoSummaries keeps any model from being asked: excerpts of the old history stand in for a summary.
	NoSummaries bool
	// Triggers are sizes at which to summarise although the window is not full. Reaching any is enough.
	Triggers []Size
	// Keep is the most recent history that stays as it is. The default is 20 messages at a
	// trigger. When the window is full, at most a quarter of it stays.
	Keep Size
	// ContextWindow is the most tokens that the agent's model takes, for a model that does not
	// know: see [agent.LimitsOf]. The default is 128,000.
	ContextWindow int
	// TrimTokens bounds how much of the old history Model is shown. The default is all that fits.
	TrimTokens int
	// Prompt replaces the instructions to Model. If it has "{messages}", the history goes there.
	Prompt string
}

const (
	defaultWindow = 128_000
	// maxShrinks is how often one request is made smaller. With no number to go by, each
	// time takes off two fifths, so that is enough for a window of a hundredth of the first guess.
	maxShrinks = 10
)

// Summarization keeps every request within the model's context window. When one would fill four
// fifths of it, by the provider's own count of the last, it shortens old tool results and drops
// old pictures; if that is not enough, it puts a summary in the place of the old history; and if
// the latest messages alone are too large, it cuts their middles out. A request that the provider
// still finds too long is made smaller and sent again.
//
// All this changes only what the model is sent. The thread keeps every message, and has what was
// done in its field "compaction". Each time, a custom event has the type "context_compacted" and
// a message. See also [ContextOf] and [Compact].
func Summarization(o SummarizationOptions) agent.Middleware {
	return agent.Middleware{
		Name: NameSummarization,
		BeforeRun: func(_ context.Context, run *agent.Run) error {
			state := run.State()
			*agent.Local[compaction](run) = compactionOf(state)
			*agent.Local[meter](run), _ = meterField.Get(state)
			return nil
		},
		WrapModel: func(ctx context.Context, run *agent.Run, req agent.Request, next agent.ModelFunc) (agent.Message, error) {
			f := newFitter(o, run, req)
			reply, err := f.ask(ctx, next)
			if !blocked(reply, err) {
				return reply, err
			}
			if second, succeeded, err := f.unblock(ctx, next); succeeded || err != nil {
				return second, err
			}
			return reply, err
		},
	}
}

// ask sends the request, as small as it has to be.
func (f *fitter) ask(ctx context.Context, next agent.ModelFunc) (agent.Message, error) {
	var (
		ceiling = f.limits().Window
		refused int // the size of the last request that was too long
		failure error
	)
	for range maxShrinks {
		limits := f.limits()
		limits.Window = min(limits.Window, ceiling)
		req, err := f.fit(ctx, limits)
		if err != nil {
			return agent.Message{}, err
		}
		estimate := f.fixed() + tokens.Messages(req.Messages)
		if failure != nil && estimate >= refused {
			break
		}
		reply, err := next(ctx, req)
		r := refusal.Of(err)
		if err == nil {
			return f.marked(reply), f.record(reply, estimate)
		} else if r.Kind != refusal.TooLong {
			return reply, err
		}
		failure, refused = err, estimate
		// A window that the request would have fitted says that the estimate is too low.
		size := f.meter.tokens(estimate)
		ceiling = r.Limit
		if r.Limit == 0 || budget(agent.Limits{Window: ceiling, Reply: limits.Reply}) >= size {
			ceiling = size * 3 / 4
		}
	}
	return agent.Message{}, failure
}

// marked tells the user, now and in the reply's "input_cut", if the model answered without all of the question.
func (f *fitter) marked(reply agent.Message) agent.Message {
	if f.squeezed {
		f.tell("The latest messages do not fit the model's context window, so it saw only part of them.")
		metadata := map[string]any{"input_cut": true}
		maps.Copy(metadata, reply.Metadata)
		reply.Metadata = metadata
	}
	return reply
}

// budget is the most tokens that a request may have. The rest of the window is for the reply, and
// for the error of the estimate.
func budget(limits agent.Limits) int {
	return limits.Window - max(limits.Window/5, min(limits.Reply, limits.Window/2))
}
