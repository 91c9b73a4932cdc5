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
	"reflect"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"exitcheck/checks"
	"exitcheck/internal/judge/report"
)

// version is set by the linker for a release.
var version string

// cannot is the exit status of a command that cannot do its job.
const cannot = 2

// An exitStatus ends a command that has already said all there is to say.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

type commands struct {
	Prove    proveCommand    `cmd:"" group:"In a repository:" help:"Run the tests with and without a change, and say whether they prove it."`
	Init     initCommand     `cmd:"" group:"In a repository:" help:"Write a contract that fits this repository, start a task, or add an agent's hook."`
	Check    checkCommand    `cmd:"" group:"In a repository:" help:"Judge a change by its contract."`
	Backtest backtestCommand `cmd:"" group:"In a repository:" help:"Show what a contract would have done to a branch's past changes."`
	Hook     hookCommand     `cmd:"" group:"In a repository:" help:"Hold a coding agent to the contract while it works."`
	Trace    traceCommand    `cmd:"" group:"In a repository:" help:"Show or push the trace of an agent's work."`

	Verify  verifyCommand  `cmd:"" group:"On files:" help:"Check a run artifact's signature, and decide again from its facts."`
	Compare compareCommand `cmd:"" group:"On files:" help:"Group run artifacts by equivalence, and show where the groups differ."`
	Inspect inspectCommand `cmd:"" group:"On files:" help:"Show how a report, a manifest or an API description is read."`

	Serve       serveCommand       `cmd:"" group:"On the server:" help:"Run the GitHub App."`
	Doctor      doctorCommand      `cmd:"" group:"On the server:" help:"Show where what GitHub enforces differs from what is declared."`
	Audit       auditCommand       `cmd:"" group:"On the server:" help:"Account for every commit of the guarded branches, and check the chain of checkpoints."`
	Acknowledge acknowledgeCommand `cmd:"" group:"On the server:" help:"Record that a side door was looked into, so that the audit can be clean again."`
	Backup      backupCommand      `cmd:"" group:"On the server:" help:"Copy the SQLite database to a file, while it serves."`
	Rejudge     rejudgeCommand     `cmd:"" group:"On the server:" help:"Judge every open pull request again, as after restoring a backup."`

	Version versionCommand `cmd:"" help:"Print the version."`
}

func main() { os.Exit(run(os.Args[1:])) }

func run(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	// A closed output must not kill the process before it cleans up. That signal is no order to stop, since a write to any child that has ended causes it too.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	if len(args) == 0 || args[0] == "help" {
		args = append(args[min(len(args), 1):], "--help")
	}
	parser := kong.Must(grammarFor(args[0]),
		kong.Name("exitcheck"),
		kong.Description("Exitcheck accepts a change only when independent evidence meets exit conditions that were fixed before the work began."),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, WrapUpperBound: 100}),
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.BindTo(os.Stdout, (*io.Writer)(nil)),
	)
	command, err := parser.Parse(args)
	if err != nil {
		err = fmt.Errorf("%w\nsee: exitcheck --help", err)
	} else {
		err = command.Run()
	}

	var status exitStatus
	if failed, ok := errors.AsType[*os.PathError](err); ok && failed.Path == os.Stdout.Name() && errors.Is(err, syscall.EPIPE) { // as after "| head", which needs no message
		return cannot
	} else if err != nil && !errors.As(err, &status) {
		status = cannot
		for line := range strings.Lines(err.Error()) {
			fmt.Fprintln(os.Stderr, "exitcheck:", report.Visible(strings.TrimSuffix(line, "\n")))
		}
	}
	return int(status)
}

// grammarFor returns only the command of that name, if there is one. To model all of them takes an eighth of the time to start.
func grammarFor(name string) any {
	for field := range reflect.TypeFor[commands]().Fields() {
		if strings.ToLower(field.Name) == name {
			return reflect.New(reflect.StructOf([]reflect.StructField{field})).Interface()
		}
	}
	return &commands{}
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
