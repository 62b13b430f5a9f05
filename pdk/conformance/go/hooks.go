package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/deerflow-wasm/deerflow/pdk"
)

// beforeModel does what the last message says.
func beforeModel(c *pdk.Call, p pdk.Prompt) (pdk.PromptChange, error) {
	messages := p.Messages()
	if len(messages) == 0 {
		return pdk.PromptChange{}, nil
	}
	switch last := &messages[len(messages)-1]; last.Content {
	case "context":
		return pdk.AddContext(fmt.Sprintf("%d in %s", len(messages), c.ThreadID())), nil
	case "shout":
		last.Content = "SHOUT"
		return pdk.ReplaceMessages(messages), nil
	case "fail":
		return pdk.PromptChange{}, errors.New("failed on purpose")
	}
	return pdk.PromptChange{}, nil
}

// beforeTool does what the argument "name" says.
func beforeTool(_ *pdk.Call, use pdk.ToolUse) (pdk.Verdict, error) {
	var args map[string]any
	if err := json.Unmarshal(use.Args, &args); err != nil {
		return pdk.Verdict{}, err
	}
	switch args["name"] {
	case "deny":
		return pdk.Deny("no " + use.Tool), nil
	case "mute":
		return pdk.Deny(""), nil
	case "ask":
		return pdk.Ask("Sure?"), nil
	case "swap":
		args["name"] = "茶"
		return pdk.ReplaceArgs(args), nil
	}
	return pdk.Verdict{}, nil
}

func afterTool(_ *pdk.Call, r pdk.ToolResult) (pdk.TextChange, error) {
	switch text := r.Text(); {
	case text == "erase":
		return pdk.ReplaceText(""), nil
	case text == "describe":
		return pdk.ReplaceText(fmt.Sprint(r.Tool, " ", string(r.Args), " ", r.IsError)), nil
	case strings.Contains(text, "1234"):
		return pdk.ReplaceText(strings.ReplaceAll(text, "1234", "****")), nil
	}
	return pdk.TextChange{}, nil
}

func afterRun(c *pdk.Call, run pdk.FinishedRun) error {
	contents := []string{}
	for _, m := range run.Messages() {
		contents = append(contents, m.Content)
	}
	return c.Storage().Put("run", []any{run.Status, run.ID, run.Usage.InputTokens, run.Usage.OutputTokens, run.Usage.TotalTokens, contents})
}
