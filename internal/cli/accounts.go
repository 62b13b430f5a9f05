package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/deerflow-wasm/deerflow/internal/auth"
	"github.com/deerflow-wasm/deerflow/internal/config"
	"github.com/deerflow-wasm/deerflow/internal/control"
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

// runAccountTask runs cmd's task here or, if a server holds the folder, there.
func runAccountTask(cmd *cobra.Command, dataDir string, request accountRequest) error {
	task := cmd.Parent().Name() + "/" + cmd.Name()
	database, options, err := config.LoadStore(cmd.Flag("config").Value.String())
	if err != nil {
		return err
	}
	if _, err := os.Stat(dataDir); errors.Is(err, fs.ErrNotExist) && task != "user/add" {
		return fmt.Errorf("there is no data folder at %s; give the server's with --data-dir, or start one with `deerflow user add`", dataDir)
	}
	db, server, err := reachStore(cmd.Context(), dataDir, database)
	if err != nil {
		return err
	} else if server != nil {
		return forward(cmd, server, "/"+task, request)
	}
	options.DataDir = dataDir
	output, err := accountTasks[task](cmd.Context(), auth.New(db, options), request)
	if err := errors.Join(err, db.Close()); err != nil {
		return err
	}
	_, err = io.WriteString(cmd.OutOrStdout(), output)
	return err
}

func forward(cmd *cobra.Command, server *control.Client, path string, request accountRequest) error {
	response, err := server.Post(cmd.Context(), path, request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	_, err = io.Copy(cmd.OutOrStdout(), response.Body)
	return err
}

// accountRoutes serves the tasks on the control channel.
func accountRoutes(mux *http.ServeMux, accounts *auth.Accounts) {
	for name, task := range accountTasks {
		mux.HandleFunc("POST /"+name, func(w http.ResponseWriter, r *http.Request) {
			var request accountRequest
			if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
				http.Error(w, err.Error(), http.StatusBadRequest)
				return
			}
			output, err := task(r.Context(), accounts, request)
			if err != nil {
				http.Error(w, err.Error(), http.StatusUnprocessableEntity)
				return
			}
			_, _ = io.WriteString(w, output)
		})
	}
}
