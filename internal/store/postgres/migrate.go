package postgres

import (
	"context"
	"embed"
	"fmt"
	"path"

	"github.com/jackc/pgx/v5"
)

// A migration's version is its place among these files. One that has been released
// never changes. A node joins the others before it migrates, so none may change what joining needs.
//
//go:embed migrations/*.sql
var migrations embed.FS

// Migrate applies the migrations that the database lacks, all or none. From then on an older
// version refuses the database. Of several nodes that start together one does the work.
func (d *DB) Migrate(ctx context.Context) error {
	if !d.behind.Load() {
		return nil
	}
	return d.migrate(ctx, true)
}

// migrate sets up a new database, and changes an older one only if mayUpgrade.
func (d *DB) migrate(ctx context.Context, mayUpgrade bool) error {
	files, err := migrations.ReadDir("migrations")
	if err != nil {
		return err
	}
	var behind bool
	err = pgx.BeginFunc(ctx, d.pool, func(tx pgx.Tx) error {
		version, err := schemaVersion(ctx, tx)
		if err != nil {
			return err
		}
		if version > len(files) {
			return fmt.Errorf("%w (schema %d; this one knows up to %d): upgrade deerflow", ErrNewerSchema, version, len(files))
		}
		if version > 0 && !mayUpgrade {
			behind = version < len(files)
			return nil
		}
		for i, file := range files[version:] {
			script, err := migrations.ReadFile(path.Join("migrations", file.Name()))
			if err != nil {
				return err
			}
			if _, err := tx.Exec(ctx, fmt.Sprintf("%s; insert into deerflow_migrations values (%d)", script, version+i+1)); err != nil {
				return fmt.Errorf("migration %s: %w", file.Name(), err)
			}
		}
		return nil
	})
	if err == nil {
		d.behind.Store(behind)
	}
	return err
}

// schemaVersion needs the right to create tables only in a new database.
func schemaVersion(ctx context.Context, tx pgx.Tx) (version int, err error) {
	const prepare = `select pg_advisory_xact_lock(hashtext('deerflow_migrations'));
		do $$ begin
			if not exists (select from pg_tables where schemaname = current_schema() and tablename = 'deerflow_migrations') then
				create table deerflow_migrations (version integer primary key, applied_at timestamptz not null default now());
			end if;
		end $$`
	if _, err := tx.Exec(ctx, prepare); err != nil {
		return 0, err
	}
	err = tx.QueryRow(ctx, "select coalesce(max(version), 0) from deerflow_migrations").Scan(&version)
	return version, err
}
