package observe

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/telemetry/tracing"
)

// Model counts and traces each request to a model, under its configured name.
func (o *Observer) Model(name string, model agent.Model) agent.Model {
	return observedModel{o, name, model}
}

type observedModel struct {
	observer *Observer
	name     string
	model    agent.Model
}

func (m observedModel) Limits() agent.Limits { return agent.LimitsOf(m.model) }

func (m observedModel) Generate(ctx context.Context, req agent.Request, stream func(agent.Delta)) (agent.Message, error) {
	began := time.Now()
	ctx, end := tracing.Start(ctx, "model.request", "gen_ai.request.model", m.name)
	reply, err := m.model.Generate(ctx, req, stream)
	end(err)
	m.observer.models.add(time.Since(began), modelOutcome(err), m.name)
	// The counts are a provider's word, and a counter panics at one below zero.
	m.observer.tokens.WithLabelValues(m.name, "input").Add(float64(max(reply.Usage.InputTokens, 0)))
	m.observer.tokens.WithLabelValues(m.name, "output").Add(float64(max(reply.Usage.OutputTokens, 0)))
	return reply, err
}

func modelOutcome(err error) string {
	failure, fromProvider := errors.AsType[*agent.ModelError](err)
	switch {
	case err == nil:
		return "ok"
	case errors.Is(err, context.Canceled):
		return "cancelled"
	case fromProvider && failure.Status != 0:
		return "http_" + strconv.Itoa(failure.Status)
	}
	return "failed"
}
