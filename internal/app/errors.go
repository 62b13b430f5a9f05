package app

import (
	"errors"
	"io/fs"

	"github.com/deerflow-wasm/deerflow/internal/app/runs"
)

var (
	// ErrNoModel says how to configure a model.
	ErrNoModel = errors.New("no model is configured: set OPENAI_MODEL with OPENAI_API_KEY or OPENAI_BASE_URL, " +
		"or ANTHROPIC_MODEL with ANTHROPIC_API_KEY, in the environment or in .env; or list models in config.yaml")
	// ErrClosed means that the App takes no more turns.
	ErrClosed = runs.ErrClosed
)

// missing is an error that also matches fs.ErrNotExist.
type missing struct{ error }

func (m missing) Unwrap() []error { return []error{m.error, fs.ErrNotExist} }

// NotExist makes err match fs.ErrNotExist too if it matches sentinel, which
// programs outside this module can't name.
func NotExist(err, sentinel error) error {
	if errors.Is(err, sentinel) {
		return missing{err}
	}
	return err
}
