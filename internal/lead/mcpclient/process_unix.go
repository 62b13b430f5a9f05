//go:build unix

package mcpclient

import "syscall"

// isolate gives the server a process group, so that Ctrl-C in a chat does not reach it.
func (p *process) isolate() { p.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }

// endChildren ends what is left of the group: under a package runner, that is the server itself.
func (p *process) endChildren() {
	if p.cmd.Process != nil {
		_ = syscall.Kill(-p.cmd.Process.Pid, syscall.SIGKILL) // there is usually nothing left
	}
}
