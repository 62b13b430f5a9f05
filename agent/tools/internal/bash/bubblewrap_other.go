//go:build !linux

package bash

import (
	"errors"

	"github.com/deerflow-wasm/deerflow/agent/tools/internal/builtin"
)

func newBubblewrap(builtin.Options, Options) (provider, error) {
	return nil, errors.New("it needs Linux; set sandbox.use to wasm")
}
