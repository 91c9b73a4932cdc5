package main

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"exitcheck/artifacts"
	"exitcheck/checks"
	"exitcheck/contract"
	"exitcheck/internal/judge/evidence"
	"exitcheck/internal/judge/gate"
	"exitcheck/internal/judge/git"
	"exitcheck/internal/judge/pull"
	"exitcheck/internal/judge/report"
	"exitcheck/text"
)

type checkCommand struct {
	Repo           string   `default:"." placeholder:"DIR" help:"A folder of the repository (default: this one)."`
	Base           string   `placeholder:"REF" help:"What the change would be merged into (default: the default branch)."`
	Head           string   `placeholder:"REF" help:"The change (default: the working tree, untracked files included)."`
	Task           string   `placeholder:"ID" help:"The task (default: the one named by a commit's \"Task:\" line, or in the branch's name)."`
	TaskText       string   `placeholder:"FILE" help:"The text of the issue that is the task, taken on trust."`
	Label          []string `placeholder:"NAME" sep:"none" help:"A label of the task's issue, taken on trust. May be repeated."`
	ContractFrom   string   `placeholder:"REF" help:"Where .github/exitcheck.yml and the tasks are read (default: the default branch)."`
	OrgContract    string   `placeholder:"FILE" help:"The organisation's layer."`
	Evidence       []string `placeholder:"NAME=PATH" sep:"none" help:"The head's reports for the evidence NAME: a file, a folder or a zip. May be repeated."`
	Baseline       []string `placeholder:"NAME=PATH" sep:"none" help:"The same for the base."`
	Format         string   `enum:"text,json,markdown,github" default:"text" help:"One of: ${enum}."`
	Artifact       string   `placeholder:"FILE" help:"Write the signed run artifact here."`
	SigningKeyFile string   `placeholder:"FILE" help:"An Ed25519 private key in PEM (default: a key made for this run)."`
}

func (checkCommand) Help() string {
	return `It judges what merging the head into the base would do. It sees no approvals and no check runs, so the App can decide otherwise. The contract is read from a commit, never from the working tree.

Exit status: 0 accept, 1 reject, 3 escalate (a person must decide), 4 wait (evidence was not given), 2 cannot judge.

Examples:

	exitcheck check
	exitcheck check --task REQ-142 --evidence unit=head.json --baseline unit=base.json
	exitcheck check --task-text issue.md --label refactor
	exitcheck check --contract-from HEAD    # try a contract that is not merged yet`
}

var exitStatuses = map[checks.Outcome]exitStatus{checks.Accept: 0, checks.Reject: 1, checks.Escalate: 3, checks.Wait: 4}

func (c checkCommand) Run(ctx context.Context, out io.Writer) error {
	text.LoadRules()
	key, err := c.signingKey()
	if err != nil {
		return err
	}
	repo, err := git.Open(ctx, c.Repo)
	if err != nil {
		return err
	}
	defer repo.Close()
	run, err := c.judge(ctx, repo)
	if err != nil {
		return err
	}

	var link report.Link
	if c.Artifact != "" {
		signed, err := run.Sign(key)
		if err != nil {
			return err
		}
		if err := os.WriteFile(c.Artifact, signed, 0o644); err != nil {
			return fmt.Errorf("--artifact: %w", err)
		}
		link.Digest = artifacts.Digest(signed)
	}
	switch summary := report.Summarise(run); c.Format {
	case "json":
		err = printJSON(out, run.Verdict)
	case "markdown":
		_, err = fmt.Fprintf(out, "### %s\n\n%s", summary.Title, summary.Markdown(link))
	case "github":
		_, err = io.WriteString(out, summary.Actions(link))
	default:
		_, err = io.WriteString(out, summary.Terminal(link))
	}
	return cmp.Or(err, error(exitStatuses[run.Outcome]))
}

func (c checkCommand) judge(ctx context.Context, repo *git.Local) (*artifacts.Run, error) {
	var given evidence.Local
	var err, errBaseline error
	given.Head, err = namedPaths("--evidence", c.Evidence)
	given.Baseline, errBaseline = namedPaths("--baseline", c.Baseline)
	if err = errors.Join(err, errBaseline); err != nil {
		return nil, err
	}
	// Most of a small check's time is spent waiting for git, so each question is asked as early as it can be.
	history := pull.History{Now: time.Now(), Claims: pull.Claims{Given: c.Task}}
	var asking sync.WaitGroup
	defer asking.Wait()
	asking.Go(func() { history.Claims.Repository = repo.Origin(ctx) })
	base, from, head, err := c.refs(ctx, repo)
	if err != nil {
		return nil, err
	}
	organisation, err := organisationFile(c.OrgContract)
	if err != nil {
		return nil, err
	}
	history.Claims.Branch = head.Branch
	var errCommits error
	asking.Go(func() {
		history.Claims.Commits, errCommits = repo.Commits(ctx, base.Commit, head.Commit)
	})
	found, err := gate.Load(ctx, &repo.Repo, from.Commit, organisation)
	merge, errMerge := repo.Merge(ctx, base.Commit, head.Commit)
	if asking.Wait(); err != nil || errCommits != nil || errMerge != nil {
		return nil, cmp.Or(err, errCommits, errMerge)
	}
	history.Task = pull.ChooseTask(history.Claims, found.Tasks(), nil)
	if found, err = c.addIssue(found, &history); err != nil {
		return nil, err
	}

	projected, err := gate.Project(ctx, gate.Case{
		Git: &repo.Repo, Merge: merge, Contract: found, Release: release(), Evidence: given,
		Input: artifacts.Input{
			Repository: history.Claims.Repository, Branch: base.Branch, Base: base.Commit, Head: head.Commit, Task: history.Task.Chosen(),
		},
	})
	if err != nil {
		return nil, err
	}
	warnOfUnused(given, projected.Conditions)
	run := projected.Conclude(history.Situation())
	for _, commit := range history.Claims.Commits {
		run.Observed.Commits = append(run.Observed.Commits, commit.ID)
	}
	return run, nil
}

// addIssue takes the issue that the flags describe as one that a maintainer wrote and assigned.
func (c checkCommand) addIssue(found *gate.Contract, h *pull.History) (*gate.Contract, error) {
	number, given := contract.IssueNumber(c.Task)
	if c.TaskText == "" && len(c.Label) == 0 {
		if given {
			return nil, fmt.Errorf("--task %s is an issue, which only the App can read; give its text with --task-text FILE", c.Task)
		}
		return found, nil
	}
	if given {
		h.Task.Unknown = nil
	} else if len(h.Task.Unseen) > 0 {
		number, _ = contract.IssueNumber(h.Task.Unseen[0])
	}
	const trusted = "the command line"
	issue := pull.IssueTask{Issue: checks.Issue{Number: number, VouchedBy: trusted, AssignedBy: trusted}}
	for _, name := range c.Label {
		issue.Labels = append(issue.Labels, checks.Label{Name: name, By: trusted})
	}
	if c.TaskText != "" {
		data, err := readFile(c.TaskText, contract.MaxSize)
		if err != nil {
			return nil, fmt.Errorf("--task-text: %w", err)
		}
		if issue.Text, issue.Blocks = string(text.Decode(data)), contract.Blocks(string(data)); len(issue.Blocks) > 0 {
			issue.BlockBy = trusted
		}
		if _, err := found.IssueLayer(number, issue.Blocks); err != nil {
			return nil, fmt.Errorf("the block in %s is broken; its lines count from the fence:\n%w", c.TaskText, err)
		}
		h.Task.Unseen = nil
	}
	if h.UseIssue(pull.NamedIssue{Number: number, AsTask: given}, issue); c.TaskText != "" {
		h.SettleTask()
	}
	return found.WithIssues(h.Issues), nil
}

// refs resolves the base, the contract's commit and the head.
func (c checkCommand) refs(ctx context.Context, repo *git.Local) (base, from, head git.Ref, err error) {
	resolve := repo.Resolver(ctx, c.Base, c.ContractFrom, cmp.Or(c.Head, "HEAD"))
	var asking sync.WaitGroup
	var errHead error
	asking.Go(func() {
		if head, errHead = resolveFlag(resolve, "--head", cmp.Or(c.Head, "HEAD")); errHead == nil && c.Head == "" {
			head.Commit, errHead = repo.Snapshot(ctx)
		}
	})
	base, err = resolveFlag(resolve, "--base", c.Base)
	if from = base; err == nil && c.ContractFrom != c.Base {
		from, err = resolveFlag(resolve, "--contract-from", c.ContractFrom)
	}
	asking.Wait()
	return base, from, head, cmp.Or(err, errHead)
}

// resolveFlag finds what a flag names, or the default branch if it is empty.
func resolveFlag(resolve func(rev string) (git.Ref, error), flag, rev string) (git.Ref, error) {
	ref, err := resolve(rev)
	switch {
	case err == nil:
		return ref, nil
	case rev == "":
		return ref, fmt.Errorf("%w, or name it with %s", err, flag)
	}
	return ref, fmt.Errorf("%s: %w", flag, err)
}

func namedPaths(flag string, values []string) (map[string][]string, error) {
	paths := map[string][]string{}
	for _, value := range values {
		name, path, _ := strings.Cut(value, "=")
		if name == "" || path == "" {
			return nil, fmt.Errorf("%s takes NAME=PATH, with a name from the contract's \"evidence\", not %q", flag, value)
		}
		if _, err := os.Stat(path); err != nil {
			return nil, fmt.Errorf("%s %s: %w", flag, name, err)
		}
		paths[name] = append(paths[name], path)
	}
	return paths, nil
}

// warnOfUnused points out a mistyped name. It is no error: one command line can serve pull requests with and without a task.
func warnOfUnused(given evidence.Local, conditions *checks.Conditions) {
	var used []string
	for _, need := range conditions.Needs() {
		used = append(used, need.Name)
	}
	names := slices.Concat(slices.Collect(maps.Keys(given.Head)), slices.Collect(maps.Keys(given.Baseline)))
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if !slices.Contains(used, name) {
			fmt.Fprintf(os.Stderr, "exitcheck: no condition reads the evidence %q; %s\n", name, contract.Suggest(name, used))
		}
	}
}

func organisationFile(name string) (*gate.File, error) {
	if name == "" {
		return nil, nil
	}
	data, err := readFile(name, contract.MaxSize)
	if err != nil {
		return nil, fmt.Errorf("--org-contract: %w", err)
	}
	return &gate.File{Path: name, Data: data}, nil
}

func (c checkCommand) signingKey() (ed25519.PrivateKey, error) {
	if c.SigningKeyFile == "" && c.Artifact == "" {
		return nil, nil
	} else if c.SigningKeyFile == "" {
		_, key, err := ed25519.GenerateKey(nil)
		return key, err
	}
	data, err := readFile(c.SigningKeyFile, maxKeyFile)
	if err != nil {
		return nil, fmt.Errorf("--signing-key-file: %w", err)
	}
	key, err := artifacts.ParsePrivateKey(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.SigningKeyFile, err)
	}
	return key, nil
}

func printJSON[T any](out io.Writer, value T) error {
	encoded, err := text.MaskedJSON(value, func(s string) string { return text.Mask(s) }, jsontext.WithIndent("  "), jsontext.EscapeForHTML(false))
	if err != nil {
		return err
	}
	// A runner of Actions obeys "##[" anywhere in a job's log.
	_, err = fmt.Fprintln(out, strings.ReplaceAll(string(encoded), "##[", `##\u005b`))
	return err
}
