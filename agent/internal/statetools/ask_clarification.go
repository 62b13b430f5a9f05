package statetools

import (
	"context"
	"fmt"
	"strings"

	"github.com/deerflow-wasm/deerflow/agent"
)

// AskClarification returns ask_clarification. Its result is the question written out for a
// person, and the result's artifact is the call's arguments, from which a client can make a
// form. The clarification middleware ends the turn with it.
func AskClarification() agent.Tool {
	type field struct {
		Name    string   `json:"name"`
		Label   string   `json:"label,omitempty"`
		Options []string `json:"options,omitempty"`
	}
	type args struct {
		Question string   `json:"question" jsonschema:"minLength=1"`
		Type     string   `json:"clarification_type" jsonschema:"enum=missing_info,enum=ambiguous_requirement,enum=approach_choice,enum=risk_confirmation,enum=suggestion"`
		Context  string   `json:"context,omitempty" jsonschema_description:"Why you ask."`
		Options  []string `json:"options,omitempty" jsonschema_description:"Answers to choose from."`
		Fields   []field  `json:"fields,omitempty" jsonschema_description:"Values to fill in, if you need several."`
	}
	return agent.NewTool("ask_clarification",
		"Ask the user a question and end your turn. Use it before you act, when you lack something essential or the action is risky. Other calls in the same reply are not run.",
		func(_ context.Context, call agent.Call, args args) (agent.Result, error) {
			var text strings.Builder
			text.WriteString(strings.TrimSpace(args.Context + "\n\n" + args.Question))
			if len(args.Options)+len(args.Fields) > 0 {
				text.WriteString("\n")
			}
			for i, option := range args.Options {
				fmt.Fprintf(&text, "\n%d. %s", i+1, option)
			}
			for _, f := range args.Fields {
				if f.Label == "" {
					f.Label = f.Name
				}
				fmt.Fprintf(&text, "\n- %s", f.Label)
				if len(f.Options) > 0 {
					fmt.Fprintf(&text, " (%s)", strings.Join(f.Options, " / "))
				}
			}
			return agent.Result{Text: text.String(), Artifact: call.Args}, nil
		})
}
