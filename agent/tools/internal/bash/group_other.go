//go:build !unix

package bash

import "os/exec"

// inOwnGroup has no process groups here, so what it gives kills only cmd itself.
func inOwnGroup(cmd *exec.Cmd) (killAll func() error) {
	return func() error { return cmd.Process.Kill() }
}
