//go:build llm

package model_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/middleware"
	"github.com/deerflow-wasm/deerflow/agent/model"
)

const llamaKey = "llama-test-key"

const cache = "../../.cache/llm/"

// startServer runs a program on a free port of loopback until the test ends, and returns its address.
func startServer(t *testing.T, health string, command func(host, port string) *exec.Cmd) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := listener.Addr().String()
	listener.Close()
	host, port, _ := net.SplitHostPort(address)

	var log bytes.Buffer
	server := command(host, port)
	server.Stderr, server.WaitDelay = &log, 10*time.Second
	server.Cancel = func() error { return server.Process.Signal(os.Interrupt) } // so that it ends its own children
	if err := server.Start(); err != nil {
		t.Fatalf("%v; run agent/model/testdata/llm/setup.sh first", err)
	}
	exited := make(chan struct{})
	go func() {
		_ = server.Wait() // it is stopped when the test ends
		close(exited)
	}()
	t.Cleanup(func() {
		<-exited
		if t.Failed() {
			t.Logf("the end of the server's log:\n%s", log.Bytes()[max(0, log.Len()-2000):])
		}
	})
	for {
		if res, err := http.Get("http://" + address + health); err == nil {
			res.Body.Close()
			if res.StatusCode == http.StatusOK {
				return "http://" + address
			}
		}
		select {
		case <-exited:
			t.Fatal("the server exited")
		case <-time.After(100 * time.Millisecond):
		}
	}
}

func startLlama(t *testing.T) string {
	return startServer(t, "/health", func(host, port string) *exec.Cmd {
		return exec.CommandContext(t.Context(), cache+"llama/bin/llama-server",
			"--model", cache+"model.gguf", "--jinja", "--chat-template-file", "testdata/llm/tools.jinja",
			"--host", host, "--port", port, "--api-key", llamaKey, "--offline",
			"--ctx-size", "2048", "--parallel", "1", "--threads", "1", "--temp", "0")
	}) + "/v1"
}

func TestOllamaServesARealModel(t *testing.T) {
	env := []string{"HOME=" + t.TempDir(), "OLLAMA_NO_CLOUD=1", "OLLAMA_CONTEXT_LENGTH=512"}
	ollama := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), cache+"ollama/bin/ollama", args...)
		cmd.Env = env
		return cmd
	}
	base := startServer(t, "/api/version", func(host, port string) *exec.Cmd {
		env = append(env, "OLLAMA_HOST="+net.JoinHostPort(host, port))
		return ollama("serve")
	})
	if output, err := ollama("create", "smollm2", "-f", "testdata/llm/Modelfile").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	// This is all that the README's variables give: nothing says that it is Ollama.
	c := model.Config{Use: "openai", Model: "smollm2", BaseURL: base + "/v1", MaxTokens: 80}
	t.Run("conversation", func(t *testing.T) { converse(t, open(t, c)) })
	t.Run("a prompt past the server's default is read whole", func(t *testing.T) {
		if reply := generate(t, open(t, c), ask(strings.Repeat("word ", 700))); reply.Usage.InputTokens < 700 {
			t.Errorf("the model read %d tokens", reply.Usage.InputTokens)
		}
	})
	c.NumCtx = 1024
	t.Run("a thread outgrows the window", func(t *testing.T) { outgrow(t, open(t, c)) })
}

// outgrow sends more than a window holds, in text that takes far more tokens than its length suggests.
func outgrow(t *testing.T, m agent.Model) {
	a, err := agent.New(agent.Config{
		Model: m, Threads: agent.NewThreads(new(agent.MemoryCheckpointer)), Logger: quiet,
		Middleware: []agent.Middleware{middleware.Summarization(middleware.SummarizationOptions{})},
	})
	if err != nil {
		t.Fatal(err)
	}
	var end agent.Checkpoint
	for _, text := range []string{strings.Repeat("1 2 3 ", 400), strings.Repeat("4 5 6 ", 100), "What is the capital of France?"} {
		if end, err = a.Run(t.Context(), agent.Input{ThreadID: "thread", Messages: []agent.Message{agent.Human(text)}}, nil); err != nil {
			t.Fatal(err)
		}
	}
	if used := middleware.ContextOf(end.State); len(end.State.Messages) != 6 || used.Window > 2048 || used.Tokens > used.Window {
		t.Errorf("%d messages, in %+v", len(end.State.Messages), used)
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
	t.Run("a thread outgrows the window", func(t *testing.T) {
		outgrow(t, open(t, model.Config{Use: "openai", Model: "smollm2", BaseURL: base, APIKey: llamaKey, MaxTokens: 80}))
	})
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
		req.ToolChoice = agent.ToolChoice(weather.Name)
		if len(req.Messages) > 1 {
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
