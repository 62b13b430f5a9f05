package postgres

import (
	"context"
	"embed"
	"fmt"
	"path"

	"github.com/jackc/pgx/v5"
)

// A migration's version is its place among these files. One that has been released
// never changes.
//
//go:embed migrations/*.sql
var migrations embed.FS

// migrate applies the migrations that the database lacks, all or none. Of several
// nodes that start together one does the work.
func migrate(ctx context.Context, conn *pgx.Conn) error {
	files, err := migrations.ReadDir("migrations")
	if err != nil {
		return err
	}
	return pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
		version, err := schemaVersion(ctx, tx)
		if err != nil {
			return err
		}
		if version > len(files) {
			return fmt.Errorf("%w (schema %d; this one knows up to %d): upgrade deerflow", ErrNewerSchema, version, len(files))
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
