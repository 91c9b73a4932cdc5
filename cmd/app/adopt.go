package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"exitcheck/contract"
	"exitcheck/internal/judge/address"
	"exitcheck/internal/judge/gate"
	"exitcheck/internal/judge/git"
	"exitcheck/internal/local/adopt"
)

type initCommand struct {
	Repo      string  `default:"." placeholder:"DIR" help:"A folder of the repository (default: this one)."`
	Task      *string `xor:"part" placeholder:"ID" help:"Only start the task .github/exitcheck/tasks/ID.yml."`
	Hooks     *string `xor:"part" placeholder:"AGENT" help:"Only add the hook to the settings of claude, codex, gemini, copilot or cursor."`
	IssueForm bool    `xor:"part" help:"Only write an issue form for tasks."`
	Write     bool    `xor:"part" help:"Apply the patch to the workflow too. A contract that is there already stays as it is."`
	Patch     bool    `xor:"part" help:"Only print the patch, for git apply."`
	Workflow  bool    `xor:"part" help:"Only print the whole workflow that uploads test reports."`
	Server    *string `placeholder:"URL" help:"Your Exitcheck server, from which CI and agents get this program. It adds a job that puts the findings in its log."`

	EnterpriseServer *bool `negatable:"" help:"Whether to write the workflow for GitHub Enterprise Server (default: by the host of the remote named origin)."`
}

func (initCommand) Help() string {
	return `It writes .github/exitcheck.yml in observe mode, from the working tree's dependencies, API description and tests, and prints a patch that has the test job of your CI upload the evidence. It never overwrites a contract.

Examples:

	exitcheck init
	exitcheck init --write --server https://exitcheck.example.com
	exitcheck init --task REQ-142
	exitcheck init --hooks claude`
}

func (c initCommand) Run(ctx context.Context, out io.Writer) error {
	repo, err := git.Open(ctx, c.Repo)
	if err != nil {
		return err
	}
	defer repo.Close()
	survey, err := adopt.NewSurvey(ctx, repo)
	if err != nil {
		return err
	}
	defer survey.Close()
	if survey.EnterpriseServer = c.EnterpriseServer; c.Server != nil {
		if survey.Server, err = address.Parse(*c.Server); err != nil {
			return fmt.Errorf("--server %w", err)
		} else if survey.Server.Unencrypted() {
			return errors.New("--server must start with https://, because CI runs the program that it downloads from there")
		}
	}

	var said string
	switch {
	case c.Task != nil:
		said, err = survey.Task(ctx, *c.Task)
	case c.Hooks != nil:
		said, err = survey.Hooks(*c.Hooks)
	case c.IssueForm:
		said, err = survey.IssueForm()
	case c.Workflow:
		said, err = survey.Workflow(ctx)
	case c.Patch:
		said, err = survey.Patch(ctx)
	default:
		said, err = survey.Init(ctx, c.Write)
	}
	if err == nil {
		_, err = io.WriteString(out, said)
	}
	return err
}

type backtestCommand struct {
	Repo        string `default:"." placeholder:"DIR" help:"A folder of the repository (default: this one)."`
	Branch      string `placeholder:"REF" help:"Whose past is judged (default: the default branch)."`
	Last        int    `default:"100" placeholder:"N" help:"How many first-parent commits to judge (default: ${default})."`
	Agents      bool   `help:"Of those commits, judge only the ones that bear an agent's mark."`
	Contract    string `placeholder:"FILE" help:"A draft of the repository's layer (default: the working tree's, else the branch's)."`
	OrgContract string `placeholder:"FILE" help:"The organisation's layer."`
	Format      string `enum:"text,json" default:"text" help:"One of: ${enum}."`
}

func (backtestCommand) Help() string {
	return `It judges each first-parent commit against its parent, whoever wrote it unless you pass --agents, as if the contract had been enforced. Conditions that need evidence or a pull request are reported as not tried.

Exit status: 0, whatever would have been stopped; 2 if the contract is broken or no change could be judged.

Examples:

	exitcheck backtest
	exitcheck backtest --agents
	exitcheck backtest --last 500 --contract draft.yml --format json`
}

func (c backtestCommand) Run(ctx context.Context, out io.Writer) error {
	if c.Last < 1 {
		return fmt.Errorf("--last takes a number of commits from 1 up, not %d", c.Last)
	}
	repo, err := git.Open(ctx, c.Repo)
	if err != nil {
		return err
	}
	defer repo.Close()
	backtest := adopt.Backtest{Git: repo, Last: c.Last, Agents: c.Agents}
	if backtest.Branch, err = resolveFlag(repo.Resolver(ctx, c.Branch), "--branch", c.Branch); err != nil {
		return err
	}
	if backtest.Contract, err = c.contract(ctx, repo, backtest.Branch); err != nil {
		return err
	}
	if term.IsTerminal(int(os.Stderr.Fd())) {
		backtest.Progress = progressBar
	}
	cost, err := backtest.Run(ctx)
	if err != nil {
		return err
	}

	if c.Format == "json" {
		err = printJSON(out, cost)
	} else {
		_, err = io.WriteString(out, cost.Text())
	}
	if err == nil && cost.NoneJudged() {
		err = errors.New("no change could be judged: " + cost.NotJudged[0].Reason)
	}
	return err
}

// contract prefers the working tree, unlike check: a draft is tried before it is committed.
func (c backtestCommand) contract(ctx context.Context, repo *git.Local, branch git.Ref) (*gate.Contract, error) {
	organisation, err := organisationFile(c.OrgContract)
	if err != nil {
		return nil, err
	}
	today := branch.Commit
	if repo.Checkout() != "" {
		if today, err = repo.Snapshot(ctx); err != nil {
			return nil, err
		}
	}
	if c.Contract != "" {
		data, err := readFile(c.Contract, contract.MaxSize)
		if err != nil {
			return nil, fmt.Errorf("--contract: %w", err)
		}
		return gate.LoadDraft(ctx, &repo.Repo, today, organisation, gate.File{Path: c.Contract, Data: data})
	}
	found, err := gate.Load(ctx, &repo.Repo, today, organisation)
	if err != nil || found.HasRepositoryLayer() {
		return found, err
	}
	return gate.Load(ctx, &repo.Repo, branch.Commit, organisation)
}

func progressBar(total int) (step func()) {
	bar := progressbar.NewOptions(total,
		progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription("Judging"), progressbar.OptionShowCount(),
		progressbar.OptionSetRenderBlankState(true), progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
	return func() { _ = bar.Add(1) } // a terminal that cannot be written to is no reason to stop
}
