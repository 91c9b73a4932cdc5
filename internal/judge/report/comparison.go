package report

import (
	"fmt"
	"slices"
	"strings"

	"exitcheck/artifacts"
	"exitcheck/checks"
	"exitcheck/text"
)

// A Comparison groups runs by their projection.
type Comparison struct {
	Groups []Group `json:"groups"`

	contracts []string
}

// A Group holds runs that are equivalent.
type Group struct {
	ProjectionDigest string   `json:"projection_digest"`
	Runs             []Member `json:"runs"`
	Differences      []string `json:"differences"`          // its facts that some other group lacks
	Incomplete       bool     `json:"incomplete,omitempty"` // its one run lacks evidence

	facts []string
}

// A Member is one run of a group.
type Member struct {
	File    string         `json:"file"`
	Head    string         `json:"head"`
	Outcome checks.Outcome `json:"verdict"`
}

// Add puts a run in its group. The run must replay.
func (c *Comparison) Add(file string, run *artifacts.Run) error {
	if err := run.Replay(); err != nil {
		return err
	}
	conditions, err := run.Compile()
	if err != nil {
		return err
	}
	incomplete := conditions.Decide(run.Projection, run.Situation).Incomplete // which older records do not say
	at := slices.IndexFunc(c.Groups, func(g Group) bool { return g.ProjectionDigest == run.ProjectionDigest && !g.Incomplete })
	if at < 0 || incomplete {
		at = len(c.Groups)
		c.Groups = append(c.Groups, Group{
			ProjectionDigest: run.ProjectionDigest, Incomplete: incomplete, facts: conditions.Digested(run.Projection, run.Situation),
		})
	}
	c.Groups[at].Runs = append(c.Groups[at].Runs, Member{file, run.Input.Head, run.Outcome})
	c.contracts = slices.Compact(append(c.contracts, run.Input.ContractDigest))

	for i, group := range c.Groups {
		c.Groups[i].Differences = slices.DeleteFunc(append([]string{}, group.facts...), func(fact string) bool {
			return !slices.ContainsFunc(c.Groups, func(other Group) bool { _, has := slices.BinarySearch(other.facts, fact); return !has })
		})
	}
	return nil
}

// MixesContracts reports whether the runs were judged by different contracts.
func (c Comparison) MixesContracts() bool { return len(c.contracts) > 1 }

// Terminal returns the comparison as plain text.
func (c Comparison) Terminal() string {
	var b strings.Builder
	if len(c.Groups) == 1 {
		fmt.Fprintf(&b, "All %d runs are equivalent.\n", len(c.Groups[0].Runs))
	} else {
		fmt.Fprintf(&b, "The runs fall into %d groups.\n", len(c.Groups))
	}
	if c.MixesContracts() {
		b.WriteString("They were judged by different contracts, and a projection holds only what its contract looks at.\n")
	}
	for i, group := range c.Groups {
		fmt.Fprintf(&b, "\nGroup %d: projection %s\n", i+1, group.ProjectionDigest)
		if group.Incomplete {
			b.WriteString("  This run lacks evidence, so it is equivalent to no other.\n")
		}
		for _, run := range group.Runs {
			fmt.Fprintf(&b, "  %-8s  %s  %s\n", run.Outcome, Visible(text.Short(run.Head)), Visible(run.File))
		}
		for _, fact := range first(group.Differences, maxInTerminal) {
			fmt.Fprintf(&b, "  + %s\n", Text(fact).Plain())
		}
		if more := len(group.Differences) - maxInTerminal; more > 0 {
			fmt.Fprintf(&b, "  … and %d more, of %d in all\n", more, len(group.Differences))
		}
	}
	if slices.ContainsFunc(c.Groups, func(g Group) bool { return len(g.Differences) > 0 }) {
		b.WriteString("\nA line with + is a fact of that group which another lacks.\n")
	}
	return b.String()
}
