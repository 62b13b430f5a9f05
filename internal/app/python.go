package app

import "github.com/deerflow-wasm/deerflow/internal/files/pythonpack"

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
