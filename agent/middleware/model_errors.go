package middleware

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/internal/refusal"
	"github.com/deerflow-wasm/deerflow/internal/telemetry/logs"
	"github.com/deerflow-wasm/deerflow/internal/text/excerpt"
)

// ModelErrorOptions configures [ModelErrors].
type ModelErrorOptions struct {
	// MaxAttempts includes the first. The default is 3.
	MaxAttempts int
	// BaseDelay is the first wait, which doubles up to MaxDelay. The defaults are 1 s and 8 s.
	BaseDelay, MaxDelay time.Duration
	// Patience is how long a model may be silent before the user is told. The default is 30 s.
	// A request that timed out is made again only if four times that has not passed yet.
	Patience time.Duration
}

// maxRetryAfter is the longest wait that a provider can ask for and get. A person who
// would have to wait longer is better told at once.
const maxRetryAfter = time.Minute

// retryEvent is the custom event that announces a wait before the next attempt.
type retryEvent struct {
	Type string `json:"type"` // "llm_retry"
	// Attempt is the one that failed, from 1.
	Attempt     int          `json:"attempt"`
	MaxAttempts int          `json:"max_attempts"`
	WaitMillis  int64        `json:"wait_ms"`
	Reason      refusal.Kind `json:"reason"`
	Message     string       `json:"message"`
}

// waitEvent is the custom event that says that the model is still silent.
type waitEvent struct {
	Type         string `json:"type"` // "llm_wait"
	WaitedMillis int64  `json:"waited_ms"`
	Message      string `json:"message"`
}

// ModelErrors retries a request that failed for a passing reason. Before each wait it emits
// a custom event whose JSON has the type "llm_retry", attempt, max_attempts, wait_ms, reason
// and message; while the model is silent, one with the type "llm_wait", waited_ms and message.
// When an [agent.ModelError] is final, the turn ends with an AI message that says what to do
// about it, and has IsError set.
func ModelErrors(o ModelErrorOptions) agent.Middleware {
	attempts, maxDelay, patience := cmp.Or(o.MaxAttempts, 3), cmp.Or(o.MaxDelay, 8*time.Second), cmp.Or(o.Patience, 30*time.Second)
	return agent.Middleware{
		Name: NameModelErrors,
		WrapModel: func(ctx context.Context, run *agent.Run, req agent.Request, next agent.ModelFunc) (agent.Message, error) {
			began, delay := time.Now(), min(cmp.Or(o.BaseDelay, time.Second), maxDelay)
			for attempt := 1; ; attempt++ {
				reply, err := reportingSilence(run, patience, func() (agent.Message, error) { return next(ctx, req) })
				r := refusal.Of(err)
				if r.ModelError == nil || passesThrough(ctx, err) {
					if change, adapted := reply.Metadata["adapted"]; adapted {
						run.Logger().InfoContext(ctx, "the request was adapted to the model", "change", change)
					}
					return reply, err
				}
				run.Logger().WarnContext(ctx, "model request failed", "attempt", attempt, "class", r.Kind, logs.Error(run.Logger(), err))
				tooSlow := r.RetryAfter > maxRetryAfter || r.Kind == refusal.Timeout && time.Since(began) > 4*patience
				if !r.Kind.Passing() || attempt >= attempts || tooSlow {
					return failedReply(r), nil
				}
				wait := cmp.Or(r.RetryAfter, delay)
				run.Emit(retryEvent{"llm_retry", attempt, attempts, wait.Milliseconds(), r.Kind,
					fmt.Sprintf("The model did not answer (attempt %d of %d). Trying again in %s.", attempt, attempts, wait)})
				select {
				case <-time.After(wait):
					delay = min(2*delay, maxDelay)
				case <-ctx.Done():
					return agent.Message{}, ctx.Err()
				}
			}
		},
	}
}

const errorClassKey = "error_class"

func failedReply(r refusal.Refusal) agent.Message {
	m := agent.Message{
		Text:    fmt.Sprintf("%s\n\n(%s)", r.Kind.Advice(), excerpt.Head(r.Error(), 1000)),
		IsError: true, Metadata: map[string]any{errorClassKey: string(r.Kind)},
	}
	if r.Kind == refusal.Filtered {
		m.Metadata["finish_reason"] = string(agent.EndingFiltered)
	}
	return m
}

// reportingSilence calls ask, and meanwhile tells the user each time the run has been quiet for so long.
func reportingSilence(run *agent.Run, patience time.Duration, ask func() (agent.Message, error)) (agent.Message, error) {
	var (
		mu    sync.Mutex // guards timer, which is nil once ask has returned
		timer *time.Timer
		began = time.Now()
	)
	mu.Lock()
	timer = time.AfterFunc(patience, func() {
		mu.Lock()
		defer mu.Unlock()
		if timer == nil {
			return
		}
		if waited := time.Since(began); run.Quiet() >= patience {
			run.Emit(waitEvent{"llm_wait", waited.Milliseconds(), fmt.Sprintf("Still waiting for the model, after %s.", waited.Round(time.Second))})
		}
		timer.Reset(patience - run.Quiet())
	})
	mu.Unlock()
	defer func() {
		mu.Lock()
		defer mu.Unlock()
		timer.Stop()
		timer = nil
	}()
	return ask()
}
