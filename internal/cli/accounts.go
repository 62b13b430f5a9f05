package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"github.com/deerflow-wasm/deerflow/internal/app"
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
	Plugins  []string      `json:"plugins,omitempty"`
	// site is the server's address, which the process that runs the task fills in.
	site string
}

// accountTasks are the user and token commands, by name. Each runs in the process
// that holds the data folder, and gives the text for standard output.
var accountTasks = map[string]func(context.Context, *auth.Accounts, accountRequest) (string, error){
	"user/add":      addUser,
	"user/list":     listUsers,
	"user/invite":   inviteUser,
	"user/reset":    offerReset,
	"user/links":    listLinks,
	"user/withdraw": withdrawLink,
	"user/promote":  setRole(true),
	"user/demote":   setRole(false),
	"user/passwd":   setPassword,
	"user/signout":  signOutUser,
	"user/remove":   removeUser,
	"token/create":  createToken,
	"token/list":    listTokens,
	"token/revoke":  revokeToken,
}

// runAccountTask runs cmd's task, and prints what it gives.
func (f *serverFlags) runAccountTask(cmd *cobra.Command, request accountRequest) error {
	output, err := f.accountTask(cmd, cmd.Parent().Name()+"/"+cmd.Name(), request)
	if err == nil {
		_, err = io.WriteString(cmd.OutOrStdout(), output)
	}
	return err
}

// accountTask runs in the server that holds the folder or, with none, here.
func (f *serverFlags) accountTask(cmd *cobra.Command, task string, request accountRequest) (string, error) {
	ctx := cmd.Context()
	var settings *config.Config
	server, db, err := f.reach(ctx, func() (_ store.Config, err error) {
		if settings, err = config.LoadAccounts(f.config); err != nil {
			return store.Config{}, err
		}
		if task != "user/add" && task != "user/invite" && !store.Exists(f.dataDir) {
			err = fmt.Errorf("%w, or start one with `deerflow user add`", f.noDatabase())
		}
		return settings.Database, err
	})
	if err != nil {
		return "", err
	} else if server != nil {
		return askServer[string](ctx, server, "/"+task, request)
	}
	options := settings.Auth
	options.DataDir = f.dataDir
	options.Changed = func(userID string) { app.AnnounceAccountTo(db, userID) }
	if settings.Observability.AuditFile != "" {
		logger, release, err := newServerLogger(cmd, settings.Observability)
		if err != nil {
			return "", errors.Join(err, db.Close())
		}
		defer release()
		options.Logger = logger
	}
	request.site = "http://" + app.DefaultListen
	if public := settings.Server.Edge.URL; public != nil {
		request.site = public.String()
	}
	output, err := accountTasks[task](ctx, auth.New(db, options), request)
	return output, errors.Join(err, db.Close())
}

// accountRoutes serves the tasks on the control channel.
func accountRoutes(mux *http.ServeMux, accounts *auth.Accounts, site string) {
	for name, task := range accountTasks {
		serveTask(mux, "/"+name, func(ctx context.Context, r accountRequest) (string, error) {
			r.site = site
			return task(ctx, accounts, r)
		})
	}
}
