package interp

import (
	"context"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// trapCallback runs a trap, which changes the shell's status only if it exits.
func (r *Runner) trapCallback(ctx context.Context, callback, name string) {
	if callback == "" || r.handlingTrap {
		return
	} else if name == "exit" {
		r.callbackExit = ""
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(callback), name+" trap")
	if err != nil {
		r.errf("bash: syntax error in the %v\n", err)
		return
	}
	exit, lastExit, statuses := r.exit, r.lastExit, r.statuses
	r.handlingTrap, r.trapDepth, r.lastExit, r.exit = true, len(r.frames), exit, exitStatus{}
	r.scriptStmts(ctx, file.Stmts)
	r.handlingTrap = false
	if !r.exit.exiting && !r.exit.returning {
		r.exit, r.lastExit, r.statuses = exit, lastExit, statuses
	}
}

func (r *Runner) inheritErrTrap(parent *Runner) {
	if r.opts[optErrTrace] {
		r.callbackErr = parent.callbackErr
	}
}
