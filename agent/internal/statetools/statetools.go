// Package statetools has the tools that work on a run's own state. Each needs the
// middleware that offers it.
package statetools

import (
	"fmt"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/files/threadfiles"
)

// refuse answers a call that the model can correct.
func refuse(format string, args ...any) (agent.Result, error) {
	return agent.Result{Text: "Error: " + fmt.Sprintf(format, args...), IsError: true}, nil
}

func filesOf(dataDir string, call agent.Call) threadfiles.Thread {
	thread := call.Run.Thread()
	return threadfiles.Store{Dir: dataDir}.Of(thread.UserID, thread.ThreadID)
}
