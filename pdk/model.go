package pdk

import (
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/deerflow-wasm/deerflow/pdk/internal/host"
	"github.com/deerflow-wasm/deerflow/pdk/internal/shape"
)

// ModelRequest is what a plugin asks the model that the operator has named for it.
type ModelRequest struct {
	// Messages must end with one from the user.
	Messages []ModelMessage `json:"messages"`
	// Schema, if set, is a JSON Schema for an object, which the reply must fit.
	Schema json.RawMessage `json:"schema,omitempty"`
	// MaxTokens, if set, bounds the reply. One that is cut off is an error.
	MaxTokens int `json:"max_tokens,omitempty"`
}

// ModelMessage is one message of a request.
type ModelMessage struct {
	// Role is "system", "user" or "assistant".
	Role    string `json:"role"`
	Content string `json:"content"`
}

// ModelReply is the model's whole answer.
type ModelReply struct {
	Text string `json:"text"`
	// JSON is the object that a schema asked for.
	JSON json.RawMessage `json:"json,omitempty"`
	// Model is the operator's name for the one that answered.
	Model string `json:"model"`
	Usage Usage  `json:"usage"`
}

// Usage counts tokens.
type Usage struct {
	InputTokens  int `json:"input_tokens"`
	OutputTokens int `json:"output_tokens"`
	TotalTokens  int `json:"total_tokens"`
}

// Model asks the model, and waits for its answer. It needs Permissions.Model, and
// gives ErrLimit once the caller's tokens for the day are spent.
func (c *Call) Model(request ModelRequest) (ModelReply, error) {
	return send[ModelReply](c, host.Model, request)
}

// ModelInto is Model for an answer in the shape of the struct that v points to, which it
// overwrites. The schema is made from the struct and its tags, as a tool's is.
func (c *Call) ModelInto(request ModelRequest, v any) (ModelReply, error) {
	pointer := reflect.ValueOf(v)
	if pointer.Kind() != reflect.Pointer || pointer.IsNil() {
		return ModelReply{}, fmt.Errorf("ModelInto needs a pointer to a struct, not %T", v)
	}
	wanted, err := shape.Of(pointer.Type().Elem(), false)
	if err == nil {
		request.Schema, err = wanted.MarshalJSON()
	}
	if err != nil {
		return ModelReply{}, fmt.Errorf("the type of the model's reply: %w", err)
	}
	reply, err := c.Model(request)
	if err != nil {
		return reply, err
	}
	pointer.Elem().SetZero()
	if err := wanted.Decode(reply.JSON, v); err != nil {
		return reply, fmt.Errorf("the model's reply: %w", err)
	}
	return reply, nil
}
