package gate

import (
	"errors"
	"fmt"
	"slices"

	"exitcheck/checks"
	"exitcheck/contract"
	"exitcheck/internal/judge/pull"
	"exitcheck/text"
)

// IssueLayer returns the layer of an issue's task. The error, if any, is the [contract.Faults] of its blocks alone.
func (c *Contract) IssueLayer(number int, blocks []string) (contract.Layer, error) {
	layer, err := contract.ParseIssue(number, blocks)
	if err != nil || c.Broken() {
		return layer, err
	}
	_, err = checks.Compile(append(slices.Clone(c.layers), layer)...)
	faults, _ := errors.AsType[contract.Faults](err)
	if faults = slices.DeleteFunc(faults, func(f contract.Fault) bool { return f.Path != layer.Path }); len(faults) > 0 {
		return layer, faults
	}
	return layer, nil
}

// WithIssues returns the contract with those issues as further tasks. A broken block does not break the contract,
// since no later edit could count as its mend. It is left out, and a person decides.
func (c *Contract) WithIssues(issues []pull.IssueTask) *Contract {
	if len(issues) == 0 {
		return c
	}
	with := c.withIssueLayers()
	for _, issue := range issues {
		layer, err := with.IssueLayer(issue.Number, issue.Blocks)
		if faults, broken := errors.AsType[contract.Faults](err); broken {
			issue.Block = checks.Doubt{Why: fmt.Sprintf("its line %d is not valid: %s", faults[0].Line, text.Code(faults[0].Message)), Matters: true}
			layer, _ = contract.ParseIssue(issue.Number, nil) // which is always sound
		}
		with.issues, with.issueLayers = append(with.issues, issue.Issue), append(with.issueLayers, layer)
	}
	return with
}

// withIssueLayers returns a copy. Like a task's file, an issue is enforced where there is no other layer.
func (c *Contract) withIssueLayers(layers ...contract.Layer) *Contract {
	with := *c
	if with.issueLayers = layers; c.Absent() {
		with.layers = nil
		with.add(contract.Parse(contract.Repository, "", []byte(withTasksAlone)))
	}
	return &with
}
