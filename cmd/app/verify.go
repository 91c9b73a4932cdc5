package main

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"io"
	"os"

	"exitcheck/artifacts"
	"exitcheck/internal/judge/gate"
	"exitcheck/internal/judge/git"
	"exitcheck/internal/judge/report"
)

type verifyCommand struct {
	File string `arg:"" help:"A run artifact, a checkpoint, or a bundle from audit --export."`
	Key  string `placeholder:"FILE" help:"The public keys to trust, in PEM, as the server gives them at /keys."`
	Repo string `placeholder:"DIR" help:"A clone of the repository, to project again what git alone determines."`
}

func (verifyCommand) Help() string {
	return `It needs no server and no network. Exit status: 0 if the signature holds and deciding again gives the recorded results, whatever the verdict; 1 if not; 2 if it cannot look.

Example:

	curl -o keys.pem https://exitcheck.example.com/keys
	exitcheck verify run.json --key keys.pem --repo .`
}

func (c verifyCommand) Run(ctx context.Context, out io.Writer) error {
	keys, err := trustedKeys(c.Key)
	if err != nil {
		return err
	}
	if isBundle, err := c.verifyBundle(ctx, out, keys); isBundle || err != nil {
		return err
	}
	data, err := readFile(c.File, maxArtifact)
	if err != nil {
		return err
	}
	if isCheckpoint, err := c.verifyCheckpoint(ctx, out, data, keys); isCheckpoint {
		return err
	}
	run, differs := artifacts.Open(data, keys...)
	if differs == nil {
		differs = run.Replay()
	}
	if differs == nil && c.Repo != "" {
		if differs, err = recheck(ctx, c.Repo, run); err != nil {
			return err
		}
	}
	var earlier artifacts.EarlierRules
	if differs != nil && !errors.As(differs, &earlier) {
		return notVerified(differs)
	}

	fmt.Fprintf(out, "Verified: the verdict on %s is %s.\n", report.Visible(run.Input.Head), run.Outcome)
	if len(keys) > 0 {
		fmt.Fprintf(out, "  The signature holds, by a key in %s.\n", c.Key)
	} else {
		fmt.Fprintln(out, "  The signature holds, by the key in the artifact, so the signer is unproven: pass --key.")
	}
	fmt.Fprintln(out, "  Deciding again from its facts gives the recorded results.")
	if differs != nil {
		fmt.Fprintf(out, "  The repository gives the same merge, contract and changed files. The other facts rest on the signer's word: %s.\n", report.Visible(earlier.Error()))
	} else if c.Repo != "" {
		fmt.Fprintln(out, "  The repository gives the same merge, contract and facts.")
	}
	_, err = fmt.Fprintf(out, "  run artifact %s\n  projection   %s\n", artifacts.Digest(data), run.ProjectionDigest)
	return err
}

func notVerified(reason error) error {
	fmt.Fprintln(os.Stderr, "Not verified:", report.Visible(reason.Error()))
	return exitStatus(1)
}

func trustedKeys(name string) ([]ed25519.PublicKey, error) {
	if name == "" {
		return nil, nil
	}
	data, err := readFile(name, maxKeyFile)
	if err != nil {
		return nil, fmt.Errorf("--key: %w", err)
	}
	keys, err := artifacts.ParsePublicKeys(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return keys, nil
}

func recheck(ctx context.Context, dir string, run *artifacts.Run) (differs, err error) {
	repo, err := git.Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	defer repo.Close()
	for _, commit := range []string{run.Input.Base, run.Input.ContractCommit, run.Input.Head} {
		_, err := repo.Resolve(ctx, commit)
		if errors.Is(err, git.ErrNoCommit) {
			// A run on a working tree names a commit that was never kept. The same tree gives it again.
			if snapshot, _ := repo.Snapshot(ctx); snapshot == commit {
				continue
			}
			return fmt.Errorf("the repository has no commit %s: fetch it, or if the run judged a working tree, put that back as it was", commit), nil
		} else if err != nil {
			return nil, err
		}
	}
	return gate.Recheck(ctx, &repo.Repo, run)
}
