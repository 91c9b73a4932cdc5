package adopt

import "fmt"

const issueFormPath = ".github/ISSUE_TEMPLATE/agent-task.yml"

// issueForm has the fence in its value, because GitHub's "render" takes only the languages that it knows.
const issueForm = `name: Task for an agent
description: Work whose exit conditions Exitcheck enforces.
body:
  - type: textarea
    id: requirement
    attributes:
      label: Requirement
      description: What must be true afterwards, in terms that a test can observe, and what must stay as it is.
    validations:
      required: true
  - type: textarea
    id: conditions
    attributes:
      label: Exit conditions
      description: These add to the repository's contract. They count only if you have write access. Finish them before the agent starts.
      value: |
        ` + "```" + `exitcheck
        version: 1
        task:
          max_attempts: 3
        conditions:
          # - acceptance: {evidence: [unit], tests: ["*TestLogin*"]}
          # - scope: {allow: [src/login/]}
          # - protected: {paths: [src/login/login_test.go]}
        ` + "```" + `
`

// IssueForm writes a form for issues that are tasks, and returns what to tell the user.
func (s *Survey) IssueForm() (string, error) {
	if s.has(issueFormPath) {
		return "", fmt.Errorf("%s is already there, and init overwrites nothing; edit it, or delete it first", issueFormPath)
	}
	return "Wrote " + issueFormPath + ". Once it is on the default branch, GitHub offers it under New issue.\n", s.create(issueFormPath, []byte(issueForm), 0o644)
}
