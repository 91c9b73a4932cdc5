//go:build unix

package prove

import (
	"os/exec"
	"syscall"
)

// runWithChildren runs a command, and ends whatever it started. A test that lived on would write into the next run's tree.
func runWithChildren(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	err := cmd.Run()
	if cmd.Process != nil {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // most often none is left
	}
	return err
}
