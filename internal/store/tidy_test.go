package store

import (
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

func TestAStartDropsCopiesThatAreNoLongerNeeded(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, d database) {
		ctx, owner := t.Context(), record.User{ID: "owner", Email: "owner@example.com"}
		s, from := d.open(), t.TempDir()
		old := open(t, from)
		noError(t, old.AddUser(ctx, owner, record.Password{}))
		noError(t, old.Close())
		noError(t, os.Rename(filepath.Join(from, FileName), filepath.Join(d.dir, Migrated)))
		noError(t, os.MkdirAll(filepath.Join(d.dir, Staging, "users", "owner"), 0o700))

		var log strings.Builder
		noError(t, s.Tidy(ctx, d.dir, slog.New(slog.NewTextHandler(&log, nil))))
		if exists(d.dir, Staging) || !exists(d.dir, Migrated) || !strings.Contains(log.String(), "is kept") {
			t.Errorf("the only copy of the records must stay, and nothing else: %s", &log)
		}

		noError(t, s.AddUser(ctx, owner, record.Password{}))
		noError(t, s.RemoveUser(ctx, owner.ID))
		log.Reset()
		noError(t, s.Tidy(ctx, d.dir, slog.New(slog.NewTextHandler(&log, nil))))
		if exists(d.dir, Migrated) || log.Len() > 0 {
			t.Errorf("the old file is left: %s", &log)
		}
	})
}
