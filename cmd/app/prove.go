package main

import (
	"cmp"
	"context"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"exitcheck/internal/judge/git"
	"exitcheck/internal/judge/report"
	"exitcheck/internal/local/prove"
)

type proveCommand struct {
	Repo    string   `default:"." placeholder:"DIR" help:"The folder of the repository in which to run the command (default: this one)."`
	Base    string   `placeholder:"REF" help:"What the change would be merged into (default: the default branch)."`
	Report  string   `placeholder:"PATH" help:"The file or folder in which the command writes its report, from where it runs (default: it prints the report)."`
	Format  string   `enum:"text,json" default:"text" help:"One of: ${enum}."`
	Command []string `arg:"" help:"The command that runs the tests, after --."`
}

func (proveCommand) Help() string {
	return `It runs the base's tests and yours, on the base's code and on yours, and accepts if a test passes with your change and fails without it. It needs no contract and no server.

The runs are made in the working tree, so commit first, and edit nothing meanwhile. The tree is put back afterwards, also after Ctrl-C.

Exit status: 0 accept, 1 reject, 3 escalate (a person must decide), 2 cannot judge.

Examples:

	exitcheck prove -- go test -json ./...
	exitcheck prove -- npx vitest run --reporter=junit
	exitcheck prove --report junit.xml -- pytest --junitxml=junit.xml`
}

func (c proveCommand) Run(ctx context.Context, out io.Writer) error {
	// The tree must come back also when the terminal is closed.
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGHUP)
	defer stop()
	repo, err := git.Open(ctx, c.Repo)
	if err != nil {
		return err
	}
	defer repo.Close()
	request := prove.Request{Repo: repo, Command: c.Command, Report: c.Report, Progress: os.Stderr}
	if request.Base, err = resolveFlag(repo.Resolver(ctx, c.Base), "--base", c.Base); err != nil {
		return err
	}
	if request.Dir, err = filepath.Abs(c.Repo); err == nil {
		request.Dir, err = filepath.EvalSymlinks(request.Dir) // as git names it
	}
	if err != nil {
		return err
	}
	if c.Report != "" && !filepath.IsAbs(c.Report) {
		request.Report = filepath.Join(request.Dir, c.Report)
	}
	run, err := prove.Prove(ctx, request)
	if err != nil {
		return err
	}
	if c.Format == "json" {
		err = printJSON(out, run.Verdict)
	} else {
		_, err = io.WriteString(out, report.Summarise(run).Terminal(report.Link{}))
	}
	return cmp.Or(err, error(exitStatuses[run.Outcome]))
}
