package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/deerflow-wasm/deerflow/gateway/edge"
	"github.com/deerflow-wasm/deerflow/internal/auth/vault"
	"github.com/deerflow-wasm/deerflow/internal/config"
	"github.com/deerflow-wasm/deerflow/internal/store"
	"github.com/deerflow-wasm/deerflow/internal/store/backup"
)

const (
	recordsRoute = "/records"
	// formatHeader has the format of the records that a server sends. Without it that is 1.
	formatHeader = "Records-Format"
)

func newBackupCommand() *cobra.Command {
	var flags serverFlags
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Write all stored data to a zip file, also while serving",
		Long: `Write accounts, threads, memory, plugin data and the threads' files to a zip file.

It works while a server runs. The configuration, skills and bundles are not in it.
Users' secrets are in it only encrypted, and their key is not: keep a copy of ` + vault.FileName + `.`,
		Example: "  deerflow backup deerflow-monday.zip",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return runJob(cmd, func(ctx context.Context, job *backup.Job) error {
				err := backUp(ctx, job, flags, args[0])
				if err == nil && job.NeedsKey() {
					fmt.Fprintf(cmd.ErrOrStderr(), "note: the key of users' secrets and webhook URLs is not in the backup; keep a copy of %s, or of %s, in another place\n",
						filepath.Join(flags.dataDir, vault.FileName), vault.Variable)
				}
				return err
			})
		},
	}
	flags.register(cmd)
	return cmd
}

func backUp(ctx context.Context, job *backup.Job, flags serverFlags, name string) error {
	if _, err := os.Lstat(name); err == nil {
		return fmt.Errorf("%s already exists; choose another name, or remove it", name)
	}
	out, err := os.CreateTemp(filepath.Dir(name), filepath.Base(name)+".partial-*") // not hidden, since a kill leaves it
	if refusal, ok := errors.AsType[*fs.PathError](err); ok {                       // whose path is the temporary file's
		return fmt.Errorf("%s can't be written in %s: %w", filepath.Base(name), filepath.Dir(name), refusal.Err)
	} else if err != nil {
		return err
	}
	defer os.Remove(out.Name())
	defer out.Close()
	records, format, source, err := openRecords(ctx, flags)
	if err != nil {
		return err
	}
	defer source.Close()
	if err := errors.Join(job.Write(ctx, out, records, format, flags.dataDir), out.Sync(), out.Close()); err != nil {
		return err
	}
	return os.Rename(out.Name(), name)
}

// openRecords reads the store here or, if a server holds it, through the server.
func openRecords(ctx context.Context, flags serverFlags) (_ backup.Records, format int, _ io.Closer, _ error) {
	server, db, err := flags.reach(ctx, func() (store.Config, error) {
		database, _, err := config.LoadStore(flags.config)
		if err == nil && !store.Exists(flags.dataDir) {
			err = flags.noDatabase()
		}
		database.Salvage = true
		return database, err
	})
	if err != nil {
		return nil, 0, nil, err
	} else if db != nil {
		return backup.In(ctx, db), db.Format(), db, nil
	}
	response, err := server.Post(ctx, recordsRoute, nil)
	if err != nil {
		return nil, 0, nil, err
	}
	format, err = strconv.Atoi(cmp.Or(response.Header.Get(formatHeader), "1"))
	if err != nil {
		return nil, 0, nil, errors.Join(err, response.Body.Close())
	}
	return backup.Decode(response.Body), format, response.Body, nil
}

// backupRoutes serves the records on the control channel. A reader that stalls is
// cut off, since no freed space is reused until it is done.
func backupRoutes(mux *http.ServeMux, db *store.Store, logger *slog.Logger) {
	mux.HandleFunc("POST "+recordsRoute, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set(formatHeader, strconv.Itoa(db.Format()))
		paced, _ := edge.DefaultPace.Hold(w, r)
		if err := backup.Encode(paced, backup.In(r.Context(), db)); err != nil {
			logger.Error("a backup failed", "error", err)
			_ = http.NewResponseController(w).Flush()
			panic(http.ErrAbortHandler) // so that what was sent does not pass for all
		}
		logger.Info("the records were read for a backup", "audit", "backup")
	})
}

// runJob shows the job's progress every few seconds, and at its end.
func runJob(cmd *cobra.Command, run func(context.Context, *backup.Job) error) error {
	ctx, stop := untilStopped(cmd)
	defer stop()
	job := &backup.Job{
		Skipped: func(name string, cause error) {
			fmt.Fprintf(cmd.ErrOrStderr(), "warning: left out %.300q: %v\n", name, cause)
		},
		Unsettled: func(name string) {
			fmt.Fprintf(cmd.ErrOrStderr(), "warning: %.300q is still being written, so its copy may not be whole\n", name)
		},
	}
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
