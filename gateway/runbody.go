package gateway

import (
	"cmp"
	"encoding/json"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/gateway/internal/langgraph"
	"github.com/deerflow-wasm/deerflow/internal/app"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

const maxRecursionLimit = 1000

// runBody is every key that the LangGraph clients send to start a run.
type runBody struct {
	startingPoint
	AssistantID string       `json:"assistant_id"`
	Input       agent.Update `json:"input"`
	Command     struct {
		Resume json.RawMessage `json:"resume"`
		Update *agent.Update   `json:"update"`
		Goto   any             `json:"goto"`
	} `json:"command"`
	Config            json.RawMessage `json:"config"`
	Context           json.RawMessage `json:"context"`
	Metadata          record.Metadata `json:"metadata"`
	StreamMode        langgraph.Modes `json:"stream_mode"`
	StreamResumable   bool            `json:"stream_resumable"`
	MultitaskStrategy string          `json:"multitask_strategy"`
	OnDisconnect      string          `json:"on_disconnect"`
	OnCompletion      string          `json:"on_completion"`
	IfNotExists       string          `json:"if_not_exists"`

	// These ask for no more than every run gives.
	StreamSubgraphs  bool   `json:"stream_subgraphs"`
	CheckpointDuring bool   `json:"checkpoint_during"`
	StrictResume     bool   `json:"strict_resume"`
	Durability       string `json:"durability"`

	// These are refused unless they ask for nothing.
	InterruptBefore any      `json:"interrupt_before"`
	InterruptAfter  any      `json:"interrupt_after"`
	FeedbackKeys    []string `json:"feedback_keys"`
	Webhook         string   `json:"webhook"`
	AfterSeconds    float64  `json:"after_seconds"`
}

func readRunBody(c *call) (*runBody, error) {
	b := new(runBody)
	if err := c.bind(maxMessagesBody, b); err != nil {
		return nil, err
	}
	if err := cmp.Or(
		oneOf("multitask_strategy", b.MultitaskStrategy, "reject", "interrupt", "rollback"),
		oneOf("on_disconnect", b.OnDisconnect, "cancel", "continue"),
		oneOf("on_completion", b.OnCompletion, "delete", "keep"),
		oneOf("if_not_exists", b.IfNotExists, "reject", "create"),
		unsupported("command.goto", b.Command.Goto != nil),
		unsupported("interrupt_before", namesNodes(b.InterruptBefore)),
		unsupported("interrupt_after", namesNodes(b.InterruptAfter)),
		unsupported("feedback_keys", len(b.FeedbackKeys) > 0),
		unsupported("webhook", b.Webhook != ""),
		unsupported("after_seconds", b.AfterSeconds != 0),
		unsupported("input together with command.update", b.Command.Update != nil && len(b.Input.Messages) > 0),
	); err != nil {
		return nil, err
	}
	if err := b.StreamMode.Check(); err != nil {
		return nil, invalid("%s.", err)
	}
	if len(b.StreamMode) == 0 {
		b.StreamMode = langgraph.Modes{"values"}
	}
	b.AssistantID = cmp.Or(b.AssistantID, app.LeadAgentID)
	b.MultitaskStrategy = cmp.Or(b.MultitaskStrategy, "reject")
	var err error
	b.Metadata, err = mergeMetadata(nil, b.Metadata)
	return b, err
}

// namesNodes reports whether a list of nodes, which may also be "*", has any.
func namesNodes(nodes any) bool {
	list, isList := nodes.([]any)
	return len(list) > 0 || !isList && nodes != nil
}

func unsupported(name string, asked bool) error {
	if asked {
		return invalid("%s is not supported.", name)
	}
	return nil
}

// cancelsOnDisconnect is the default, except for a client that says it may come back.
func (b *runBody) cancelsOnDisconnect() bool {
	return b.OnDisconnect == "cancel" || b.OnDisconnect == "" && !b.StreamResumable
}

// settle returns the run's options, with "context" over "config.configurable", and
// its input without the user and the thread.
func (b *runBody) settle() (app.AgentOptions, agent.Input, error) {
	var config struct {
		RecursionLimit int `json:"recursion_limit"`
		Configurable   struct {
			app.AgentOptions
			CheckpointID string `json:"checkpoint_id"`
			Replace      string `json:"replace_message_id"`
			IfLatest     string `json:"if_checkpoint_id"`
		} `json:"configurable"`
	}
	options := &config.Configurable.AgentOptions
	*options = app.AgentOptions{Thinking: true, MaxConcurrentSubagents: 3}
	if b.AssistantID != app.LeadAgentID {
		options.Name = b.AssistantID
	}
	if err := cmp.Or(decodePart("config", b.Config, &config), decodePart("context", b.Context, options)); err != nil {
		return app.AgentOptions{}, agent.Input{}, err
	}
	if config.RecursionLimit < 0 {
		return app.AgentOptions{}, agent.Input{}, invalid("config.recursion_limit must be positive.")
	}
	in := agent.Input{
		Update:         *cmp.Or(b.Command.Update, &b.Input),
		From:           cmp.Or(b.id(), config.Configurable.CheckpointID),
		Replace:        config.Configurable.Replace,
		IfLatest:       config.Configurable.IfLatest,
		RecursionLimit: min(config.RecursionLimit, maxRecursionLimit),
	}
	if string(b.Command.Resume) != "null" {
		in.Resume = b.Command.Resume
	}
	return *options, in, nil
}

func decodePart(name string, data json.RawMessage, v any) error {
	if data == nil {
		return nil
	}
	if err := json.Unmarshal(data, v); err != nil {
		return badJSON(name, err)
	}
	return nil
}
