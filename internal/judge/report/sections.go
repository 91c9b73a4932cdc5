package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"exitcheck/artifacts"
	"exitcheck/checks"
	"exitcheck/text"
)

// gather adds a group for each result whose findings give a line that no earlier one gave.
func (s *Section) gather(run *artifacts.Run, line func(checks.Result, checks.Finding) Text) {
	seen := map[Text]bool{"": true}
	for _, result := range run.Conditions {
		var group []Text
		for _, f := range result.Findings {
			if text := line(result, f); !seen[text] {
				group, seen[text] = append(group, text), true
			}
		}
		if len(group) > 0 {
			s.Groups = append(s.Groups, group)
		}
	}
}

func open(r checks.Result) bool {
	return r.Status == checks.Failed || r.Status == checks.Escalated || r.Status == checks.Waiting
}

func toPass(run *artifacts.Run) Section {
	s := Section{Heading: "To pass", Ordered: true}
	s.gather(run, func(r checks.Result, f checks.Finding) Text {
		switch {
		case r.Status != checks.Failed || f.Status != checks.Failed:
			return ""
		case f.Fix == "":
			return located(f, ": ")
		case f.Path == "":
			return Text(capital(f.Fix))
		}
		return Text(text.Code(place(f)) + ": " + f.Fix)
	})
	s.Closing = hints(run, checks.Failed)
	switch {
	case run.Input.MergeGroup: // it leaves the queue before anyone could answer
	case run.Input.PullRequest != 0 && slices.ContainsFunc(run.Conditions, Stuck): // a person was called
		s.Closing = append(s.Closing, "Neither calling a person nor their approval lifts a rejection. A person can mend the change, or the contract.")
		s.Closing = append(s.Closing, whoWaives(run)...)
	case run.Situation.Asked == "" && run.Input.ContractCommit != "":
		s.Closing = append(s.Closing, "If that cannot be done, add a line `Escalate: <why>` to the description.")
	}
	return s
}

func capital(text string) string {
	if first := text[0]; 'a' <= first && first <= 'z' {
		return string(first-'a'+'A') + text[1:]
	}
	return text
}

func hints(run *artifacts.Run, status checks.Status) []Text {
	var lines []Text
	for _, r := range run.Conditions {
		if line := Text("Hint for " + r.Name + ": " + r.Hint); r.Status == status && r.Hint != "" && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return lines
}

func toDecide(run *artifacts.Run) Section {
	s := Section{Heading: "For a person to decide"}
	s.gather(run, func(r checks.Result, f checks.Finding) Text {
		switch {
		case !open(r) || f.Status != checks.Escalated:
			return ""
		case f.Fix == "":
			return located(f, ": ")
		}
		return located(f, ": ") + Text(". To pass without a person, "+lower(f.Fix))
	})
	s.Closing = hints(run, checks.Escalated)

	needs := approvalsNeeded(run)
	if s.Closing = append(s.Closing, needs...); len(needs) == 0 || run.Input.PullRequest == 0 {
		return s
	}
	if run.Input.MergeGroup {
		s.Closing = append(s.Closing, "Nobody can approve a merge group: an approval covers only what the pull request's own check shows. "+
			"Update its branch from the base, have it approved there, and queue it again.")
		return s
	}

	terms := "An approving review decides, from someone with write access who is not a bot, the author or the last to push. " +
		"It covers the change " + text.Code(run.Input.ChangeDigest[:min(len(run.Input.ChangeDigest), len("sha256:")+12)]) + " and the findings above, and nothing else."
	if slices.ContainsFunc(run.Conditions, func(r checks.Result) bool { return undecided(r) && r.Decision.SelfApproval }) {
		terms += " The author may use the Approve button on the check run."
	}
	switch deadline := run.Situation.DecideBy; {
	case len(run.RefusedBy) > 0:
		terms += " An approval still counts after a request for changes."
	case slices.ContainsFunc(run.Conditions, overdue):
		terms += " The time to decide ended at " + deadline.UTC().Format(moment) + ", but an approval still counts."
	case !deadline.IsZero():
		terms += " The check fails if nobody has decided by " + deadline.UTC().Format(moment) + "."
	}
	s.Closing = append(s.Closing, Text(terms))
	return s
}

func undecided(r checks.Result) bool {
	return r.Decision != nil && (r.Status == checks.Failed || r.Status == checks.Escalated)
}

// approvalsNeeded says whose approvals are needed for which conditions.
func approvalsNeeded(run *artifacts.Run) []Text {
	var order []Text
	settles := map[Text][]string{}
	for _, r := range run.Conditions {
		if !undecided(r) {
			continue
		}
		who := deciders(r.Decision)
		if settles[who] = append(settles[who], r.Name); len(settles[who]) == 1 {
			order = append(order, who)
		}
	}
	for i, who := range order {
		order[i] = Text(strings.Join(settles[who], ", ")+": ") + who
	}
	return order
}

func lower(text string) string {
	if first := text[0]; 'A' <= first && first <= 'Z' {
		return string(first-'A'+'a') + text[1:]
	}
	return text
}

func deciders(d *checks.Decision) Text {
	line := fmt.Sprintf("needs %d %s from %s", d.Needed, text.Plural(d.Needed, "approval", "approvals"), cmp.Or(text.ListUpTo(d.Deciders, len(d.Deciders)), "anyone with write access"))
	if len(d.By) > 0 {
		line += ", and has that of " + text.List(d.By)
	}
	return Text(line + ".")
}

func awaited(run *artifacts.Run) Section {
	s := Section{Heading: "Waiting for"}
	s.gather(run, func(r checks.Result, f checks.Finding) Text {
		text := sentence(f) + "."
		if !open(r) || f.Status != checks.Waiting {
			return ""
		}
		if f.Fix != "" {
			text += Text(" " + capital(f.Fix))
		}
		return text
	})
	if deadline := run.Situation.WaitUntil; !deadline.IsZero() && run.Outcome == checks.Wait {
		s.Closing = []Text{Text("The check fails if it is still waiting at " + deadline.UTC().Format(moment) + ". Evidence that arrives later still counts.")}
	}
	return s
}

const notStopping = "Not stopping this change"

func warnings(run *artifacts.Run) Section {
	s := Section{Heading: notStopping}
	s.gather(run, func(r checks.Result, f checks.Finding) Text {
		// The table shows a result's first finding, which is all there is to say of a result with one.
		if open(r) && f.Status != checks.Warned || len(r.Findings) == 1 && (f.Path == "" || place(f) == f.Subject) {
			return ""
		}
		return located(f, ": ")
	})
	return s
}

func notes(run *artifacts.Run) Section {
	var lines []Text
	for _, f := range run.Uncounted {
		lines = append(lines, Text("The approval of "+text.Code(f.Subject)+" does not count: "+text.Code(f.Subject)+" "+f.Message+"."))
	}
	for _, r := range run.Conditions {
		for _, note := range r.Notes {
			lines = append(lines, Text(note))
		}
	}
	for _, receipt := range run.Projection.Evidence {
		if from := receipt.Baseline; from.Commit != "" && from.Commit != run.Input.Base {
			lines = append(lines, Text("The baseline of "+text.Code(receipt.Name)+" is from commit "+text.Code(text.Short(from.Commit))+"."))
		}
	}
	if at := slices.IndexFunc(run.Observed.Attempts, run.EquivalentTo); at >= 0 && run.Input.Task != "" {
		earlier := run.Observed.Attempts[at]
		lines = append(lines, Text(fmt.Sprintf("Equivalent to an earlier run of this task: %s in pull request %d, whose verdict was %s.",
			text.Code(text.Short(earlier.Head)), earlier.PullRequest, earlier.Outcome)))
	}

	s := Section{Heading: "Notes"}
	for i, line := range lines {
		if !slices.Contains(lines[:i], line) {
			s.Groups = append(s.Groups, []Text{line})
		}
	}
	return s
}
