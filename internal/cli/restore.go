package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/deerflow-wasm/deerflow/internal/auth/vault"
	"github.com/deerflow-wasm/deerflow/internal/config"
	"github.com/deerflow-wasm/deerflow/internal/store"
	"github.com/deerflow-wasm/deerflow/internal/store/backup"
)

func newRestoreCommand() *cobra.Command {
	var flags serverFlags
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Fill an empty data folder and database from a backup",
		Long: `Fill an empty data folder, and the configured database, from a backup.

A backup of either kind of database restores into either. Nothing is ever replaced.`,
		Example: "  deerflow restore deerflow-monday.zip --data-dir restored",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return runJob(cmd, func(ctx context.Context, job *backup.Job) error {
				err := restore(ctx, job, flags, args[0])
				if err == nil && job.NeedsKey() {
					fmt.Fprintf(cmd.ErrOrStderr(), "note: a backup does not have the key of users' secrets and webhook URLs; before you start the server, "+
						"put the old one in %s or %s, or users will have to enter their secrets again\n", filepath.Join(flags.dataDir, vault.FileName), vault.Variable)
				}
				return err
			})
		},
	}
	flags.register(cmd)
	return cmd
}

func restore(ctx context.Context, job *backup.Job, flags serverFlags, name string) error {
	database, _, err := config.LoadStore(flags.config)
	if err != nil {
		return err
	}
	archive, err := backup.Open(name)
	if err != nil {
		return err
	}
	defer archive.Close()
	db, err := store.ConnectToImport(ctx, flags.dataDir, database)
	if err != nil {
		return withFix(err)
	}
	if err := errors.Join(job.Restore(ctx, archive, db, flags.dataDir), db.Close()); err != nil {
		return withFix(err)
	}
	return tryOpening(ctx, flags.dataDir, database)
}

func newMigrateCommand() *cobra.Command {
	var flags serverFlags
	var toDir string
	cmd := &cobra.Command{
		Use:   "migrate",
		Short: "Move a data folder's records to PostgreSQL",
		Long: `Move a data folder's records to the empty PostgreSQL database that database.url names.

Stop the server first. The threads' files stay where they are, and the old database
is kept as ` + store.Migrated + ` until a server starts on the new one. With
--to-data-dir the files are copied there, and the old folder is not changed.`,
		Example: "  deerflow migrate --to-data-dir /mnt/shared/deerflow",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return runJob(cmd, func(ctx context.Context, job *backup.Job) error { return migrate(ctx, job, flags, toDir) })
		},
	}
	flags.register(cmd)
	cmd.Flags().StringVar(&toDir, "to-data-dir", "", "`DIR` to copy the files to, such as the gateways' shared volume")
	return cmd
}

func migrate(ctx context.Context, job *backup.Job, flags serverFlags, toDir string) error {
	database, _, err := config.LoadStore(flags.config)
	if err != nil {
		return err
	}
	if database.URL == "" {
		return errors.New("the configuration has no database.url; set it to the PostgreSQL database that is to take the data")
	}
	old := filepath.Join(flags.dataDir, store.FileName)
	if _, err := os.Stat(old); err != nil {
		return fmt.Errorf("there is nothing to migrate: %w", err)
	}
	if _, err := os.Stat(filepath.Join(toDir, store.FileName)); toDir != "" && err == nil {
		return fmt.Errorf("%s has a database of its own; give --to-data-dir a new folder, or leave it out", toDir)
	}
	from, err := store.Connect(ctx, flags.dataDir, store.Config{Salvage: true})
	if err != nil {
		return withFix(err)
	}
	to, err := store.ConnectToImport(ctx, toDir, database)
	if err == nil {
		err = errors.Join(job.Migrate(ctx, from, to, flags.dataDir, toDir), to.Close())
	}
	err = errors.Join(err, from.Close())
	if err == nil && toDir == "" {
		err = os.Rename(old, filepath.Join(flags.dataDir, store.Migrated))
	} else if err == nil {
		err = vault.CopyKeys(flags.dataDir, toDir)
	}
	if err != nil {
		return withFix(err)
	}
	return tryOpening(ctx, cmp.Or(toDir, flags.dataDir), database)
}

// tryOpening does what a server will, which also marks the folder as PostgreSQL's if it is.
func tryOpening(ctx context.Context, dataDir string, database store.Config) error {
	db, err := store.Connect(ctx, dataDir, database)
	if err != nil {
		return err
	}
	return db.Close()
}

func withFix(err error) error {
	switch {
	case errors.Is(err, store.ErrLocked):
		return fmt.Errorf("%w; stop it first", err)
	case errors.Is(err, store.ErrNotEmpty):
		return fmt.Errorf("%w, which is never replaced; use a new data folder or an empty database", err)
	}
	return err
}
