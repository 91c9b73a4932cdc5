// Stopwatch runs a command and writes its wall time, CPU time and peak memory to a file.
//
//	stopwatch FILE COMMAND...
//
// It is a process of its own because Linux starts a child's peak memory at its parent's.
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"
	"time"
)

func main() {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt)
	cmd := exec.Command(os.Args[2], os.Args[3:]...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr

	start := time.Now()
	if err := cmd.Start(); err != nil {
		log.Fatal(err)
	}
	go func() { _ = cmd.Process.Signal(<-signals) }()
	_ = cmd.Wait() // the status is passed on below
	wall, state := time.Since(start), cmd.ProcessState

	peak := state.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS != "darwin" {
		peak *= 1024
	}
	if err := os.WriteFile(os.Args[1], fmt.Appendln(nil, int64(wall), int64(state.UserTime()+state.SystemTime()), peak), 0o600); err != nil {
		log.Fatal(err)
	}
	os.Exit(state.ExitCode())
}
