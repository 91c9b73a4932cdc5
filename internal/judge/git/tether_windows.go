package git

import (
	"os/exec"
	"strconv"
	"syscall"
)

// tether makes cmd and its children die when it is cancelled. If this process
// is killed, they end when they next write to it.
func tether(cmd *exec.Cmd) (release func(), err error) {
	cmd.Cancel = func() error {
		return exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(cmd.Process.Pid)).Run()
	}
	return func() {}, nil
}

// ERROR_HANDLE_DISK_FULL and ERROR_DISK_FULL.
var diskFullErrors = []error{syscall.Errno(39), syscall.Errno(112)}
