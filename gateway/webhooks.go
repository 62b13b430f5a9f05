package gateway

import (
	"errors"
	"io"
	"math"
	"net/http"
	"time"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/gateway/internal/langgraph"
	"github.com/deerflow-wasm/deerflow/internal/app"
	"github.com/deerflow-wasm/deerflow/internal/app/runs"
	"github.com/deerflow-wasm/deerflow/runtime"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

const webhookPath = "/api/webhooks/:namespace/:handler/:token"

// StartJobs is App.StartJobs, with the plugins' runs streamed as a person's are.
func (s *Server) StartJobs() {
	modes := langgraph.Modes{"values", "messages-tuple", "updates", "custom"}
	s.app.StartJobs(func(threadID string) runs.Translate {
		return func(runID string, send func(string, any)) func(agent.Event) {
			return (&langgraph.Translator{ThreadID: threadID, RunID: runID, Modes: modes, Send: send}).Translate
		}
	})
}

// webhook reads no body until it knows whose URL it is, and then reads it within their share of the budget.
func (s *Server) webhook(c *call) error {
	c.setHeader("Content-Security-Policy", "sandbox; default-src 'none'")
	c.setHeader("Referrer-Policy", "no-referrer")
	hook, err := s.app.FindWebhook(c.ctx, c.visit.Client, c.param("namespace"), c.param("handler"), c.param("token"))
	if err != nil {
		return webhookError(c, err)
	}
	c.user.ID = hook.UserID
	if err := c.limitBody(bundle.MaxWebhookBody); err != nil {
		return err
	}
	return s.weighed(readsWebhook, func(c *call) error { return s.answerWebhook(c, hook) })(c)
}

func readsWebhook(c *call, _, _ int64) int64 {
	if c.Request.ContentLength < 0 {
		return bodyFactor * bundle.MaxWebhookBody
	}
	return bodyFactor * c.Request.ContentLength
}

func (s *Server) answerWebhook(c *call, hook *app.Webhook) error {
	body, err := io.ReadAll(c.Request.Body)
	if err != nil {
		return unreadable(err)
	}
	answer, err := s.app.CallWebhook(c.ctx, hook, c.Request.Method, c.Request.URL.Query(), c.Request.Header, body)
	switch {
	case err != nil:
		return webhookError(c, err)
	case answer.JSON != nil:
		c.send(answer.Status, "application/json", answer.JSON)
	case answer.Text != nil:
		c.send(answer.Status, "text/plain; charset=utf-8", []byte(*answer.Text))
	default:
		c.Writer.WriteHeader(answer.Status)
	}
	return nil
}

func webhookError(c *call, err error) error {
	if flood, ok := errors.AsType[*app.WebhookFlood](err); ok {
		wait := time.Duration(math.Ceil(flood.Wait.Seconds())) * time.Second
		return &refusal{status: http.StatusTooManyRequests, message: "Too many requests; try again shortly.", retryAfter: wait, repeated: !flood.First}
	}
	if errors.Is(err, app.ErrBadSignature) {
		return refuse(http.StatusForbidden, "The request's signature is missing or wrong.")
	}
	// All but the first come from a reload between finding the handler and calling it.
	for _, miss := range []error{app.ErrNoWebhook, runtime.ErrNoPlugin, runtime.ErrNoHandler, runtime.ErrDisabled, runtime.ErrNotGranted} {
		if errors.Is(err, miss) {
			return refuse(http.StatusNotFound, "No such webhook.")
		}
	}
	return pluginError(c, "webhook", err)
}
