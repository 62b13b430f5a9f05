package middleware

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/excerpt"
)

// ModelErrorOptions configures [ModelErrors].
type ModelErrorOptions struct {
	// MaxAttempts includes the first. The default is 3.
	MaxAttempts int
	// BaseDelay is the first wait, which doubles up to MaxDelay. The defaults are 1 s and 8 s.
	BaseDelay, MaxDelay time.Duration
}

// maxRetryAfter is the longest wait that a provider can ask for and get. A person who
// would have to wait longer is better told at once.
const maxRetryAfter = time.Minute

// retryEvent is the custom event that announces a wait before the next attempt.
type retryEvent struct {
	Type string `json:"type"` // "llm_retry"
	// Attempt is the one that failed, from 1.
	Attempt     int   `json:"attempt"`
	MaxAttempts int   `json:"max_attempts"`
	WaitMillis  int64 `json:"wait_ms"`
	// Reason is "busy" or "transient".
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

// ModelErrors retries a request that failed for a passing reason. Before each wait it emits
// a custom event whose JSON has the type "llm_retry", attempt, max_attempts, wait_ms, reason
// and message. When an [agent.ModelError] is final, the turn ends with an AI message that
// explains it and has IsError set.
func ModelErrors(o ModelErrorOptions) agent.Middleware {
	attempts, maxDelay := cmp.Or(o.MaxAttempts, 3), cmp.Or(o.MaxDelay, 8*time.Second)
	return agent.Middleware{
		Name: NameModelErrors,
		WrapModel: func(ctx context.Context, run *agent.Run, req agent.Request, next agent.ModelFunc) (agent.Message, error) {
			delay := min(cmp.Or(o.BaseDelay, time.Second), maxDelay)
			for attempt := 1; ; attempt++ {
				reply, err := next(ctx, req)
				failure, ok := errors.AsType[*agent.ModelError](err)
				if !ok || passesThrough(ctx, err) {
					return reply, err
				}
				class := classify(failure)
				run.Logger().WarnContext(ctx, "model request failed", "attempt", attempt, "class", class.name, "error", err)
				if !class.retry || attempt >= attempts || failure.RetryAfter > maxRetryAfter {
					text := fmt.Sprintf("%s\n\n(%s)", class.advice, excerpt.Head(failure.Error(), 1000))
					return agent.Message{Text: text, IsError: true, Metadata: map[string]any{"error_class": class.name}}, nil
				}
				wait := cmp.Or(failure.RetryAfter, delay)
				run.Emit(retryEvent{"llm_retry", attempt, attempts, wait.Milliseconds(), class.name,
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

type errorClass struct {
	name   string
	retry  bool
	advice string
}

var (
	classQuota     = errorClass{"quota", false, "The model provider's account is out of quota. Check its billing status."}
	classAuth      = errorClass{"auth", false, "The model provider rejected the credentials. Check the API key."}
	classBusy      = errorClass{"busy", true, "The model provider is temporarily unavailable. Try again in a moment."}
	classTransient = errorClass{"transient", true, "The model provider could not be reached, or failed. Try again in a moment."}
	classOther     = errorClass{"other", false, "The model could not answer this request."}

	quotaWords = regexp.MustCompile(`(?i)insufficient[_ ](quota|balance)|billing|\bcredits?\b|余额不足|额度不足|欠费`)
	authWords  = regexp.MustCompile(`(?i)authentication|unauthorized|(invalid|incorrect)[_ ]api[_ ]key|api key not valid|未授权`)
	busyWords  = regexp.MustCompile(`(?i)server (is )?busy|overloaded|rate[_ ]limit|服务繁忙`)
)

func classify(e *agent.ModelError) errorClass {
	text := e.Code + " " + e.Message
	switch {
	case e.Code == "script_error" || e.Code == "reply_too_large": // ours, and their text quotes the user's
		return classOther
	case busyWords.MatchString(e.Code): // such a message often goes on to advertise a billing page
		return classBusy
	case e.Status == 402 || quotaWords.MatchString(text):
		return classQuota
	case e.Status == 401 || e.Status == 403 || authWords.MatchString(text):
		return classAuth
	case e.Status == 429 || busyWords.MatchString(text):
		return classBusy
	case e.Status >= 500 && e.Status != 501, slices.Contains([]int{408, 409, 425}, e.Status),
		e.Status == 0 && slices.Contains([]string{"", "api_error", "server_error", "timeout_error", "500", "502", "503", "504"}, e.Code):
		return classTransient
	}
	return classOther
}
