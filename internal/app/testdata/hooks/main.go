// This plugin's hooks follow the rules that each user gives it, and record what they see.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/deerflow-wasm/deerflow/pdk"
)

// rule is followed by the hook On a point, if its input has When in it. Only the first that fits counts.
type rule struct{ On, When, Do, Text string }

func follow(c *pdk.Call, on, input string) (rule, error) {
	var (
		rules []rule
		seen  []string
	)
	if found, err := c.Storage().Get("rules", &rules); !found {
		return rule{}, err
	}
	_, err := c.Storage().Get("seen", &seen)
	err = errors.Join(err, c.Storage().Put("seen", append(seen, fmt.Sprintf("%s %.400s", on, input))))
	for _, r := range rules {
		if r.On != on || !strings.Contains(input, r.When) {
			continue
		}
		for r.Do == "loop" {
		}
		switch r.Do {
		case "fail":
			err = errors.New("private detail")
		case "refuse":
			err = pdk.Refuse("%s", r.Text)
		case "run":
			_, err = c.StartRun(pdk.RunRequest{Prompt: r.Text})
		case "model":
			_, err = c.Model(pdk.ModelRequest{Messages: []pdk.ModelMessage{{Role: "user", Content: r.Text}}})
		}
		return r, err
	}
	return rule{}, err
}

func beforeModel(c *pdk.Call, prompt pdk.Prompt) (pdk.PromptChange, error) {
	messages, input := prompt.Messages(), ""
	for _, m := range messages {
		input += m.Type + ":" + m.Content + "|"
	}
	r, err := follow(c, "before_model", input)
	switch r.Do {
	case "context":
		return pdk.AddContext(strings.ReplaceAll(r.Text, "COUNT", fmt.Sprint(len(messages)))), err
	case "messages":
		messages = nil
		err = json.Unmarshal([]byte(r.Text), &messages)
		return pdk.ReplaceMessages(messages), err
	case "replace":
		for i := range messages {
			messages[i].Content = strings.ReplaceAll(messages[i].Content, r.When, r.Text)
		}
		return pdk.ReplaceMessages(messages), err
	}
	return pdk.PromptChange{}, err
}

func beforeTool(c *pdk.Call, use pdk.ToolUse) (pdk.Verdict, error) {
	r, err := follow(c, "before_tool", use.Tool+" "+string(use.Args))
	switch r.Do {
	case "deny":
		return pdk.Deny(r.Text), err
	case "ask":
		return pdk.Ask(r.Text), err
	case "args":
		return pdk.ReplaceArgs(json.RawMessage(r.Text)), err
	}
	return pdk.Verdict{}, err
}

func afterTool(c *pdk.Call, result pdk.ToolResult) (pdk.TextChange, error) {
	r, err := follow(c, "after_tool", fmt.Sprint(result.Tool, " ", string(result.Args), " ", result.IsError, " ", result.Text()))
	if r.Do == "replace" {
		return pdk.ReplaceText(strings.ReplaceAll(result.Text(), r.When, r.Text)), err
	}
	return pdk.TextChange{}, err
}

func afterRun(c *pdk.Call, run pdk.FinishedRun) error {
	input := fmt.Sprint(run.Status, " ", run.Usage.TotalTokens, " ")
	for _, m := range run.Messages() {
		input += m.Type + ":" + m.Content + "|"
	}
	_, err := follow(c, "after_run", input)
	return err
}

type order struct {
	Do   string `json:"do,omitempty"`
	Text string `json:"text"`
}

func act(c *pdk.Call, in order) (any, error) {
	switch in.Do {
	case "refuse":
		return nil, errors.Join(c.Storage().Put("seen", []string{"a write that must be dropped"}), pdk.Refuse("%s", in.Text))
	case "present", "present and fail":
		err := errors.Join(os.WriteFile("/mnt/user-data/outputs/made.txt", []byte("made"), 0o600), c.Present(in.Text))
		if err != nil {
			return nil, pdk.Refuse("%v", err)
		} else if in.Do != "present" {
			return nil, errors.New("private detail")
		}
	}
	return in, nil
}

// model gives the error as its result, so that a test reads just what the guest was told.
func model(c *pdk.Call, in struct{ Request string }) (any, error) {
	var request pdk.ModelRequest
	if err := json.Unmarshal([]byte(in.Request), &request); err != nil {
		return nil, err
	}
	reply, err := c.Model(request)
	if err != nil {
		return fmt.Sprintf("limit=%t denied=%t: %v", errors.Is(err, pdk.ErrLimit), errors.Is(err, pdk.ErrDenied), err), nil
	}
	return reply, nil
}

func init() {
	pdk.Register(pdk.Plugin{
		Namespace: "test.hooks", Title: "Hooks", Enabled: true,
		Permissions: pdk.Permissions{Hooks: []string{"before_model", "before_tool", "after_tool", "after_run"}, Model: true, Files: "write", Threads: "run"},
		Handlers: []pdk.Handler{
			pdk.BeforeModel("model", beforeModel), pdk.BeforeTool("before", beforeTool), pdk.AfterTool("after", afterTool), pdk.AfterRun("run", afterRun),
			pdk.Tool("act", "Does as it is told.", act), pdk.Tool("risky", "The same.", act), pdk.Action("act", act), pdk.Action("model", model),
			pdk.Action("rules", func(c *pdk.Call, in struct{ Rules []rule }) (any, error) {
				return nil, c.Storage().Put("rules", in.Rules)
			}),
			pdk.Action("seen", func(c *pdk.Call, _ struct{}) (seen []string, err error) {
				_, err = c.Storage().Get("seen", &seen)
				return seen, err
			}),
		},
		Install: func(p *pdk.Plugin, raw json.RawMessage) error {
			config := struct{ As *string }{&p.Namespace}
			return json.Unmarshal(raw, &config)
		},
	})
}

func main() {}
