package deerflow_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/deerflow-wasm/deerflow"
	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/middleware"
)

// demo opens a client with a scripted model, in a folder of its own.
func demo(options deerflow.Options) (client *deerflow.Client, done func()) {
	dir, err := os.MkdirTemp("", "deerflow-example-")
	if err != nil {
		log.Fatal(err)
	}
	options.ConfigFile, options.DataDir = "testdata/embedding/config.yaml", dir
	if client, err = deerflow.New(context.Background(), options); err != nil {
		log.Fatal(err)
	}
	return client, func() {
		client.Close()
		os.RemoveAll(dir)
	}
}

type place struct {
	City string `json:"city"`
}

var weather = agent.NewTool("weather", "Gives the weather in a city.",
	func(_ context.Context, _ agent.Call, _ place) (agent.Result, error) {
		return agent.Result{Text: "snow"}, nil
	})

func ExampleClient_Chat() {
	client, done := demo(deerflow.Options{KeepThreads: true})
	defer done()
	ctx := context.Background()

	for _, message := range []string{"Hello", "Hello again"} {
		reply, err := client.Chat(ctx, message, deerflow.WithThread("greetings"))
		fmt.Println(reply, err)
	}
	state, _, err := client.State(ctx, "greetings")
	fmt.Println(len(state.Messages), "messages", err)
	// Output:
	// You said: Hello <nil>
	// You said: Hello again <nil>
	// 4 messages <nil>
}

func ExampleClient_Stream() {
	client, done := demo(deerflow.Options{Tools: []agent.Tool{weather}})
	defer done()

	for event, err := range client.Stream(context.Background(), "How is the weather?") {
		if err != nil {
			log.Fatal(err)
		}
		switch event.Type {
		case deerflow.EventDelta:
			fmt.Print(event.Delta.Text)
		case deerflow.EventMessage:
			for _, call := range event.Message.ToolCalls {
				fmt.Printf("[%s %s]\n", call.Name, call.Args)
			}
		}
	}
	// Output:
	// [weather {"city":"Oslo"}]
	// In Oslo: snow
}

func ExampleClient_Resume() {
	confirm := agent.Middleware{
		Name: "confirm",
		WrapTool: func(ctx context.Context, call agent.Call, next agent.ToolFunc) (agent.Result, error) {
			answer, err := call.Run.Suspend(call.ID, "Run "+call.Name+"?")
			if err != nil || string(answer) != "true" {
				return agent.Result{Text: "Refused.", IsError: true}, err
			}
			return next(ctx, call)
		},
	}
	client, done := demo(deerflow.Options{
		KeepThreads: true,
		Tools:       []agent.Tool{weather},
		After:       map[string][]agent.Middleware{middleware.NameGuardrail: {confirm}},
	})
	defer done()
	ctx := context.Background()

	reply, err := client.Chat(ctx, "How is the weather?")
	if waiting, ok := errors.AsType[*deerflow.SuspendedError](err); ok {
		fmt.Printf("%s\n", waiting.Interrupts[0].Value)
		reply, err = deerflow.Reply(client.Resume(ctx, true, deerflow.WithThread(waiting.ThreadID)))
	}
	fmt.Println(reply, err)
	// Output:
	// "Run weather?"
	// In Oslo: snow <nil>
}

func ExampleClient_With() {
	client, done := demo(deerflow.Options{})
	defer done()
	ctx := context.Background()

	owner, other := client.With(deerflow.WithUser("owner")), client.With(deerflow.WithUser("other"))
	if _, err := owner.AddFact(ctx, deerflow.FactChange{Content: "Prefers metric units"}); err != nil {
		log.Fatal(err)
	}
	for _, user := range []*deerflow.Client{owner, other} {
		memory, err := user.Memory(ctx)
		fmt.Println(len(memory.Facts), err)
	}
	// Output:
	// 1 <nil>
	// 0 <nil>
}

func ExampleClient_AgentConfig() {
	client, done := demo(deerflow.Options{})
	defer done()

	config, err := client.AgentConfig()
	if err != nil {
		log.Fatal(err)
	}
	config.Instructions = "You are a forecaster."
	config.Tools = []agent.Tool{weather}
	config.Middleware = []agent.Middleware{middleware.ToolErrors(), middleware.Clarification()}
	forecaster, err := agent.New(config)
	if err != nil {
		log.Fatal(err)
	}
	last, err := forecaster.Run(context.Background(), agent.Input{Messages: []agent.Message{agent.Human("The weather?")}}, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(last.State.Messages[len(last.State.Messages)-1].Text)
	// Output: In Oslo: snow
}
