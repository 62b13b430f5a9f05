package hooks

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/lead/subagent"
)

// clarification is how the agent speaks to the user, so the tools' hooks don't apply to it. web_fetch
// relies on its result to tell a suggested answer from an address that the user typed.
const clarification = "ask_clarification"

// waiting is what is kept of a suspended call, so that it resumes with the arguments that a person was
// asked about, whatever has happened to the plugins since, and no hook runs for it twice.
type waiting struct {
	Verdict
	// Of is a digest of the call as the model made it. A client can edit that while it waits.
	Of []byte `json:"of"`
}

func digest(call agent.ToolCall) []byte {
	// The call is read back from the store with other escapes, so this goes by the value.
	sum := sha256.Sum256(append([]byte(call.Name), normal(call.Args)...))
	return sum[:16]
}

// waitingOf gives what was kept for a call. A call that was edited since has an empty verdict.
func waitingOf(run *agent.Run, call agent.ToolCall) (v Verdict, resumed bool) {
	var w waiting
	resumed = run.Recall(NameBeforeTool+"/"+call.ID, &w)
	if resumed && slices.Equal(w.Of, digest(call)) {
		v = w.Verdict
	}
	return v, resumed
}

type questionsKey struct{}

// aroundGuards comes before every guard, so those judge the arguments that the tool will get.
func (h *Hooks) aroundGuards(ctx context.Context, call agent.Call, next agent.ToolFunc) (agent.Result, error) {
	if call.Name == clarification {
		return next(ctx, call)
	}
	set, err := h.of(ctx, call.Run)
	if err != nil {
		return agent.Result{}, err
	}
	if set.ToolIsOff(call.Name) {
		return failed("the user has switched this tool's plugin off"), nil
	}
	made := call.ToolCall
	v, resumed := waitingOf(call.Run, made)
	v, err = set.judge(ctx, Use{call.Name, call.Args}, schemaOf(call), v, resumed)
	switch {
	case err != nil:
		return agent.Result{}, err
	case v.Denial != "":
		return failed(v.Denial), nil
	case v.Args != nil:
		call.Args = v.Args
	}
	// An answer to a question about another call of the reply is about the arguments that it was asked with.
	call.Batch = slices.Clone(call.Batch)
	for i, other := range call.Batch {
		if theirs, _ := waitingOf(call.Run, other); theirs.Args != nil {
			call.Batch[i].Args = theirs.Args
		}
	}
	result, err := next(context.WithValue(ctx, questionsKey{}, v.Questions), call)
	if errors.Is(err, agent.ErrSuspended) {
		if failure := call.Run.Remember(NameBeforeTool+"/"+made.ID, waiting{v, digest(made)}); failure != nil {
			return agent.Result{}, failure
		}
	}
	return result, err
}

func schemaOf(call agent.Call) json.RawMessage {
	for _, tool := range call.Run.Tools() {
		if tool.Name == call.Name {
			return tool.Schema
		}
	}
	return nil
}

func failed(why string) agent.Result { return agent.Result{Text: "Error: " + why, IsError: true} }

// aroundTool comes after the guards, so nobody is asked about a call that would be blocked, and no hook
// rewrites a guard's words. It comes before a long result is saved, so the file has what the hooks left.
func (h *Hooks) aroundTool(ctx context.Context, call agent.Call, next agent.ToolFunc) (agent.Result, error) {
	if call.Name == clarification {
		return next(ctx, call)
	}
	set, err := h.of(ctx, call.Run)
	if err != nil {
		return agent.Result{}, err
	}
	questions, _ := ctx.Value(questionsKey{}).([]Question)
	for _, question := range questions {
		if refusal, err := set.ask(ctx, call, question); err != nil {
			return agent.Result{}, err
		} else if refusal != "" {
			return failed(refusal), nil
		}
	}
	result, err := next(ctx, call)
	if err != nil && !errors.Is(err, agent.ErrStop) {
		return agent.Result{}, err
	}
	text, failure := set.AfterTool(ctx, Use{call.Name, call.Args}, result.Text, result.IsError)
	switch {
	case failure != nil && ctx.Err() != nil:
		return agent.Result{}, ctx.Err()
	case failure != nil:
		return failed(failure.Error()), err
	case text != result.Text && call.Name != subagent.ToolName && call.Name != "view_image":
		// An artifact may hold what the hook took out. Those of these two hold only a count and a path.
		result.Artifact = nil
	}
	result.Text = text
	return result, err
}

// ask returns why the call must not run, or "" once the user has said yes.
func (s *Set) ask(ctx context.Context, call agent.Call, q Question) (refusal string, err error) {
	// It has the form of a guardrail's question, so that any client that can show those can show this.
	answer, err := call.Run.Suspend(fmt.Sprintf("hook-%s-%s-%s", call.ID, q.Plugin, q.Hook), struct {
		Type string `json:"type"`
		Use
		Question
	}{"tool_approval", Use{call.Name, call.Args}, q})
	switch {
	case err != nil && call.Run.CanWait():
		return "", err
	case err != nil:
		s.audit(ctx, "a hook asked for approval, and the run could not wait", "denial", q.Plugin, call.Name)
		return fmt.Sprintf("the plugin %s wants the user to approve this call, and this run can't wait for a person. Its question: %s", q.Plugin, q.Text), nil
	case IsYes(answer):
		return "", nil
	}
	s.audit(ctx, "a person refused a tool call", "denial", q.Plugin, call.Name)
	return fmt.Sprintf("the user did not approve this call. Their answer: %.2000s", answer), nil
}

// IsYes reports whether a person's answer approves a call.
func IsYes(answer json.RawMessage) bool {
	return slices.Contains([]string{`true`, `"yes"`, `"approve"`}, string(answer))
}

// ErrWithheld means that a tool ran, and that nobody may see its result. The text is fit for the caller.
var ErrWithheld = errors.New("the tool ran, but its result is withheld")

// AfterTool returns a result's text as the hooks leave it. Unless ctx has ended, an error is ErrWithheld.
func (s *Set) AfterTool(ctx context.Context, use Use, text string, isError bool) (string, error) {
	var input []byte
	for _, k := range s.at[hostfuncs.AfterTool] {
		var err error
		if input == nil {
			input, err = encode(struct {
				Tool    string          `json:"tool"`
				Args    json.RawMessage `json:"args"`
				IsError bool            `json:"is_error"`
				Text    string          `json:"text"`
			}{use.Tool, readable(use.Args), isError, text})
			if err != nil {
				return "", fmt.Errorf("%w: %w", ErrWithheld, err)
			}
		}
		result, err := s.call(ctx, k, hostfuncs.AfterTool, input)
		switch {
		case err != nil && ctx.Err() != nil:
			return "", ctx.Err()
		case err != nil:
			s.audit(ctx, "a tool's result was withheld", "hook", k.namespace(), use.Tool)
			return "", fmt.Errorf("%w, because %w", ErrWithheld, err)
		case result.Text != nil:
			text, input = *result.Text, nil
		}
	}
	return text, nil
}
