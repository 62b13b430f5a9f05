package app

import (
	"context"
	"log/slog"

	"github.com/deerflow-wasm/deerflow/agent/tools"
	"github.com/deerflow-wasm/deerflow/internal/config"
	"github.com/deerflow-wasm/deerflow/internal/files/pythonpack"
)

// PreparePython compiles an installed Python, and takes the snapshots that a shell with this configuration
// starts from. It opens no data folder, so it can run beside a server.
func PreparePython(ctx context.Context, c *config.Config, logger *slog.Logger, report func(message string)) error {
	return tools.PreparePython(ctx, tools.Options{Logger: logger}, bashOptions(c.Sandbox), report)
}

// hasPythonShell reports whether the configuration gives the agent the shell that runs the Python pack.
func (a *App) hasPythonShell() bool {
	_, on := a.Config.Tools["bash"]
	return on && a.Config.Sandbox.Provider == "wasm" && !hasTool(a.options.Tools, "bash")
}

// python is for looking at the pack. The shell has an installer of its own.
func (a *App) python() *pythonpack.Installer {
	options := a.Config.Sandbox.Python
	options.Logger = a.Logger
	return pythonpack.New(options)
}

// supplyPython gives a context in which plugins get the Python that the configuration describes.
func (a *App) supplyPython(ctx context.Context) context.Context {
	supply := pythonpack.SupplyOf(ctx)
	supply.Options = func() pythonpack.Options { return a.Config.Sandbox.Python }
	if a.options.NoWaitForPython {
		supply.Progress = nil
		supply.Later = func() { _, _ = a.Reload(context.Background(), nil) } // which logs how it went
	}
	return pythonpack.WithSupply(ctx, supply)
}

func (a *App) checkPython(report func(Finding)) {
	if !a.hasPythonShell() {
		return
	}
	switch status, err := a.python().Status(); {
	case err != nil:
		report(Finding{Failed, "Python", err.Error()})
	case status.Usable:
		report(Finding{Passed, "Python", "it is " + status.Text})
	default:
		report(Finding{Warning, "Python", "it is " + status.Text})
	}
}
