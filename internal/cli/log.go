package cli

import (
	"context"
	"fmt"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"github.com/deerflow-wasm/deerflow/internal/config"
	"github.com/deerflow-wasm/deerflow/internal/telemetry/logs"
)

func newLogger(cmd *cobra.Command) *slog.Logger {
	return slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
}

// newServerLogger follows the configuration. The audit file is only ever appended
// to, so it can be rotated by copying and truncating.
func newServerLogger(cmd *cobra.Command, o config.Observability) (_ *slog.Logger, release func(), _ error) {
	options, release := logs.Options{Level: o.LogLevel, JSON: o.LogFormat == "json"}, func() {}
	if o.AuditFile != "" {
		file, err := os.OpenFile(o.AuditFile, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
		if err != nil {
			return nil, nil, fmt.Errorf("observability.audit_file: %w", err)
		}
		options.Audit, release = file, func() { _ = file.Close() }
	}
	return logs.New(cmd.ErrOrStderr(), options), release, nil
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
