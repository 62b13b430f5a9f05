package agent_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"

	"github.com/deerflow-wasm/deerflow/agent"
	at "github.com/deerflow-wasm/deerflow/agent/internal/agenttest"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
)

func TestARunAndItsToolsJoinTheCallersTrace(t *testing.T) {
	other := at.New(t, at.Calls("absent"), modeltest.Say("report"))
	f := at.New(t, at.Calls(`hand_over {"secret":"tea"}`), modeltest.Say("done"))
	f.Tools = []agent.Tool{{Name: "hand_over", Run: func(ctx context.Context, call agent.Call) (agent.Result, error) {
		_, err := call.Delegate(ctx, other.Agent(), "work", 0, nil)
		return agent.Result{Text: "ok"}, err
	}}}
	recorder := tracetest.NewSpanRecorder()
	ctx, request := sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(recorder)).Tracer("test").Start(t.Context(), "request")
	request.End() // a run outlives its request
	in := at.Ask("go")
	in.ThreadID = "thread"
	if _, err := f.Agent().Run(ctx, in, nil); err != nil {
		t.Fatal(err)
	}

	var chain []string
	var parent trace.SpanID
	for _, span := range recorder.Started() {
		at.Equal(t, span.Parent().SpanID(), parent)
		at.Equal(t, span.EndTime().IsZero(), false)
		words := []string{span.Name()}
		for _, attribute := range span.Attributes() {
			words = append(words, attribute.Value.AsString())
		}
		chain, parent = append(chain, fmt.Sprint(strings.Join(words, " "), " ", span.Status().Code)), span.SpanContext().SpanID()
	}
	want := []string{"request Unset", "agent.run thread Unset", "agent.tool hand_over Unset", "agent.run thread Unset", "agent.tool absent Error"}
	if !slices.Equal(chain, want) {
		t.Errorf("the spans are %q, want %q", chain, want)
	}
}
