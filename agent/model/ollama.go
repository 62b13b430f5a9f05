package model

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"strings"

	"github.com/deerflow-wasm/deerflow/agent"
)

// Ollama's compatible endpoint can't set the context size, and silently drops the start of a
// prompt that is over its default, often 4,096 tokens. So Ollama is spoken to in its own API.

// errOllama ends a chat completion whose first chunk shows that the server is Ollama.
var errOllama = errors.New("the server is Ollama")

// ollamaWindow is the context size asked for unless one is configured. The agent's prompt and
// tools alone nearly fill Ollama's default, and a model's whole window may not fit in memory.
const ollamaWindow = 32_768

// ollamaOptions are the members of extra_body that chat completions has at the top, and Ollama in "options".
var ollamaOptions = []string{"seed", "stop", "frequency_penalty", "presence_penalty", "temperature", "top_p"}

type ollamaMessage struct {
	Role       string       `json:"role"`
	Content    string       `json:"content"`
	Thinking   string       `json:"thinking,omitempty"`
	Images     []string     `json:"images,omitempty"`
	ToolCalls  []ollamaCall `json:"tool_calls,omitempty"`
	ToolName   string       `json:"tool_name,omitempty"`
	ToolCallID string       `json:"tool_call_id,omitempty"`
}

type ollamaCall struct {
	ID       string `json:"id,omitempty"`
	Function struct {
		Name      string          `json:"name"`
		Arguments json.RawMessage `json:"arguments"`
	} `json:"function"`
}

func exchangeOllama(ctx context.Context, a *attempt, d *draft) error {
	size, err := a.contextSize(ctx)
	if err != nil {
		return err
	}
	res, err := a.remote.endpoint.post(ctx, "../api/chat", ollamaBody(a, size))
	if err != nil {
		return err
	}
	defer res.Body.Close()
	reply := ollamaReply{draft: d}
	lines := bufio.NewScanner(res.Body)
	lines.Buffer(nil, maxStreamBytes)
	for lines.Scan() {
		if last, err := reply.read(lines.Bytes()); last || err != nil {
			return err
		}
	}
	return cmp.Or(lines.Err(), errCutShort)
}

var modelfileContext = regexp.MustCompile(`(?m)^num_ctx\s+(\d+)`)

// contextSize gives num_ctx: as configured, or else as the Modelfile has it, and no more than the
// model was trained for. Ollama loads a model again whenever it changes, so it is settled once.
func (a *attempt) contextSize(ctx context.Context) (int, error) {
	if a.lessons.numCtx > 0 {
		return a.lessons.numCtx, nil
	}
	res, err := a.remote.endpoint.post(ctx, "../api/show", object{"model": a.settings.Model})
	if err != nil {
		return 0, err
	}
	defer res.Body.Close()
	var shown struct {
		Parameters string
		Info       object `json:"model_info"`
	}
	if err := json.NewDecoder(res.Body).Decode(&shown); err != nil {
		return 0, err
	}
	size := ollamaWindow
	if match := modelfileContext.FindStringSubmatch(shown.Parameters); match != nil {
		size = integer(match[1])
	}
	c := a.remote.config
	size = cmp.Or(c.NumCtx, integer(copyOf(c.ExtraBody["options"])["num_ctx"]), c.ContextWindow, size)
	architecture, _ := shown.Info["general.architecture"].(string)
	if trained := integer(shown.Info[architecture+".context_length"]); trained > 0 {
		size = min(size, trained)
	}
	a.remote.revise(func(l *lessons) { l.numCtx, l.window, l.proven = size, size, ollamaProtocol })
	return size, nil
}

func ollamaBody(a *attempt, size int) object {
	s := a.settings
	// With these two off, a prompt that does not fit is an error, and so is compacted.
	body := object{"model": s.Model, "truncate": false, "shift": false}
	switch {
	case s.ReasoningEffort == "none", a.remote.config.SupportsThinking && !s.thinks:
		body["think"] = false
	case s.ReasoningEffort != "":
		body["think"] = s.ReasoningEffort
	case s.thinks:
		body["think"] = true
	}
	options := object{}
	s.sampling(options, "num_predict")
	body = a.settle(s.finish(body))
	for _, name := range ollamaOptions {
		if value, given := body[name]; given {
			options[name] = value
			delete(body, name)
		}
	}
	maps.Copy(options, copyOf(body["options"]))
	options["num_ctx"] = size
	body["options"], body["messages"] = options, ollamaMessages(a)
	if len(a.Tools) > 0 && a.ToolChoice != agent.ToolChoiceNone { // there is no tool_choice
		body["tools"] = chatTools(a.Tools)
	}
	return body
}

func ollamaMessages(a *attempt) []ollamaMessage {
	out := make([]ollamaMessage, 0, len(a.Messages)+1)
	if a.System != "" {
		out = append(out, ollamaMessage{Role: "system", Content: a.System})
	}
	for i := range a.Messages {
		m := &a.Messages[i]
		to := ollamaMessage{Role: "user", Content: m.Text}
		switch m.Role {
		case agent.RoleTool:
			to.Role, to.ToolName, to.ToolCallID = "tool", m.Name, m.ToolCallID
		case agent.RoleAI:
			to.Role = "assistant"
			if opaqueOf(m, a.source()).ReasoningField != "" {
				to.Thinking = m.Reasoning
			}
		}
		for _, call := range m.ToolCalls {
			sent := ollamaCall{ID: call.ID}
			sent.Function.Name, sent.Function.Arguments = call.Name, call.Args
			to.ToolCalls = append(to.ToolCalls, sent)
		}
		for _, image := range m.Images {
			_, data, _ := strings.Cut(image.URL, ",")
			to.Images = append(to.Images, data)
		}
		out = append(out, to)
	}
	return out
}

// ollamaReply reads a stream of JSON objects, one to a line.
type ollamaReply struct {
	*draft
	inline thinkSplitter
}

func (r *ollamaReply) read(data []byte) (last bool, err error) {
	var line struct {
		Model, Error string
		Message      ollamaMessage
		Done         bool
		DoneReason   string `json:"done_reason"`
		Input        int    `json:"prompt_eval_count"`
		Output       int    `json:"eval_count"`
	}
	if err := decodeEvent(data, &line); err != nil {
		return false, err
	}
	if line.Error != "" {
		return false, streamError(data)
	}
	if line.Message.Thinking != "" {
		r.opaque.ReasoningField = "thinking"
		r.addReasoning(line.Message.Thinking)
	}
	r.inline.write(r.draft, line.Message.Content)
	for _, call := range line.Message.ToolCalls {
		r.addCall(call.ID, call.Function.Name, string(call.Function.Arguments))
	}
	if line.Done {
		r.inline.flush(r.draft)
		r.model, r.finish, r.input, r.output = cmp.Or(line.Model, r.model), line.DoneReason, line.Input, line.Output
	}
	return line.Done, nil
}
