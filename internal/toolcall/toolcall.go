// Package toolcall describes a call of a plugin's tool that a person or a program makes,
// with no model. Whatever serves such calls shares these names with internal/app, which makes them.
package toolcall

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/deerflow-wasm/deerflow/identity"
	"github.com/deerflow-wasm/deerflow/runtime"
)

// With either of these errors the tool has not run, and the text is fit for the caller to read.
var (
	// ErrRefused means that a guardrail forbids the call.
	ErrRefused = errors.New("the call was refused")
	// ErrNeedsApproval means that the call may be made again with Approved, once a person has agreed to it.
	ErrNeedsApproval = errors.New("this tool runs only after a person has approved the call")
)

// Request is one call.
type Request struct {
	Principal identity.Principal
	// Namespace is the plugin's, and Name the tool's as the plugin declares it.
	Namespace, Name string
	// Input is a JSON object.
	Input json.RawMessage
	// ThreadID, if not empty, gives the tool the files of that thread of the principal's.
	ThreadID string
	// Approved says that a person was shown this tool and this input, and said yes.
	// Never set it by default.
	Approved bool
}

// Func makes a call under the deployment's guardrails. An error that is neither ErrRefused nor
// ErrNeedsApproval is one of runtime.Registry.Call, or agent.ErrInvalidInput for a bad thread ID.
type Func func(ctx context.Context, req Request) (json.RawMessage, error)

// Tool is a plugin's tool that the guardrails let be called.
type Tool struct {
	Namespace, Name string
	// ModelName is the name that a model sees.
	ModelName     string
	Description   string
	InputSchema   json.RawMessage
	NeedsApproval bool
}

// Text is all that a model or a caller learns of a failed call. The cause is in the registry's log.
func Text(err error) string {
	if reported, ok := errors.AsType[*runtime.ToolError](err); ok {
		return reported.Text
	}
	switch {
	case errors.Is(err, ErrRefused), errors.Is(err, ErrNeedsApproval):
		return "Error: " + err.Error()
	case errors.Is(err, runtime.ErrDisabled):
		return "Plugin disabled by administrator."
	case errors.Is(err, runtime.ErrInputTooLarge), errors.Is(err, runtime.ErrNotObject), errors.Is(err, runtime.ErrSchema):
		return "Invalid plugin tool input."
	case errors.Is(err, runtime.ErrResultTooLarge):
		return "Plugin result exceeds 64 KiB."
	}
	return "Plugin tool unavailable or input rejected."
}
