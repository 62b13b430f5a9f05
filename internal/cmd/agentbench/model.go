//go:build linux

package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
)

const (
	serveModelCommand = "serve-model"
	// steps is the number of tool calls in the conversation, each in a reply of its own.
	steps = 20
	// question tells the model how many steps to take, and how many conversations
	// must reach their answer before any may finish.
	question = "Research the topic in %d searches, as one of %d teams, and report back."
	remark   = "That helps, but I need to look up one more thing first."
	answer   = "The searches agree on the main points. The method is sound and widely used, its cost has fallen every year, " +
		"and the open questions concern scale more than principle. I would start with a small trial and measure it."
)

var searchResult = strings.Repeat("A page about the topic, with a title, an address and a short excerpt. ", 7)

// startModel runs the model server as a child, and returns its base URL.
func startModel(ctx context.Context) (url string, stop func(), err error) {
	cmd := exec.CommandContext(ctx, "/proc/self/exe", serveModelCommand)
	cmd.Stderr = os.Stderr
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return "", nil, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return "", nil, err
	}
	if err := cmd.Start(); err != nil {
		return "", nil, err
	}
	stop = func() {
		stdin.Close()
		_ = cmd.Wait() // it has said on standard error whatever went wrong
	}
	if url, err = bufio.NewReader(stdout).ReadString('\n'); err != nil {
		stop()
	}
	return strings.TrimSpace(url), stop, err
}

// serveModel prints its base URL, and serves until standard input ends.
func serveModel() error {
	var arrived atomic.Int64
	together := make(chan struct{})
	server := httptest.NewServer(&modeltest.Handler{
		Protocol: modeltest.Chat,
		Refused:  func(err error) { fmt.Fprintln(os.Stderr, "the model refused a request:", err) },
		Respond: func(r modeltest.Request) modeltest.Reply {
			asked := len(r.Messages) - 1
			for asked > 0 && r.Messages[asked].Role != "user" {
				asked--
			}
			var wanted, teams int
			_, err := fmt.Sscanf(r.Messages[asked].Text, question, &wanted, &teams)
			tool := slices.IndexFunc(r.Tools, func(name string) bool { return strings.Contains(name, "search") })
			if err != nil || tool < 0 || strings.HasPrefix(r.Last().Text, "Error") {
				return modeltest.Reply{Status: 400, Error: "the conversation went off course at: " + r.Last().Text}
			}
			if step := (len(r.Messages) - asked - 1) / 2; step < wanted {
				return modeltest.Reply{Text: remark, Calls: []modeltest.Call{{
					ID: fmt.Sprintf("call_%024d", len(r.Messages)), Name: r.Tools[tool], Args: fmt.Sprintf(`{"query":"aspect %02d"}`, step),
				}}}
			}
			if teams == 1 {
				return modeltest.Say(answer)
			}
			if arrived.Add(1) == int64(teams) {
				close(together)
			}
			return modeltest.Reply{Text: answer, Hold: together}
		},
	})
	fmt.Println(server.URL + "/v1")
	_, err := io.Copy(io.Discard, os.Stdin)
	return err
}
