package pull

import (
	"slices"
	"strings"

	"exitcheck/contract"
	"exitcheck/internal/judge/git"
	"exitcheck/text"
)

// Layers are the organisation's and the repository's layers, which say whose pull requests they apply to.
type Layers struct {
	Valid         []contract.Layer
	Broken        bool // a layer does not parse
	Absent        bool // there is no contract, and Valid holds the built-in layer
	DefaultBranch string
}

// Guards reports whether any layer guards a branch. A broken contract cannot say, so it guards all branches.
// So does an absent one: otherwise, deleting it would leave a branch waiting for a required check that never comes.
func (l Layers) Guards(branch string) bool {
	return l.Broken || l.Absent || slices.ContainsFunc(l.Valid, func(layer contract.Layer) bool { return Guards(layer.Branches, branch, l.DefaultBranch) })
}

// Guards reports whether a layer's "branches" include a branch. No patterns mean the default branch.
func Guards(branches contract.Patterns, branch, defaultBranch string) bool {
	return branches.MatchName(branch) || len(branches) == 0 && branch == defaultBranch
}

// skipsBranch reports whether a layer is left out because only another layer guards the branch.
// If none guards it, the verdict is a preview, and all of them apply.
func (l Layers) skipsBranch(layer contract.Layer, branch string) bool {
	return !l.Absent && l.Guards(branch) && !Guards(layer.Branches, branch, l.DefaultBranch)
}

// Skipped returns the layers that do not apply to a pull request into the target branch, each with the reason.
func (h History) Skipped(layers Layers, target string) map[contract.Level]string {
	skipped := map[contract.Level]string{}
	for _, layer := range layers.Valid {
		switch exempt, _ := h.allExempt(layer.Agents.Exempt); {
		case layers.skipsBranch(layer, target):
			skipped[layer.Level] = "this layer does not guard " + text.Code(target)
		case exempt:
			skipped[layer.Level] = text.Code(h.Author.Login) + " is exempt"
		case layer.AppliesTo != "everyone" && !h.isMarked(layer.Agents.Exempt) && !h.isIncluded(layer):
			skipped[layer.Level] = "it is for agents' pull requests, and this one has no mark of an agent"
		}
	}
	return skipped
}

// NextAuthorToLookUp returns a commit whose author [History.Skipped] needs in [History.Accounts], or nil.
// Each costs a request, and one author who is not exempt makes the rest needless, so they come one at a time.
func (h History) NextAuthorToLookUp(layers Layers, target string) *git.Commit {
	for _, layer := range layers.Valid {
		if _, unknown := h.allExempt(layer.Agents.Exempt); unknown != nil && !layers.skipsBranch(layer, target) {
			return unknown
		}
	}
	return nil
}

// allExempt reports whether exempt accounts opened the pull request, and made every push and every commit.
// If that depends on an author who was not looked up, it reports false and returns their commit.
func (h History) allExempt(exempt []contract.Person) (all bool, unknown *git.Commit) {
	const maxLookups = 20
	if slices.ContainsFunc(append(h.Seen.Of(SawPusher), h.Author.Login), func(login string) bool { return !IsAmong(login, exempt) }) {
		return false, nil
	}
	lookedUp := map[string]bool{}
	for _, commit := range h.Commits {
		if writtenBy(commit, exempt) {
			continue
		}
		lookedUp[commit.Author.Email] = true
		switch login, known := h.Accounts[commit.Author.Email]; {
		case len(lookedUp) > maxLookups, known && !IsAmong(login, exempt):
			return false, nil
		case !known:
			return false, &commit
		}
	}
	return true, nil
}

// isMarked reports whether there is a mark of an agent. If the author is exempt, the marks of exempt accounts do not count.
func (h History) isMarked(exempt []contract.Person) bool {
	if !IsAmong(h.Author.Login, exempt) {
		return len(h.Marks()) > 0
	}
	return slices.ContainsFunc(h.marksOfWork(), func(mark string) bool { return !IsAmong(AgentOf(mark), exempt) })
}

// isIncluded reports whether a layer's "agents.include" makes this an agent's pull request.
func (h History) isIncluded(layer contract.Layer) bool {
	include := layer.Agents.Include
	named := func(login string) bool { return IsAmong(login, include.Logins) }
	labelled := func(label string) bool {
		return slices.ContainsFunc(include.Labels, func(listed string) bool { return strings.EqualFold(listed, label) })
	}
	return named(h.Author.Login) || slices.ContainsFunc(h.Seen.Of(SawPusher), named) ||
		slices.ContainsFunc(h.Commits, func(c git.Commit) bool { return writtenBy(c, include.Logins) }) ||
		include.Branches.MatchName(h.Branch) || slices.ContainsFunc(h.Seen.Of(SawLabel), labelled)
}

// IsAmong reports whether a list in a contract names a login itself, and not through a team.
func IsAmong(login string, people []contract.Person) bool {
	return slices.Contains(people, contract.Person(strings.ToLower(login)))
}

// writtenBy reports whether a commit claims one of the accounts as its author.
func writtenBy(commit git.Commit, people []contract.Person) bool {
	local, isNoReply := strings.CutSuffix(commit.Author.Email, "@users.noreply.github.com")
	return IsAmong(commit.Author.Name, people) || isNoReply && IsAmong(local[strings.Index(local, "+")+1:], people)
}
