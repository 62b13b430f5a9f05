// Enterprise extends the agent with state of its own, and with middleware for
// roles, approval and audit. From the top folder:
//
//	go run ./examples/enterprise -role clerk
package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/deerflow-wasm/deerflow"
	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/middleware"
)

func main() {
	config := flag.String("config", "examples/enterprise/config.yaml", "configuration file")
	role := flag.String("role", "clerk", "the user's role: clerk or viewer")
	flag.Parse()
	if err := run(context.Background(), *config, ".deer-flow/enterprise", *role, os.Stdin, os.Stdout); err != nil {
		log.Fatal(err)
	}
}

type refund struct {
	Order string `json:"order"`
	Cents int    `json:"cents" jsonschema:"minimum=1"`
}

func open(ctx context.Context, config, dataDir string) (*deerflow.Client, error) {
	refunds := agent.NewTool("refund", "Pays money back to the customer of an order.",
		func(_ context.Context, _ agent.Call, r refund) (agent.Result, error) {
			return agent.Result{Text: fmt.Sprintf("Refunded %d cents on order %s.", r.Cents, r.Order)}, nil
		})
	return deerflow.New(ctx, deerflow.Options{
		ConfigFile:  config,
		DataDir:     dataDir,
		KeepThreads: true,
		Tools:       []agent.Tool{refunds},
		After: map[string][]agent.Middleware{
			middleware.NameThreadData: {audit(), roles(map[string][]string{
				"viewer": {"ask_clarification"},
				"clerk":  {"ask_clarification", "refund"},
			})},
			middleware.NameSandbox: {approvals("refund")},
		},
	})
}

func run(ctx context.Context, config, dataDir, role string, in io.Reader, out io.Writer) error {
	client, err := open(ctx, config, dataDir)
	if err != nil {
		return err
	}
	defer client.Close()
	thread := rand.Text()
	client = client.With(deerflow.WithUser("employee-7", role), deerflow.WithThread(thread))

	reply, err := client.Chat(ctx, "Refund order A-1001.", deerflow.WithFields(organizationID.Set("acme"), projectID.Set("support")))
	for waiting := new(deerflow.SuspendedError); errors.As(err, &waiting); {
		// The thread is on disk, so this answer could as well come after a restart.
		var request approval
		if err := json.Unmarshal(waiting.Interrupts[0].Value, &request); err != nil {
			return err
		}
		fmt.Fprintf(out, "Approve %s %s? [y/N] ", request.Tool, request.Args)
		var typed string
		_, _ = fmt.Fscanln(in, &typed) // no answer is a no
		reply, err = deerflow.Reply(client.Resume(ctx, typed == "y"))
	}
	if err != nil {
		return err
	}
	fmt.Fprintln(out, reply)

	state, _, err := client.State(ctx, thread)
	queue, _ := approvalQueue.Get(state)
	for _, request := range queue {
		fmt.Fprintln(out, "approval:", request.Tool, request.Status)
	}
	trail, _ := auditTrail.Get(state)
	for _, entry := range trail {
		fmt.Fprintf(out, "audit: %+v\n", entry)
	}
	return err
}
