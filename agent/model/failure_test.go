package model_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/model"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
)

func failure(t *testing.T, m agent.Model) *agent.ModelError {
	t.Helper()
	reply, err := m.Generate(t.Context(), ask("Hi."), nil)
	typed, ok := errors.AsType[*agent.ModelError](err)
	if !ok || reply.Text != "" {
		t.Fatalf("got %+v and %#v, want a ModelError", reply, err)
	}
	return typed
}

func TestRefusalIsTypedAndNotRetried(t *testing.T) {
	eachProtocol(t, func(t *testing.T, s *modeltest.Server) {
		s.Push(modeltest.Reply{Status: 429, Code: "rate_limit_error", Error: "Slow down.", RetryAfter: "2"})
		want := agent.ModelError{Status: 429, Code: "rate_limit_error", Message: "Slow down.", RetryAfter: 2 * time.Second}
		if got := failure(t, open(t, configFor(t, s, ""))); *got != want || len(s.Requests()) != 1 {
			t.Errorf("%+v after %d requests", *got, len(s.Requests()))
		}
	})
}

func TestBrokenStreamIsNotAShortAnswer(t *testing.T) {
	eachProtocol(t, func(t *testing.T, s *modeltest.Server) {
		s.Push(modeltest.Reply{Text: "The answer is", Cut: true}, modeltest.Reply{Text: "The answer is", Error: "Busy.", Code: "overloaded_error"})
		m := open(t, configFor(t, s, ""))
		if got := failure(t, m); got.Status != 0 || got.Code != "" || !strings.Contains(got.Message, "before the reply was complete") {
			t.Errorf("cut: %+v", *got)
		}
		if got := failure(t, m); *got != (agent.ModelError{Code: "overloaded_error", Message: "Busy."}) {
			t.Errorf("error event: %+v", *got)
		}
	})
}

func TestSilenceTimesOut(t *testing.T) {
	eachProtocol(t, func(t *testing.T, s *modeltest.Server) {
		s.Push(modeltest.Reply{Text: "Wait", Hold: make(chan struct{})})
		if got := failure(t, open(t, configFor(t, s, "timeout: 0.03"))); !strings.Contains(got.Message, "sent nothing for 30ms") {
			t.Error(got)
		}
	})
}

func TestCancellingEndsTheRequest(t *testing.T) {
	eachProtocol(t, func(t *testing.T, s *modeltest.Server) {
		s.Push(modeltest.Reply{Text: "Wait", Hold: make(chan struct{})})
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		_, err := open(t, configFor(t, s, "")).Generate(ctx, ask("Hi."), func(agent.Delta) { cancel() })
		if _, typed := errors.AsType[*agent.ModelError](err); !errors.Is(err, context.Canceled) || typed {
			t.Errorf("error = %#v", err)
		}
	})
}

func TestKeyIsNeverInAnError(t *testing.T) {
	eachProtocol(t, func(t *testing.T, s *modeltest.Server) {
		got := failure(t, open(t, configFor(t, s, "api_key: sk-wrong-key")))
		if refusals := s.TakeRefusals(); len(refusals) != 1 || got.Status != 401 || got.Message != "incorrect API key provided: ***" || got.Err != nil {
			t.Errorf("%+v, %v", *got, refusals)
		}
		s.Push(modeltest.Reply{Error: "Key " + modeltest.Key + " was revoked."})
		if got := failure(t, open(t, configFor(t, s, ""))); got.Message != "Key *** was revoked." || got.Err != nil {
			t.Errorf("%+v", *got)
		}
	})
}

func TestRedirectIsNotFollowed(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	defer other.Close()
	for _, use := range []string{"openai", "anthropic"} {
		got := failure(t, serve(t, "use: "+use, http.RedirectHandler(other.URL, http.StatusTemporaryRedirect).ServeHTTP))
		if got.Status != http.StatusTemporaryRedirect || !strings.Contains(got.Message, other.URL) {
			t.Errorf("%s: %v", use, got)
		}
	}
}

func TestOddResponsesAreExplained(t *testing.T) {
	const events = "text/event-stream"
	for _, c := range []struct {
		status           int
		kind, body, want string
	}{
		{502, "text/html", "<h1>Bad\n  Gateway</h1>", "HTTP 502: <h1>Bad Gateway</h1>"},
		{404, "application/json", `{"error":"model not found"}`, "HTTP 404: model not found"},
		{400, "application/json", `{"error":{"code":400,"type":"exceed_context_size_error","message":"Too long."}}`, "exceed_context_size_error: Too long."},
		{400, "application/json", `{"object":"error","message":"Too long.","type":"BadRequestError"}`, "BadRequestError: Too long."},
		{500, "text/plain", strings.Repeat("é", 1<<20), "é…"},
		{200, "text/html", "<p>Welcome</p>", "not an event stream; check base_url"},
		{200, "application/json", `{"error":{"message":"No credit."}}`, "No credit."},
		{200, events, "data: {\n\n", "not understood"},
		{200, events, "data: " + strings.Repeat("[", 1<<20) + "\n\n", "not understood"},
		{200, events, "data: " + delta(`"content":"Half"`) + "\n\ndata: [DONE]\n\n", "before the reply was complete"},
		{200, events, `data: {"choices":[{"finish_reason":"insufficient_system_resource"}]}` + "\n\n", "gave up on the reply"},
	} {
		got := failure(t, serve(t, "use: openai", func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", c.kind)
			w.WriteHeader(c.status)
			_, _ = io.WriteString(w, c.body)
		}))
		if !strings.Contains(got.Error(), c.want) || len(got.Error()) > 1100 {
			t.Errorf("%.60s: %.200s", c.body, got)
		}
	}
}

func TestEndlessReplyIsCutOff(t *testing.T) {
	t.Parallel()
	comment := ":" + strings.Repeat("x", 60_000) + "\n"
	got := failure(t, serve(t, "use: openai", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for err := error(nil); err == nil; {
			_, err = io.WriteString(w, comment)
		}
	}))
	if got.Code != "reply_too_large" {
		t.Error(got)
	}
}

func TestRetryAfterInEachForm(t *testing.T) {
	for _, c := range []struct {
		name, value string
		least, most time.Duration
	}{
		{"Retry-After-Ms", "250", 250 * time.Millisecond, 250 * time.Millisecond},
		{"Retry-After", time.Now().Add(time.Hour).UTC().Format(http.TimeFormat), 30 * time.Minute, time.Hour},
		{"Retry-After", "1e300", time.Hour, 24 * time.Hour},
		{"Retry-After", "NaN", 0, 0},
		{"Retry-After", "-5", 0, 0},
	} {
		got := failure(t, serve(t, "use: openai", func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set(c.name, c.value)
			w.WriteHeader(http.StatusServiceUnavailable)
		}))
		if got.RetryAfter < c.least || got.RetryAfter > c.most {
			t.Errorf("%s: %s gives %v", c.name, c.value, got.RetryAfter)
		}
	}
}

func TestDroppedConnectionHasNoStatusAndNoPassword(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer server.Close()
	for _, use := range []string{"openai", "anthropic"} {
		got := failure(t, open(t, model.Config{Use: use, Model: "m", BaseURL: strings.Replace(server.URL, "//", "//owner:hunter22@", 1)}))
		if got.Status != 0 || got.Code != "" || got.Err == nil || strings.Contains(fmt.Sprint(got, got.Err), "hunter22") {
			t.Errorf("%s: %+v", use, *got)
		}
	}
}

func TestConnectionThatDiedWhileIdleIsNoFailure(t *testing.T) {
	var used sync.Map
	m := serve(t, "use: openai", func(w http.ResponseWriter, r *http.Request) {
		if _, again := used.LoadOrStore(r.RemoteAddr, true); again {
			panic(http.ErrAbortHandler)
		}
		writeEvents(w, delta(`"content":"Hi."`), stop)
	})
	for range 3 {
		generate(t, m, ask("Hi."))
	}
}
