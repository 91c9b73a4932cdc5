//go:build !unix

package prove

import "os/exec"

// runWithChildren runs a command. On Windows an interrupt reaches all the processes of a console.
func runWithChildren(cmd *exec.Cmd) error { return cmd.Run() }
