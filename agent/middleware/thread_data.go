package middleware

import (
	"context"
	"strings"
	"time"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/internal/statetools"
	"github.com/deerflow-wasm/deerflow/internal/files/threadfiles"
)

// ThreadData tells the model today's date, makes the thread's folders under dataDir, records
// them in the state, and brings present_files. With no dataDir it only gives the date.
func ThreadData(dataDir string) agent.Middleware {
	m := agent.Middleware{
		Name: NameThreadData,
		WrapModel: func(ctx context.Context, _ *agent.Run, req agent.Request, next agent.ModelFunc) (agent.Message, error) {
			req.System = strings.TrimSpace(req.System + time.Now().Format("\n\nToday is Monday, 2 January 2006."))
			return next(ctx, req)
		},
	}
	if dataDir == "" {
		return m
	}
	folders := agent.ThreadData{WorkspacePath: threadfiles.Workspace, UploadsPath: threadfiles.Uploads, OutputsPath: threadfiles.Outputs}
	m.Instructions = "## Files\nThis conversation has three folders: " + folders.UploadsPath + " for what the user uploads, " +
		folders.WorkspacePath + " for work in progress, and " + folders.OutputsPath + " for finished files. " +
		"When a tool has put a file for the user in the last of these, show it with present_files."
	m.Tools = []agent.Tool{statetools.PresentFiles(dataDir)}
	m.BeforeRun = func(_ context.Context, run *agent.Run) error {
		if err := filesOf(dataDir, run).Create(); err != nil || run.State().ThreadData == folders {
			return err
		}
		return run.Update(agent.Update{ThreadData: folders})
	}
	return m
}

func filesOf(dataDir string, run *agent.Run) threadfiles.Thread {
	return threadfiles.Store{Dir: dataDir}.Of(run.Thread().UserID, run.Thread().ThreadID)
}
