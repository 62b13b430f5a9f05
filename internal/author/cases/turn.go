package cases

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/middleware"
	"github.com/deerflow-wasm/deerflow/agent/model"
	"github.com/deerflow-wasm/deerflow/agent/tools"
	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/lead/hooks"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

// A turn is a user's message, answered by the real agent loop with a scripted
// model. It shows the plugin's tools as a model sees them, under the plugin's own hooks.
type turn struct {
	say     string
	replies []reply
	answer  yamlNode
}

type reply struct {
	text  string
	calls []toolCall
}

type toolCall struct {
	name string
	args json.RawMessage
	expected
	error string
}

func readTurn(node yamlNode) turn {
	t := turn{say: required(node.get("say")), answer: node.get("answer")}
	t.answer.text()
	replies := node.get("replies").items()
	if len(replies) == 0 {
		node.failf("say needs replies: what the scripted model does, such as [{tool_calls: [{name: count}]}, {text: Done}]")
	}
	for i, item := range replies {
		r := reply{text: item.get("text").text()}
		for _, node := range item.get("tool_calls").items() {
			c := toolCall{required(node.get("name")), readInput(node.get("args")), readExpected(node), node.get("error").text()}
			if c.error != "" && c.given() {
				node.failf("a call that fails has no result to check")
			}
			r.calls = append(r.calls, c)
		}
		if isLast := i == len(replies)-1; isLast == (len(r.calls) > 0) || isLast && r.text == "" {
			item.failf("each reply but the last needs tool_calls, and the last has only text")
		}
		t.replies = append(t.replies, r)
	}
	return t
}

func (t turn) String() string { return fmt.Sprintf("say %.40q", t.say) }

func (t turn) run(ctx context.Context, s *session, v visitor) error {
	end, err := t.converse(ctx, s, v)
	if err != nil {
		return err
	}
	s.presented = end.State.Artifacts
	// After the user's message, each reply is followed by its calls' results, in order.
	messages := end.State.Messages[1:]
	for _, r := range t.replies[:len(t.replies)-1] {
		for i, c := range r.calls {
			if err := c.checkMessage(messages[1+i], s.saved); err != nil {
				return fmt.Errorf("tool %s: %w", c.name, err)
			}
		}
		messages = messages[1+len(r.calls):]
	}
	if !t.answer.given() {
		return nil
	}
	return diff("the answer differs", t.answer.text(), messages[0].Text)
}

// converse gives the run's end, once its after_run hooks have finished. Nobody is there to answer a hook's question.
func (t turn) converse(ctx context.Context, s *session, v visitor) (end agent.Checkpoint, err error) {
	pluginHooks := &hooks.Hooks{
		Registry: s.registry, Logger: s.logger, Folders: func(agent.ThreadKey) hostfuncs.Folders { return v.folders },
		SwitchedOff: func(context.Context, string, ...string) (map[string]bool, error) { return map[string]bool{}, nil },
	}
	defer pluginHooks.Close(ctx)
	a, err := t.agent(s, pluginHooks)
	if err != nil {
		return end, err
	}
	ending := hooks.Ending{Thread: agent.ThreadKey{UserID: v.principal.UserID, ThreadID: v.thread}, RunID: "run", Status: "success", Turn: new(hooks.Turn)}
	ending.Files = func(ctx context.Context) (context.Context, hostfuncs.Folders, func()) {
		return ctx, v.folders, func() {}
	}
	input := agent.Input{Principal: v.principal, ThreadID: v.thread, Messages: []agent.Message{agent.Human(t.say)}, Unattended: true}
	end, err = a.Run(ctx, input, ending.Turn.Follow)
	if err == nil {
		pluginHooks.AfterRun(ctx, ending)
	}
	return end, err
}

func (c toolCall) checkMessage(m agent.Message, s saved) error {
	switch {
	case c.error == "" && m.IsError:
		return fmt.Errorf("expected a result, but the model saw the error %q", m.Text)
	case c.error == "":
		return c.check([]byte(m.Text), s)
	case !m.IsError || !strings.Contains(m.Text, c.error):
		return fmt.Errorf("expected an error with %q, but the model saw %.2000s", c.error, m.Text)
	}
	return nil
}

func (t turn) agent(s *session, pluginHooks *hooks.Hooks) (*agent.Agent, error) {
	var replies []any
	for _, r := range t.replies {
		calls := []any{}
		for _, c := range r.calls {
			if s.plugin.Handler(bundle.Tool, c.name) == nil {
				return nil, fmt.Errorf("the plugin has no tool %s; it has %s", c.name, s.handlers())
			}
			args, err := s.saved.fill(c.args)
			if err != nil {
				return nil, err
			}
			calls = append(calls, map[string]any{"name": s.plugin.Namespace + "/" + c.name, "args": args})
		}
		replies = append(replies, map[string]any{"text": r.text, "tool_calls": calls})
	}
	script := filepath.Join(s.dir, "script.yaml")
	if err := os.WriteFile(script, encode(map[string]any{"replies": replies}), 0o600); err != nil {
		return nil, err
	}
	scripted, err := model.New(model.Config{Name: "test", Use: "scripted", Script: script})
	if err != nil {
		return nil, err
	}
	offered, err := tools.FromPlugins(s.registry, tools.PluginOptions{DataDir: s.dir, SkillsDir: s.skills(), Logger: s.logger})
	if err != nil {
		return nil, err
	}
	chain, err := pluginHooks.Place([]agent.Middleware{{Name: middleware.NameGuardrail}, {Name: middleware.NameToolErrors}, {Name: middleware.NameLoopDetection}})
	if err != nil {
		return nil, err
	}
	return agent.New(agent.Config{Model: scripted, Tools: offered, Middleware: chain, Logger: s.logger})
}
