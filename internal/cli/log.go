package cli

import (
	"context"
	"log/slog"

	"github.com/spf13/cobra"
)

func newLogger(cmd *cobra.Command) *slog.Logger {
	return slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
}

// newAuthorLogger shows all that a plugin logs in one call, at every level.
func newAuthorLogger(cmd *cobra.Command) *slog.Logger {
	return slog.New(withoutOutcome{slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{
		Level: slog.LevelDebug,
		ReplaceAttr: func(_ []string, attr slog.Attr) slog.Attr {
			if attr.Key == slog.TimeKey {
				return slog.Attr{}
			}
			return attr
		},
	})})
}

// withoutOutcome drops the registry's record of a failed call, which the command
// reports itself. A plugin's own logger is derived from the inner handler.
type withoutOutcome struct{ slog.Handler }

func (h withoutOutcome) Handle(ctx context.Context, record slog.Record) error {
	if record.Message == "plugin call failed" {
		return nil
	}
	return h.Handler.Handle(ctx, record)
}
