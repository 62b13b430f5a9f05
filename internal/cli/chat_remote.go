package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	"github.com/deerflow-wasm/deerflow/gateway/control"
	"github.com/deerflow-wasm/deerflow/internal/app"
	"github.com/deerflow-wasm/deerflow/internal/contention/keylock"
)

const chatPath = "/chat"

// chatRoutes serves chat on the control channel. A caller that hangs up cancels its turn.
func chatRoutes(mux *http.ServeMux, a *app.App) {
	// After Ctrl-C, the next message may arrive while the cancelled turn is still ending.
	var threads keylock.Locks[[2]string]
	mux.HandleFunc("POST "+chatPath, func(w http.ResponseWriter, r *http.Request) {
		var turn chatTurn
		// The server notices a hang-up only once the body has been read to its end.
		body, err := io.ReadAll(r.Body)
		if err = cmp.Or(err, json.Unmarshal(body, &turn)); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		thread := [2]string{turn.User, turn.Thread}
		if threads.Lock(r.Context(), thread) != nil {
			return
		}
		defer threads.Unlock(thread)
		lines, response := json.NewEncoder(w), http.NewResponseController(w)
		runChatTurn(r.Context(), a, turn, func(e chatEvent) {
			_ = lines.Encode(e)
			_ = response.Flush()
		})
	})
}

// forwardChatTurn is runChatTurn in the server that holds the data folder.
func forwardChatTurn(ctx context.Context, server *control.Client, turn chatTurn, show func(chatEvent)) {
	response, err := server.Post(ctx, chatPath, turn)
	if err != nil {
		show(chatEvent{Kind: chatFailed, Text: err.Error()})
		return
	}
	defer response.Body.Close()
	for lines := json.NewDecoder(response.Body); ; {
		var e chatEvent
		if err := lines.Decode(&e); err != nil {
			e = chatEvent{Kind: chatFailed, Text: fmt.Sprint("the server stopped answering: ", err)}
		}
		show(e)
		if e.Kind.endsTurn() {
			return
		}
	}
}
