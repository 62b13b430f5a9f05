package main

import (
	"errors"
	"maps"
	"slices"

	"github.com/deerflow-wasm/deerflow/pdk"
)

// mine gives what is the caller's own, and the grants that about leaves out.
func mine(c *pdk.Call, _ struct{}) (map[string]any, error) {
	given, err := c.UserSecrets()
	g := c.Grants()
	secrets := append([]string{}, slices.Sorted(maps.Keys(g.UserSecrets))...)
	return map[string]any{
		"cups": c.Settings().Int("cups"), "given": given,
		"grants": []any{append([]string{}, g.Hooks...), g.Jobs, g.Webhooks, g.Model, g.Threads, secrets},
	}, err
}

type reason struct {
	Text string `json:"text"`
}

func refuse(c *pdk.Call, in reason) (any, error) {
	if err := c.Storage().Put("refused", true); err != nil {
		return nil, err
	}
	return nil, pdk.Refuse("%s", in.Text)
}

type presentation struct {
	Path string `json:"path"`
	Fail bool   `json:"fail,omitempty"`
}

func present(c *pdk.Call, in presentation) (any, error) {
	err := c.Present(in.Path)
	if in.Fail {
		return nil, errors.New("failed on purpose")
	}
	return orFault(nil, err)
}

type question struct {
	Prompt    string `json:"prompt"`
	MaxTokens int    `json:"max_tokens,omitempty"`
	Typed     bool   `json:"typed,omitempty"`
}

type rating struct {
	Mood  string `json:"mood" enum:"good,bad"`
	Stars int    `json:"stars" min:"1" max:"5"`
}

func model(c *pdk.Call, in question) (any, error) {
	request := pdk.ModelRequest{MaxTokens: in.MaxTokens, Messages: []pdk.ModelMessage{{Role: "system", Content: "Be brief."}, {Role: "user", Content: in.Prompt}}}
	if in.Typed {
		var r rating
		_, err := c.ModelInto(request, &r)
		return orFault([]any{r.Mood, r.Stars}, err)
	}
	reply, err := c.Model(request)
	return orFault([]any{reply.Text, reply.Model, reply.Usage.InputTokens, reply.Usage.OutputTokens, reply.Usage.TotalTokens}, err)
}

type threadOperation struct {
	Do     string `json:"do"`
	Thread string `json:"thread,omitempty"`
	Limit  int    `json:"limit,omitempty"`
	Offset int    `json:"offset,omitempty"`
	Before string `json:"before,omitempty"`
	Path   string `json:"path,omitempty"`
	Run    string `json:"run,omitempty"`
	Prompt string `json:"prompt,omitempty"`
	Title  string `json:"title,omitempty"`
	Agent  string `json:"agent,omitempty"`
}

func threads(c *pdk.Call, op threadOperation) (any, error) {
	switch op.Do {
	case "list":
		all, err := c.Threads(op.Limit, op.Offset)
		listed := []any{}
		for _, t := range all {
			listed = append(listed, []any{t.ID, t.Title, t.Status, t.CreatedAt.Unix(), t.UpdatedAt.Unix()})
		}
		return orFault(listed, err)
	case "get":
		t, err := c.Thread(op.Thread, op.Limit, op.Before)
		messages := []any{}
		for _, m := range t.Messages {
			calls := []any{}
			for _, call := range m.ToolCalls {
				calls = append(calls, []any{call.ID, call.Name, call.Args})
			}
			messages = append(messages, []any{m.ID, m.Type, m.Content, calls, m.Name, m.ToolCallID, m.IsError})
		}
		return orFault(map[string]any{"messages": messages, "more": t.More, "outputs": append([]string{}, t.Outputs...)}, err)
	case "file":
		content, err := c.ThreadFile(op.Thread, op.Path)
		return orFault(string(content), err)
	case "status":
		run, err := c.Run(op.Thread, op.Run)
		return orFault(run.Status, err)
	}
	run, err := c.StartRun(pdk.RunRequest{Prompt: op.Prompt, ThreadID: op.Thread, Title: op.Title, Agent: op.Agent})
	if op.Do == "abandon" {
		return nil, errors.New("failed on purpose")
	}
	return orFault(map[string]string{"thread": run.ThreadID, "run": run.ID, "status": run.Status}, err)
}
