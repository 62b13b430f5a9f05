package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"github.com/deerflow-wasm/deerflow/internal/auth"
	"github.com/deerflow-wasm/deerflow/internal/config"
	"github.com/deerflow-wasm/deerflow/internal/store"
)

// accountRequest is the arguments of any user or token command.
type accountRequest struct {
	Email    string        `json:"email,omitempty"`
	Password string        `json:"password,omitempty"`
	Admin    bool          `json:"admin,omitempty"`
	ID       string        `json:"id,omitempty"`
	Expires  time.Duration `json:"expires,omitempty"`
}

// accountTasks are the user and token commands, by name. Each runs in the process
// that holds the data folder, and gives the text for standard output.
var accountTasks = map[string]func(context.Context, *auth.Accounts, accountRequest) (string, error){
	"user/add":     addUser,
	"user/list":    listUsers,
	"user/passwd":  setPassword,
	"user/signout": signOutUser,
	"user/remove":  removeUser,
	"token/create": createToken,
	"token/list":   listTokens,
	"token/revoke": revokeToken,
}

// runAccountTask runs cmd's task, and prints what it gives.
func (f *serverFlags) runAccountTask(cmd *cobra.Command, request accountRequest) error {
	output, err := f.accountTask(cmd.Context(), cmd.Parent().Name()+"/"+cmd.Name(), request)
	if err == nil {
		_, err = io.WriteString(cmd.OutOrStdout(), output)
	}
	return err
}

// accountTask runs in the server that holds the folder or, with none, here.
func (f *serverFlags) accountTask(ctx context.Context, task string, request accountRequest) (string, error) {
	var options auth.Options
	server, db, err := f.reach(ctx, func() (database store.Config, err error) {
		database, options, err = config.LoadStore(f.config)
		if err == nil && task != "user/add" && !store.Exists(f.dataDir) {
			err = fmt.Errorf("%w, or start one with `deerflow user add`", f.noDatabase())
		}
		return database, err
	})
	if err != nil {
		return "", err
	} else if server != nil {
		return askServer[string](ctx, server, "/"+task, request)
	}
	options.DataDir = f.dataDir
	output, err := accountTasks[task](ctx, auth.New(db, options), request)
	return output, errors.Join(err, db.Close())
}

// accountRoutes serves the tasks on the control channel.
func accountRoutes(mux *http.ServeMux, accounts *auth.Accounts) {
	for name, task := range accountTasks {
		serveTask(mux, "/"+name, func(ctx context.Context, r accountRequest) (string, error) { return task(ctx, accounts, r) })
	}
}
