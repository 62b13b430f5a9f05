package runtime

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/deerflow-wasm/deerflow/internal/schema"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
	"github.com/deerflow-wasm/deerflow/runtime/internal/sandbox"
)

// What a handler's export returns.
const (
	codeSuccess      = 0
	codeInvalidInput = 2
)

// maxOutput bounds what a handler returns, in bytes, unless Limits.Result is higher.
const maxOutput = 8 << 20

// resultOf turns what an export returned into a call's JSON result, or its error.
func (p *Plugin) resultOf(handler *bundle.Handler, returned sandbox.Result) (json.RawMessage, error) {
	traits := handler.Kind.Traits()
	if returned.Code != codeSuccess {
		cause := cmp.Or(sandbox.Excerpt(returned.Error), fmt.Sprint("the handler returned ", returned.Code))
		if returned.Code == codeInvalidInput && p.adapter == nil {
			return nil, because(ErrInvalidInput, cause)
		}
		return nil, because(ErrFailed, cause)
	}
	output := returned.Output
	if len(output) == 0 {
		return json.RawMessage("null"), nil
	}
	if err := checkSize(output, max(maxOutput, traits.MaxBytes, p.limits.Result)); err != nil {
		return nil, err
	}
	if err := schema.CheckJSON(output); err != nil {
		return nil, refusedOutput(output, err)
	}
	if err := handler.CheckResult(output); err != nil {
		return nil, because(ErrFailed, fmt.Sprintf("its result is refused: %v", err))
	}
	if !traits.ResultForModel {
		return output, nil
	}
	output, err := p.outputOf(output)
	if err != nil {
		return nil, err
	}
	// The model reads this as text, and the limit counts its bytes, so white space and
	// the escapes that JSON doesn't need are removed.
	text := jsontext.Value(output).Clone()
	if err := text.Format(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)); err != nil {
		return nil, because(ErrFailed, err)
	}
	if err := checkSize(text, p.limits.Result); err != nil {
		return nil, err
	}
	return json.RawMessage(text), nil
}

func refusedOutput(output []byte, why error) error {
	return because(ErrFailed, fmt.Sprintf("its output is refused (%v): %.200s", why, sandbox.Excerpt(output)))
}

func checkSize(result []byte, limit int) error {
	if len(result) > limit {
		return because(ErrResultTooLarge, fmt.Sprintf("it has %d bytes, and the limit is %d", len(result), limit))
	}
	return nil
}
