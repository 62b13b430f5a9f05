package hostfuncs

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"math"
	"slices"

	"github.com/deerflow-wasm/deerflow/internal/schema"
)

const (
	maxModelRequest    = 1 << 20
	defaultDailyTokens = 200_000
)

// ModelGrant lets a plugin use a model. In YAML it is true, or has name and daily_tokens.
type ModelGrant struct {
	Granted bool `yaml:"-"`
	// Name is one of the configured models. The default is the first.
	Name string `yaml:"name,omitempty"`
	// DailyTokens is how many tokens, in and out, the plugin may use for one user in a day, by UTC. The default is 200,000.
	DailyTokens int64 `yaml:"daily_tokens,omitempty"`
}

// Budget is DailyTokens, or its default.
func (g ModelGrant) Budget() int64 { return cmp.Or(g.DailyTokens, defaultDailyTokens) }

// UnmarshalYAML reads either form.
func (g *ModelGrant) UnmarshalYAML(decode func(any) error) error {
	if decode(&g.Granted) == nil {
		return nil
	}
	if decode(new(string)) == nil {
		return errors.New("expected true, false, or a mapping such as {name: fast, daily_tokens: 50000}")
	}
	type plain ModelGrant
	const unset = math.MinInt64
	g.Granted, g.DailyTokens = true, unset
	switch err := decode((*plain)(g)); {
	case g.DailyTokens == unset:
		g.DailyTokens = 0
		return err
	case g.DailyTokens == 0 && err == nil: // It would mean the default, where the operator meant none.
		return errors.New("daily_tokens must be above zero; to allow no tokens, remove the grant")
	default:
		return err
	}
}

// ModelRequest is what a plugin asks a model.
type ModelRequest struct {
	Messages []ModelMessage `json:"messages"`
	// Schema, if set, is a JSON Schema for an object, which the reply must fit.
	Schema json.RawMessage `json:"schema,omitempty"`
	// MaxTokens bounds the reply.
	MaxTokens int `json:"max_tokens,omitzero"`
}

// ModelMessage is one message of a request.
type ModelMessage struct {
	// Role is "system", "user" or "assistant".
	Role    string `json:"role"`
	Content string `json:"content"`
}

// ModelReply is a model's whole answer. One that was cut off, filtered or refused is an error.
type ModelReply struct {
	Text string `json:"text"`
	// JSON is the object that a request's Schema asks for.
	JSON json.RawMessage `json:"json,omitempty"`
	// Model is the configured name of the one that answered.
	Model string     `json:"model"`
	Usage ModelUsage `json:"usage"`
}

// ModelUsage counts tokens.
type ModelUsage struct {
	InputTokens  int `json:"input_tokens"`
	OutputTokens int `json:"output_tokens"`
	TotalTokens  int `json:"total_tokens"`
}

// check gives the compiled schema, if the request has one.
func (r *ModelRequest) check() (*schema.Schema, error) {
	for _, m := range r.Messages {
		if !slices.Contains([]string{"system", "user", "assistant"}, m.Role) {
			return nil, errorf(statusInvalid, "a message's role is system, user or assistant, not %.40q", m.Role)
		}
	}
	switch {
	case len(r.Messages) == 0 || r.Messages[len(r.Messages)-1].Role != "user":
		return nil, errorf(statusInvalid, "the messages to a model must end with one whose role is user")
	case r.MaxTokens < 0:
		return nil, errorf(statusInvalid, "max_tokens must not be negative")
	case len(r.Schema) == 0 || string(r.Schema) == "null":
		r.Schema = nil
		return nil, nil
	}
	compiled, err := new(schema.Compiler).Compile(r.Schema)
	if err != nil {
		return nil, errorf(statusInvalid, "the schema is refused: %.300v", err)
	}
	if !compiled.IsObject() {
		return nil, errorf(statusInvalid, `the schema's top level must have "type": "object"`)
	}
	return compiled, nil
}

func askModel(ctx context.Context, s *Session, args [][]byte) ([]byte, error) {
	if err := s.require("using a model", Permissions{Model: true}, func(p Permissions) bool { return p.Model }); err != nil {
		return nil, err
	}
	var request ModelRequest
	if err := decodeArgument("a request to a model", args[0], maxModelRequest, &request); err != nil {
		return nil, err
	}
	wanted, err := request.check()
	if err != nil {
		return nil, err
	}
	if s.host.services.Model == nil {
		return nil, noService("a model")
	}
	reply, err := s.host.services.Model(ctx, s.caller(), s.host.grant.Model, request)
	if err == nil && wanted != nil {
		if misfit := wanted.Validate(ctx, reply.JSON); misfit != nil {
			err = errorf(statusFailed, "the model's reply does not fit the schema: %v", misfit)
		}
	}
	return s.reply(ctx, "the model", reply, err)
}
