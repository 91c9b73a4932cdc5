package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"exitcheck/contract"
	"exitcheck/internal/judge/gate"
	"exitcheck/internal/judge/git"
	"exitcheck/internal/judge/trace"
	"exitcheck/internal/local/hook"
)

type hookCommand struct {
	Agent       string `arg:"" enum:"claude,codex,gemini,copilot,cursor,acs" help:"One of: ${enum}."`
	Check       bool   `help:"Say whether the agent has really run the hook in this working tree, and what to do if not."`
	NoAsk       bool   `env:"EXITCHECK_NO_ASK" help:"Deny what a person would be asked about."`
	Task        string `env:"EXITCHECK_TASK" placeholder:"ID" help:"The task (default: the one named by a commit's \"Task:\" line, or in the branch's name)."`
	OrgContract string `env:"EXITCHECK_ORG_CONTRACT" placeholder:"FILE" help:"The organisation's layer."`
}

func (hookCommand) Help() string {
	return `The agent runs this itself, with one event as JSON on standard input. To set that up, run "exitcheck init --hooks AGENT".

"exitcheck hook acs" is a guardian under the OWASP Agent Control Standard, on standard input and output. It needs the secret that the agent signs with: in the file that ACS_HMAC_SECRET_FILE names, or in ACS_HMAC_SECRET.

With --check, the exit status is 0 if the hook has run, and 1 if it has not.`
}

func (c hookCommand) Run(ctx context.Context, out io.Writer) error {
	organisation, err := organisationFile(c.OrgContract)
	if err != nil {
		// As a broken contract this leaves the agent a way to read and to stop, which exit status 2 would not.
		organisation = &gate.File{Path: c.OrgContract, Faults: contract.Faults{{Path: c.OrgContract, Line: 1, Message: err.Error()}}}
	}
	options := hook.Options{Agent: c.Agent, Task: c.Task, Organisation: organisation, NoAsk: c.NoAsk, Warnings: os.Stderr}
	switch {
	case c.Check:
		return checkHook(ctx, options, out)
	case c.Agent != hook.Standard:
		return hook.Run(ctx, options, os.Stdin, out)
	}
	secret, err := sharedSecret()
	if err != nil {
		return err
	}
	return hook.Guard(ctx, options, secret, os.Stdin, out)
}

// sharedSecret reads the variables that the standard's reference adapters read.
func sharedSecret() ([]byte, error) {
	if name := os.Getenv("ACS_HMAC_SECRET_FILE"); name != "" {
		data, err := readFile(name, maxKeyFile)
		if err != nil {
			return nil, fmt.Errorf("ACS_HMAC_SECRET_FILE: %w", err)
		}
		return bytes.TrimRight(data, " \t\r\n"), nil
	}
	if secret := os.Getenv("ACS_HMAC_SECRET"); secret != "" {
		return []byte(secret), nil
	}
	return nil, errors.New("the standard has every message signed; set ACS_HMAC_SECRET_FILE to a file with the secret that the agent signs with")
}

func checkHook(ctx context.Context, options hook.Options, out io.Writer) error {
	said, ran, err := hook.Check(ctx, options)
	if err != nil {
		return err
	}
	if _, err = io.WriteString(out, said); err == nil && !ran {
		return exitStatus(1)
	}
	return err
}

type traceCommand struct {
	Show traceShowCommand `cmd:"" help:"Print what the hook recorded of this branch's work."`
	Push tracePushCommand `cmd:"" help:"Attach that to the head commit, and push it for the App to read."`
}

type traceSource struct {
	Repo string `default:"." placeholder:"DIR" help:"A folder of the repository (default: this one)."`
}

// withTrace lends use the trace for the commit that is checked out.
func (s traceSource) withTrace(ctx context.Context, use func(repo *git.Local, head git.Ref, trace []byte) error) error {
	repo, err := git.Open(ctx, s.Repo)
	if err != nil {
		return err
	}
	defer repo.Close()
	head, err := repo.Resolve(ctx, "HEAD")
	if err != nil {
		return err
	}
	data, err := hook.Collect(ctx, repo, head)
	if err != nil {
		return err
	}
	return use(repo, head, data)
}

type traceShowCommand struct {
	traceSource
	Format string `enum:"text,json" default:"text" help:"One of: ${enum}."`
}

func (c traceShowCommand) Run(ctx context.Context, out io.Writer) error {
	return c.withTrace(ctx, func(_ *git.Local, _ git.Ref, data []byte) error {
		read, err := trace.Read(data)
		if err != nil {
			return err
		} else if c.Format == "json" {
			return printJSON(out, read)
		}
		_, err = io.WriteString(out, trace.Describe(read))
		return err
	})
}

type tracePushCommand struct {
	traceSource
	Remote string `placeholder:"NAME" help:"Where to push (default: where the branch is pushed, else origin)."`
}

func (tracePushCommand) Help() string {
	return `Run it after the last commit and before "git push". Anyone who can read the repository can read the trace, prompts included: "exitcheck trace show" prints it first.`
}

func (c tracePushCommand) Run(ctx context.Context, out io.Writer) error {
	return c.withTrace(ctx, func(repo *git.Local, head git.Ref, trace []byte) error {
		ref, err := repo.PushTrace(ctx, c.Remote, head, trace)
		if err == nil {
			_, err = fmt.Fprintln(out, "Pushed", ref)
		}
		return err
	})
}
