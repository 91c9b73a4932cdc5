package pull

import (
	"strconv"

	"exitcheck/checks"
	"exitcheck/text/lazy"
)

var mergeGroupRef = lazy.Regexp(`^refs/heads/gh-readonly-queue/(.+)/pr-(\d{1,9})-[0-9a-f]+$`)

// ParseMergeGroupRef reads the target branch and the pull request's number from a ref
// such as refs/heads/gh-readonly-queue/main/pr-7-3f2a1c9. Any other ref gives "" and 0.
func ParseMergeGroupRef(ref string) (branch string, number int) {
	parts := mergeGroupRef.FindStringSubmatch(ref)
	if parts == nil {
		return "", 0
	}
	number, _ = strconv.Atoi(parts[2]) // it has at most nine digits
	return parts[1], number
}

// ahead returns the verdict on the entry or the layer that the change is built on, or "" if there is none.
func (h History) ahead() checks.Outcome {
	switch {
	case !h.Behind:
		return ""
	case len(h.RunsAhead) == 0:
		return checks.Wait
	}
	return h.RunsAhead[0].Verdict
}
