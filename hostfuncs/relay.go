package hostfuncs

import (
	"context"

	"github.com/deerflow-wasm/deerflow/internal/internalapi"
)

func relay(ctx context.Context, _ *Session, args [][]byte) ([]byte, error) {
	send := internalapi.RelayOf(ctx).Send
	if send == nil {
		return nil, errorf(statusDenied, "deerflow_relay is only for the guests that are built into the server")
	}
	return send(ctx, args[0])
}
