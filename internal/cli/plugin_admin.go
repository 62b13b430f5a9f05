package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/deerflow-wasm/deerflow/internal/app"
	"github.com/deerflow-wasm/deerflow/internal/config"
	"github.com/deerflow-wasm/deerflow/internal/control"
	"github.com/deerflow-wasm/deerflow/internal/store"
)

const pluginTaskPath = "/plugins"

// errNoDatabase means that no server has run on a data folder yet.
var errNoDatabase = errors.New("there is no database")

// pluginTask has the server that holds the data folder carry out a task or, with no
// server, opens the store for just that long. It never makes a data folder.
func (f *serverFlags) pluginTask(ctx context.Context, request app.PluginRequest) (reply app.PluginReply, err error) {
	server, err := control.Dial(f.dataDir)
	if errors.Is(err, control.ErrNoServer) {
		return f.pluginTaskHere(ctx, request)
	} else if err != nil {
		return reply, err
	}
	response, err := server.Post(ctx, pluginTaskPath, request)
	if err != nil {
		return reply, err
	}
	defer response.Body.Close()
	err = json.NewDecoder(response.Body).Decode(&reply)
	return reply, err
}

func (f *serverFlags) pluginTaskHere(ctx context.Context, request app.PluginRequest) (reply app.PluginReply, err error) {
	database, _, err := config.LoadStore(f.config)
	if err != nil && !errors.Is(err, fs.ErrNotExist) { // install may be about to make the file
		return reply, err
	}
	lacks := func(name string) bool {
		_, err := os.Stat(filepath.Join(f.dataDir, name))
		return errors.Is(err, fs.ErrNotExist)
	}
	if database.URL == "" && lacks(store.FileName) && lacks(store.MarkerName) {
		return reply, fmt.Errorf("%w in %s; give the server's folder with --data-dir", errNoDatabase, f.dataDir)
	}
	db, err := store.Connect(ctx, f.dataDir, database)
	if errors.Is(err, store.ErrLocked) {
		return reply, fmt.Errorf("%w, which is still starting or is not a server; try again when it is ready or done", err)
	} else if err != nil {
		return reply, err
	}
	reply, err = app.PluginAdmin{Store: db}.Do(ctx, request)
	return reply, errors.Join(err, db.Close())
}

// pluginRoutes serves the tasks on the control channel.
func pluginRoutes(mux *http.ServeMux, a *app.App) {
	mux.HandleFunc("POST "+pluginTaskPath, func(w http.ResponseWriter, r *http.Request) {
		var request app.PluginRequest
		if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		reply, err := app.PluginAdmin{Store: a.Store, App: a}.Do(r.Context(), request)
		if err != nil {
			http.Error(w, err.Error(), http.StatusUnprocessableEntity)
			return
		}
		_ = json.NewEncoder(w).Encode(reply)
	})
}

// tell writes a line for the operator, in which a plugin's words can't pass for ours.
func tell(cmd *cobra.Command, format string, args ...any) {
	fmt.Fprintln(cmd.ErrOrStderr(), oneLine(fmt.Sprintf(format, args...)))
}

func tellToReload(cmd *cobra.Command) {
	tell(cmd, "A server that is running takes this up at `deerflow reload`.")
}
