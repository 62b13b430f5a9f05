//go:build unix

package bash

import (
	"os/exec"
	"syscall"
)

// inOwnGroup gives a way to kill cmd, once started, with every descendant that has not left its group.
func inOwnGroup(cmd *exec.Cmd) (killAll func() error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
