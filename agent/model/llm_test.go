//go:build llm

package model_test

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/model"
)

const llamaKey = "llama-test-key"

// startLlama runs llama.cpp's server on loopback, and returns its base URL.
func startLlama(t *testing.T) string {
	const cache = "../../.cache/llm/"
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := listener.Addr().String()
	listener.Close()
	host, port, _ := net.SplitHostPort(address)

	logPath := filepath.Join(t.TempDir(), "llama.log")
	server := exec.CommandContext(t.Context(), cache+"llama/bin/llama-server",
		"--model", cache+"model.gguf", "--jinja", "--chat-template-file", "testdata/llm/tools.jinja", "--log-file", logPath,
		"--host", host, "--port", port, "--api-key", llamaKey, "--offline",
		"--ctx-size", "2048", "--parallel", "1", "--threads", "1", "--temp", "0")
	if err := server.Start(); err != nil {
		t.Fatalf("%v; run agent/model/testdata/llm/setup.sh first", err)
	}
	exited := make(chan struct{})
	go func() {
		_ = server.Wait() // it is killed when the test ends
		close(exited)
	}()
	t.Cleanup(func() {
		<-exited
		if log, _ := os.ReadFile(logPath); t.Failed() {
			t.Logf("the end of the server's log:\n%s", log[max(0, len(log)-2000):])
		}
	})
	for {
		if res, err := http.Get("http://" + address + "/health"); err == nil {
			res.Body.Close()
			if res.StatusCode == http.StatusOK {
				return "http://" + address + "/v1"
			}
		}
		select {
		case <-exited:
			t.Fatal("llama-server exited")
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// llama.cpp serves all three protocols.
func TestLlamaServesARealModel(t *testing.T) {
	base := startLlama(t)
	for name, c := range map[string]model.Config{
		"chat": {Use: "openai"}, "responses": {Use: "openai", UseResponsesAPI: true}, "anthropic": {Use: "anthropic"},
	} {
		c.Model, c.BaseURL, c.APIKey, c.MaxTokens = "smollm2", base, llamaKey, 80
		t.Run(name+"/conversation", func(t *testing.T) { converse(t, open(t, c)) })
		t.Run(name+"/forced tool call", func(t *testing.T) { forceToolCall(t, open(t, c)) })
		t.Run(name+"/too long", func(t *testing.T) {
			_, err := open(t, c).Generate(t.Context(), ask(strings.Repeat("word ", 3000)), nil)
			if failure, ok := errors.AsType[*agent.ModelError](err); !ok || failure.Status != http.StatusBadRequest || !strings.Contains(failure.Message, "context") {
				t.Errorf("error = %v", err)
			}
		})
	}
}

// say runs a turn, checks what was streamed and counted, and returns the thread.
func say(t *testing.T, config agent.Config, text string) []agent.Message {
	t.Helper()
	config.Instructions = "You are a helpful assistant. Answer in one sentence."
	a, err := agent.New(config)
	if err != nil {
		t.Fatal(err)
	}
	streamed := map[string][]string{}
	in := agent.Input{Principal: owner, ThreadID: "thread", Messages: []agent.Message{agent.Human(text)}, RecursionLimit: 4}
	end, err := a.Run(t.Context(), in, func(e agent.Event) {
		streamed[e.Delta.MessageID] = append(streamed[e.Delta.MessageID], e.Delta.Text)
	})
	if err != nil {
		t.Fatal(err)
	}
	last := end.State.Messages[len(end.State.Messages)-1]
	t.Logf("%q -> %q %+v", text, last.Text, last.Usage)
	if pieces := streamed[last.ID]; len(pieces) < 3 || strings.Join(pieces, "") != last.Text || last.Usage.InputTokens == 0 || last.Usage.OutputTokens == 0 {
		t.Errorf("streamed %q", pieces)
	}
	return end.State.Messages
}

func converse(t *testing.T, m agent.Model) {
	config := agent.Config{Model: m, Threads: agent.NewThreads(new(agent.MemoryCheckpointer))}
	if got := say(t, config, "What is the capital of France?")[1].Text; !strings.Contains(got, "Paris") {
		t.Error("the answer is not Paris")
	}
	if got := say(t, config, "Which river flows through that city?")[3].Text; !strings.Contains(got, "Seine") {
		t.Error("the answer is not the Seine")
	}
}

func forceToolCall(t *testing.T, m agent.Model) {
	var cities []string
	weather := agent.Tool{
		Name: "get_temperature", Description: "Gives the temperature in a city.",
		Schema: []byte(`{"type":"object","properties":{"city":{"type":"string","enum":["Oslo","Rome"]}},"required":["city"]}`),
		Run: func(_ context.Context, call agent.Call) (agent.Result, error) {
			var args struct{ City string }
			err := json.Unmarshal(call.Args, &args)
			cities = append(cities, args.City)
			return agent.Result{Text: "It is 17 degrees in " + args.City + "."}, err
		},
	}
	// The first step must call the tool, and the second has none to call.
	force := agent.Middleware{WrapModel: func(ctx context.Context, _ *agent.Run, req agent.Request, next agent.ModelFunc) (agent.Message, error) {
		if req.ToolChoice = agent.ToolChoice(weather.Name); len(req.Messages) > 1 {
			req.Tools, req.ToolChoice = nil, agent.ToolChoiceAuto
		}
		return next(ctx, req)
	}}
	thread := say(t, agent.Config{Model: m, Tools: []agent.Tool{weather}, Middleware: []agent.Middleware{force}}, "What is the temperature in Oslo?")
	t.Logf("the tool was called for %q", cities)
	if len(cities) != 1 || cities[0] != "Oslo" || !strings.Contains(thread[len(thread)-1].Text, "17") {
		t.Error("the answer does not follow from one call for Oslo")
	}
}
