package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/deerflow-wasm/deerflow/internal/backup"
	"github.com/deerflow-wasm/deerflow/internal/config"
	"github.com/deerflow-wasm/deerflow/internal/control"
	"github.com/deerflow-wasm/deerflow/internal/edge"
	"github.com/deerflow-wasm/deerflow/internal/store"
)

const recordsRoute = "/records"

func newBackupCommand() *cobra.Command {
	var flags serverFlags
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Write all stored data to a zip file, also while serving",
		Long: `Write accounts, threads, memory, plugin data and the threads' files to a zip file.

It works while a server runs. The configuration, skills and bundles are not in it.`,
		Example: "  deerflow backup deerflow-monday.zip",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return runJob(cmd, func(ctx context.Context, job *backup.Job) error { return backUp(ctx, job, flags, args[0]) })
		},
	}
	flags.register(cmd)
	return cmd
}

func backUp(ctx context.Context, job *backup.Job, flags serverFlags, name string) error {
	if _, err := os.Lstat(name); err == nil {
		return fmt.Errorf("%s already exists; choose another name, or remove it", name)
	}
	records, source, err := openRecords(ctx, flags)
	if err != nil {
		return err
	}
	defer source.Close()
	out, err := os.CreateTemp(filepath.Dir(name), ".deerflow-backup-*")
	if err != nil {
		return err
	}
	defer os.Remove(out.Name())
	if err := errors.Join(job.Write(ctx, out, records, flags.dataDir), out.Sync(), out.Close()); err != nil {
		return err
	}
	return os.Rename(out.Name(), name)
}

// openRecords reads the store here or, if a server holds it, through the server.
func openRecords(ctx context.Context, flags serverFlags) (backup.Records, io.Closer, error) {
	database, _, err := config.LoadStore(flags.config)
	if err != nil {
		return nil, nil, err
	}
	if _, err := os.Stat(flags.dataDir); errors.Is(err, fs.ErrNotExist) {
		return nil, nil, fmt.Errorf("there is no data folder at %s; give the server's with --data-dir", flags.dataDir)
	}
	db, server, err := reachStore(ctx, flags.dataDir, database)
	if err != nil {
		return nil, nil, err
	} else if db != nil {
		return backup.In(ctx, db), db, nil
	}
	response, err := server.Post(ctx, recordsRoute, nil)
	if err != nil {
		return nil, nil, err
	}
	return backup.Decode(response.Body), response.Body, nil
}

// reachStore opens the store, or else gives the server that holds it.
func reachStore(ctx context.Context, dataDir string, database store.Config) (*store.Store, *control.Client, error) {
	db, err := store.Connect(ctx, dataDir, database)
	if !errors.Is(err, store.ErrLocked) {
		return db, nil, err
	}
	server, dialErr := control.Dial(dataDir)
	if errors.Is(dialErr, control.ErrNoServer) {
		return nil, nil, fmt.Errorf("%w, which is still starting or is not a server; try again when it is ready or done", err)
	}
	return nil, server, dialErr
}

// backupRoutes serves the records on the control channel. A reader that stalls is
// cut off, since bbolt can't grow until it is done.
func backupRoutes(mux *http.ServeMux, db *store.Store, logger *slog.Logger) {
	mux.HandleFunc("POST "+recordsRoute, func(w http.ResponseWriter, r *http.Request) {
		paced, _ := edge.DefaultPace.Hold(w, r)
		if err := backup.Encode(paced, backup.In(r.Context(), db)); err != nil {
			logger.Error("a backup failed", "error", err)
			panic(http.ErrAbortHandler) // so that what was sent does not pass for all
		}
		logger.Info("the records were read for a backup", "audit", "backup")
	})
}

// runJob shows the job's progress every few seconds, and at its end.
func runJob(cmd *cobra.Command, run func(context.Context, *backup.Job) error) error {
	ctx, stop := untilStopped(cmd)
	defer stop()
	job := &backup.Job{Skipped: func(name string, cause error) {
		fmt.Fprintf(cmd.ErrOrStderr(), "warning: left out %.300q: %v\n", name, cause)
	}}
	done := make(chan error)
	go func() { done <- run(ctx, job) }()
	for tick := time.Tick(2 * time.Second); ; {
		select {
		case <-tick:
			fmt.Fprintln(cmd.ErrOrStderr(), "so far,", job.Progress())
		case err := <-done:
			if err == nil {
				fmt.Fprintln(cmd.ErrOrStderr(), "done;", job.Progress())
			}
			return err
		}
	}
}
