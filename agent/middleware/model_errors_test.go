package middleware_test

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow/agent"
	at "github.com/deerflow-wasm/deerflow/agent/internal/agenttest"
	"github.com/deerflow-wasm/deerflow/agent/middleware"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
)

var hasty = middleware.Options{ModelErrors: middleware.ModelErrorOptions{BaseDelay: time.Millisecond}}

// retry is an llm_retry event as a client reads it.
type retry struct {
	Type, Reason string
	Attempt      int
	MaxAttempts  int `json:"max_attempts"`
	WaitMillis   int `json:"wait_ms"`
}

func retryOf(e agent.Event) (r retry, ok bool) {
	data, err := json.Marshal(e.Custom)
	ok = err == nil && json.Unmarshal(data, &r) == nil && r.Type == "llm_retry"
	return r, ok
}

func retries(f *at.Fixture) (all []string) {
	for _, e := range f.Events {
		if retry, ok := retryOf(e); ok {
			all = append(all, fmt.Sprintf("%s %d/%d %dms", retry.Reason, retry.Attempt, retry.MaxAttempts, retry.WaitMillis))
		}
	}
	return all
}

func TestEachClassOfModelErrorIsRetriedOrExplained(t *testing.T) {
	for _, c := range []struct {
		reply    modeltest.Reply
		class    string
		requests int
	}{
		{modeltest.Reply{Status: 429, Code: "insufficient_quota", Error: "no more"}, "quota", 1},
		{modeltest.Reply{Status: 400, Error: "Your credit balance is too low"}, "quota", 1},
		{modeltest.Reply{Status: 403, Error: "账户余额不足"}, "quota", 1},
		{modeltest.Reply{Status: 401, Error: "who are you"}, "auth", 1},
		{modeltest.Reply{Status: 400, Error: "Invalid API key"}, "auth", 1},
		{modeltest.Reply{Status: 429, Code: "rate_limit_exceeded", Error: "Slow down, or see the billing page"}, "busy", 3},
		{modeltest.Reply{Status: 400, Error: "服务繁忙"}, "busy", 3},
		{modeltest.Reply{Code: "overloaded_error", Error: "later"}, "busy", 3},
		{modeltest.Reply{Status: 429, RetryAfter: "3600"}, "busy", 1},
		{modeltest.Reply{Status: 408}, "transient", 3},
		{modeltest.Reply{Status: 409}, "transient", 3},
		{modeltest.Reply{Status: 425}, "transient", 3},
		{modeltest.Reply{Status: 502}, "transient", 3},
		{modeltest.Reply{Text: "half", Cut: true}, "transient", 3},
		{modeltest.Reply{Status: 400, Error: "no"}, "other", 1},
		{modeltest.Reply{Status: 404, Error: "no such model"}, "no_model", 1},
	} {
		f := standard(t, hasty)
		f.Server.Respond(func(modeltest.Request) modeltest.Reply { return c.reply })
		m := f.Say("go").State.Messages
		at.Equal(t, []any{c.reply, at.Outline(m), m[1].Metadata["error_class"], len(f.Server.Requests())}, []any{c.reply, "human:go ai!", c.class, c.requests})
		at.Contains(t, f.Streamed(), m[1].Text, c.reply.Error)
	}
}

func TestRetriesBackOffAndHeedRetryAfter(t *testing.T) {
	t.Parallel()
	failure := modeltest.Reply{Status: 503}
	o := middleware.Options{ModelErrors: middleware.ModelErrorOptions{MaxAttempts: 5, BaseDelay: time.Millisecond, MaxDelay: 3 * time.Millisecond}}
	f := standard(t, o, failure, modeltest.Reply{Text: "broken off", Cut: true}, failure, modeltest.Reply{Status: 429, RetryAfter: "1"}, modeltest.Say("at last"))
	at.Equal(t, at.Outline(f.Say("go").State.Messages), "human:go ai:at last")
	at.Equal(t, retries(f), "[transient 1/5 1ms transient 2/5 2ms transient 3/5 3ms busy 4/5 1000ms]")
}

func TestCancellingEndsTheWaitBeforeARetry(t *testing.T) {
	f := standard(t, middleware.Options{}, modeltest.Reply{Status: 500})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	end, err := f.Agent().Run(ctx, at.Ask("go"), func(e agent.Event) {
		if retry, ok := retryOf(e); ok {
			at.Equal(t, []any{retry.Type, retry.WaitMillis}, "[llm_retry 1000]")
			cancel()
		}
	})
	at.Equal(t, []any{err, at.Outline(end.State.Messages)}, "[context canceled human:go]")
}
