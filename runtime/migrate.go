package runtime

import (
	"context"
	"errors"
	"fmt"

	"github.com/deerflow-wasm/deerflow/runtime/bundle"
	"github.com/deerflow-wasm/deerflow/runtime/internal/sandbox"
)

// migrate brings the caller's data up to the plugin's version, in a commit of its own.
func (p *Plugin) migrate(ctx context.Context, call Call) error {
	if needed, err := p.Records(call.Principal.UserID).NeedMigration(ctx); err != nil || !needed {
		return classify(err, ErrUnavailable)
	}
	handler := p.contribution.Handler(bundle.Migrate, string(bundle.Migrate))
	migration := Call{Kind: handler.Kind, Namespace: call.Namespace, Name: handler.Name, Principal: call.Principal, Depth: call.Depth}
	_, err := p.run(ctx, migration, handler, bundle.Traits{CallerRetries: call.Kind.Traits().CallerRetries})
	if _, isRefusal := errors.AsType[*Refusal](err); errors.Is(err, ErrInvalidInput) && !isRefusal {
		err = because(ErrFailed, err) // The caller's input is not at fault.
	}
	if err != nil {
		return fmt.Errorf("migrating the user's data to version %d: %w", p.contribution.DataVersion, err)
	}
	return nil
}

// migrate runs the handler with the user's scope locked, unless they have no data or another call has just migrated it.
func (h *callHost) migrate(handler *bundle.Handler) (sandbox.Result, error) {
	from, err := h.BeginMigration(h.ctx)
	var returned sandbox.Result
	if from > 0 {
		returned, err = h.call(handler.Export, fmt.Appendf(nil, `{"from":%d,"to":%d}`, from, h.plugin.contribution.DataVersion))
	}
	return returned, guestFailure(h.ctx, err)
}
