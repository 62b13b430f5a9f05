package hostfuncs

import (
	"context"
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/internalapi"
)

func TestOnlyACallWithARelayCanUseIt(t *testing.T) {
	s := newTestHost(t, Config{}).as("owner")
	_, err := ask(t.Context(), s, "relay", "hello")
	wantError(t, err, statusDenied, "built into the server")

	ctx := internalapi.WithRelay(t.Context(), internalapi.Relay{Send: func(_ context.Context, message []byte) ([]byte, error) {
		return append([]byte("got "), message...), nil
	}})
	if reply, err := ask(ctx, s, "relay", "hello"); reply != "got hello" || err != nil {
		t.Errorf("got %q, %v", reply, err)
	}
}
