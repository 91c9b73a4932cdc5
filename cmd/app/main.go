// Exitcheck accepts a pull request only when independent evidence meets exit
// conditions that were fixed before the work began. Run "exitcheck --help".
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"exitcheck/checks"
	"exitcheck/internal/report"
)

// version is set by the linker for a release.
var version string

// cannot is the exit status of a command that cannot do its job.
const cannot = 2

// An exitStatus ends a command that has already said all there is to say.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

type commands struct {
	Check   checkCommand   `cmd:"" help:"Judge a change in a local repository by its contract."`
	Verify  verifyCommand  `cmd:"" help:"Check a run artifact's signature, and decide again from its facts."`
	Inspect inspectCommand `cmd:"" help:"Show how a report, a manifest or an API description is read."`
	Compare compareCommand `cmd:"" help:"Group run artifacts by equivalence, and show where the groups differ."`
	agentCommands
	adoptCommands
	serverCommands
	Version versionCommand `cmd:"" help:"Print the version."`
}

func main() { os.Exit(run(os.Args[1:])) }

func run(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	parser := kong.Must(&commands{},
		kong.Name("exitcheck"),
		kong.Description("Exitcheck accepts a change only when independent evidence meets exit conditions that were fixed before the work began."),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, WrapUpperBound: 100}),
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.BindTo(os.Stdout, (*io.Writer)(nil)),
	)
	if len(args) == 0 || args[0] == "help" {
		args = append(args[min(len(args), 1):], "--help")
	}
	command, err := parser.Parse(args)
	if err != nil {
		err = fmt.Errorf("%w\nsee: exitcheck --help", err)
	} else {
		err = command.Run()
	}

	var status exitStatus
	if err != nil && !errors.As(err, &status) {
		status = cannot
		for line := range strings.Lines(err.Error()) {
			fmt.Fprintln(os.Stderr, "exitcheck:", report.Visible(strings.TrimSuffix(line, "\n")))
		}
	}
	return int(status)
}

type versionCommand struct{}

func (versionCommand) Run(out io.Writer) error {
	_, err := fmt.Fprintf(out, "exitcheck %s (rules %d)\n", release(), checks.Rules)
	return err
}

func release() string {
	if info, ok := debug.ReadBuildInfo(); version == "" && ok && info.Main.Version != "" {
		return strings.Trim(info.Main.Version, "()")
	}
	return version
}
