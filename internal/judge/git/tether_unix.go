//go:build unix

package git

import (
	"os/exec"
	"syscall"
)

// tether makes cmd and its children die when it is cancelled or this process
// ends, even by kill -9. They join the process group of a shell that waits for
// a pipe from this process to close. Linux's parent-death signal would reach
// git alone, and leave its transport running.
func tether(cmd *exec.Cmd) (release func(), err error) {
	keeper := exec.Command("/bin/sh", "-c", "read line; kill -s KILL 0")
	keeper.Env = []string{}
	keeper.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	pipe, err := keeper.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := keeper.Start(); err != nil {
		return nil, err
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: keeper.Process.Pid}
	cmd.Cancel = pipe.Close
	return func() {
		pipe.Close()
		_ = keeper.Wait() // it always ends by its own signal
	}, nil
}

var diskFullErrors = []error{syscall.ENOSPC, syscall.EDQUOT}
