package main

import (
	"bytes"
	"fmt"
	"io"

	"exitcheck/artifacts"
	"exitcheck/internal/judge/report"
	"exitcheck/internal/server/ledger"
)

type compareCommand struct {
	Files  []string `arg:"" name:"file" help:"Two or more run artifacts."`
	Format string   `enum:"text,json" default:"text" help:"One of: ${enum}."`
}

func (compareCommand) Help() string {
	return `Two runs are equivalent when they have one projection: the same scope patterns touched, dependency and API changes, test outcomes and findings, however their code differs. A run that lacks evidence is equivalent to no other.

Exit status: 0 however many groups there are; 2 if an artifact does not verify.`
}

func (c compareCommand) Run(out io.Writer) error {
	if len(c.Files) < 2 {
		return fmt.Errorf("compare needs at least two run artifacts")
	}
	var comparison report.Comparison
	for _, name := range c.Files {
		data, err := readFile(name, maxArtifact)
		if err != nil {
			return err
		}
		run, err := artifacts.Open(data)
		if err == nil {
			err = comparison.Add(name, run)
		}
		if err != nil && isOfAChain(data) {
			return fmt.Errorf("%s is a checkpoint or a bundle, not a run artifact; a bundle has those in runs/", name)
		} else if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	if c.Format == "json" {
		return printJSON(out, comparison)
	}
	_, err := io.WriteString(out, comparison.Terminal())
	return err
}

func isOfAChain(data []byte) bool {
	_, err := artifacts.OpenCheckpoint(data)
	return err == nil || ledger.IsBundle(bytes.NewReader(data))
}
