package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"

	"github.com/spf13/cobra"

	"github.com/deerflow-wasm/deerflow/internal/app"
	"github.com/deerflow-wasm/deerflow/internal/config"
	"github.com/deerflow-wasm/deerflow/internal/store"
)

const pluginTaskPath = "/plugins"

// pluginTask has the server that holds the data folder carry out a task or, with no
// server, opens the store for just that long. It never starts a bbolt file.
func (f *serverFlags) pluginTask(ctx context.Context, request app.PluginRequest) (app.PluginReply, error) {
	server, db, err := f.reach(ctx, func() (store.Config, error) {
		database, _, err := config.LoadStore(f.config)
		if err != nil && !errors.Is(err, fs.ErrNotExist) { // install may be about to make the file
			return database, err
		}
		if database.URL == "" && !store.Exists(f.dataDir) {
			return database, f.noDatabase()
		}
		return database, nil
	})
	if err != nil {
		return app.PluginReply{}, err
	} else if server != nil {
		return askServer[app.PluginReply](ctx, server, pluginTaskPath, request)
	}
	reply, err := app.PluginAdmin{Store: db}.Do(ctx, request)
	return reply, errors.Join(err, db.Close())
}

// pluginRoutes serves the tasks on the control channel.
func pluginRoutes(mux *http.ServeMux, a *app.App) {
	serveTask(mux, pluginTaskPath, app.PluginAdmin{Store: a.Store, App: a}.Do)
}

// tell writes a line for the operator, in which a plugin's words can't pass for ours.
func tell(cmd *cobra.Command, format string, args ...any) {
	fmt.Fprintln(cmd.ErrOrStderr(), oneLine(fmt.Sprintf(format, args...)))
}

func tellToReload(cmd *cobra.Command) {
	tell(cmd, "A server that is running takes this up at `deerflow reload`.")
}
