package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/deerflow-wasm/deerflow/gateway/control"
	"github.com/deerflow-wasm/deerflow/internal/app"
	"github.com/deerflow-wasm/deerflow/internal/store"
)

func (f *serverFlags) noDatabase() error {
	return fmt.Errorf("%w in %s; give the server's folder with --data-dir", app.ErrNoDatabase, f.dataDir)
}

// reach gives the server that runs on the data folder. If there is none it opens the
// store that database names, which the caller closes.
func (f *serverFlags) reach(ctx context.Context, database func() (store.Config, error)) (*control.Client, *store.Store, error) {
	if server, err := control.Dial(f.dataDir); !errors.Is(err, control.ErrNoServer) {
		return server, nil, err
	}
	config, err := database()
	if err != nil {
		return nil, nil, err
	}
	db, err := store.Connect(ctx, f.dataDir, config)
	if errors.Is(err, store.ErrLocked) {
		err = fmt.Errorf("%w, which is still starting or is not a server; try again when it is ready or done", err)
	}
	return nil, db, err
}

// askServer has a route made by serveTask carry out a request.
func askServer[Reply any](ctx context.Context, server *control.Client, path string, request any) (reply Reply, err error) {
	response, err := server.Post(ctx, path, request)
	if err != nil {
		return reply, err
	}
	defer response.Body.Close()
	err = json.NewDecoder(response.Body).Decode(&reply)
	return reply, err
}

// serveTask adds a route to the control channel.
func serveTask[Request, Reply any](mux *http.ServeMux, path string, task func(context.Context, Request) (Reply, error)) {
	mux.HandleFunc("POST "+path, func(w http.ResponseWriter, r *http.Request) {
		var request Request
		if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		reply, err := task(r.Context(), request)
		if err != nil {
			http.Error(w, err.Error(), http.StatusUnprocessableEntity)
			return
		}
		_ = json.NewEncoder(w).Encode(reply)
	})
}
