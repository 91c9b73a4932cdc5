package githubtest

import "slices"

// EnableAutoMerge has GitHub squash the pull request as soon as the rulesets of its base allow.
func (p *Pull) EnableAutoMerge(by string) {
	defer p.server.step()()
	p.autoMergeBy = p.server.person(by)
	p.repo.mergeWhatIsReady()
}

// Merged reports whether the pull request is merged.
func (p *Pull) Merged() bool {
	defer p.server.look()()
	return p.mergedBy != nil
}

func (r *Repo) mergeWhatIsReady() {
	for _, p := range r.openPulls() {
		if p.autoMergeBy != nil && p.mayMerge() {
			p.merge(Squash, p.autoMergeBy)
		}
	}
}

func (p *Pull) mayMerge() bool {
	unmet := func(set *Ruleset) bool { return set.Enforcement == "active" && set.covers(p.base) && !p.meets(set) }
	return p.open() && !p.draft && !slices.ContainsFunc(p.repo.settings.rulesets, unmet)
}

func (p *Pull) meets(set *Ruleset) bool {
	for _, required := range set.Checks {
		run := find(reversed(p.repo.checkRuns[p.head.id]), func(run *checkRun) bool { return run.Name == required.Name })
		if run == nil || !slices.Contains([]string{"success", "neutral", "skipped"}, run.Conclusion) {
			return false
		}
	}
	approvers := map[*account]bool{}
	for _, review := range p.reviews {
		if review.state == approved && p.repo.reviewCounts(review.by) {
			approvers[review.by] = true
		} else if review.state != "COMMENTED" {
			delete(approvers, review.by)
		}
	}
	return len(approvers) >= set.Approvals
}

// reviewCounts follows GitHub's rule that a required review must come from someone with write access. For an App, that is to the code.
func (r *Repo) reviewCounts(by *account) bool {
	if installed := r.installation(); by == r.server.self.bot {
		return installed != nil && installed.permissions.allow(write("contents"))
	}
	return slices.Index(roles, r.role(by)) >= slices.Index(roles, "write")
}
