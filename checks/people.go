package checks

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"exitcheck/contract"
	"exitcheck/text"
)

// A Review is a person's approval or refusal, with what they were looking at.
type Review struct {
	By       Account   `json:"by"`
	At       time.Time `json:"at"`
	CanWrite bool      `json:"can_write"`        // now, not at the time
	Pushed   bool      `json:"pushed,omitempty"` // they pushed the head that they approved
	Button   bool      `json:"button,omitempty"` // given with the Approve button, not as a review
	Waiver   string    `json:"waiver,omitempty"` // the reason on its "Waive:" line
	Void     string    `json:"void,omitempty"`   // why it cannot count whatever it is bound to, such as a dismissal

	// It is bound to the change digest, the contract's digest, and Verdict.Shown as they were.
	Change   string   `json:"change_digest,omitempty"`
	Contract string   `json:"contract_digest,omitempty"`
	Shown    []string `json:"shown,omitempty"`
}

// Digest identifies the contract: the text of each of its layers.
func (c *Conditions) Digest() string {
	var lines []string
	for _, layer := range c.layers {
		lines = append(lines, string(layer.Level)+" "+layer.TaskID()+"\n"+cmp.Or(layer.Digest, layer.Text))
	}
	return digestOf(lines)
}

// Teams lists the teams that the contract names. Their members are what a [Situation] must tell.
func (c *Conditions) Teams() []contract.Person {
	var people []contract.Person
	for _, layer := range c.layers {
		people = slices.Concat(people, layer.Approvers, layer.Waivers, layer.Task.Assignees)
	}
	for _, condition := range c.list {
		people = append(people, condition.people...)
	}
	slices.Sort(people)
	return slices.DeleteFunc(slices.Compact(people), func(p contract.Person) bool {
		_, _, isTeam := p.Team()
		return !isTeam
	})
}

// A quorum is how many of which people must approve.
type quorum struct {
	By    []contract.Person `key:"by"`
	Count int               `key:"count" min:"1"`
}

// approvals hold the reviews that are bound to this very verdict, and keep the reason for each one that does not count.
type approvals struct {
	Situation
	bound   []Review
	reasons map[string]string // by login
	refused map[string]string // why a waiver lifted nothing, even if it counted as an approval
	counted map[string]bool
	needed  bool // something is still stopped

	refusals []Review        // of this change, by people who can write
	refusers map[string]bool // those of them who may decide something that is still stopped
}

func (c *Conditions) newApprovals(sc inputs, shown []string) *approvals {
	p := &approvals{Situation: sc.Situation, reasons: map[string]string{}, refused: map[string]string{}, counted: map[string]bool{}, refusers: map[string]bool{}}
	if len(sc.Reviews)+len(sc.Refusals) == 0 {
		return p
	}
	changeDigest, contractDigest := ChangeDigest(sc.Changes), c.Digest()
	// A refusal lets nothing through, so it need not be bound to the contract or the findings.
	p.refusals = slices.DeleteFunc(slices.Clone(sc.Refusals), func(r Review) bool { return r.By.Bot || !r.CanWrite || r.Change != changeDigest })
	for _, review := range sc.Reviews {
		seen := slices.Sorted(slices.Values(review.Shown))
		unseen := func(key string) bool { _, found := slices.BinarySearch(seen, key); return !found }
		var reason string
		switch {
		case review.By.Bot:
			reason = "is a bot"
		case review.Void != "":
			reason = review.Void
		case !review.CanWrite:
			reason = "has no write access to this repository"
		case review.Change != changeDigest:
			reason = "approved other code than this"
		case review.Contract != contractDigest:
			reason = "approved under a contract that has changed since"
		case slices.ContainsFunc(shown, unseen):
			reason = "approved before the check showed all of these findings"
		default:
			p.bound = append(p.bound, review)
			continue
		}
		p.reasons[review.By.Login] = reason
	}
	return p
}

// apply lets people decide a result that stops the change.
func (p *approvals) apply(r *pendingResult) Result {
	result := r.Result
	switch {
	case r.Final && result.Status == Failed && r.Kind != queueKind: // an entry ahead is nothing that a review spoke of
		for _, review := range p.bound {
			reason := "approved, but nobody can approve or waive " + text.Code(r.Name)
			if p.count(review, reason); review.Waiver != "" {
				p.refused[review.By.Login] = reason
			}
		}
		p.needed = true
	case r.Final:
	case result.Status == Escalated:
		p.approve(r, &result)
	case result.Status == Failed:
		p.waive(r, &result)
	}
	p.needed = p.needed || !r.Final && (result.Status == Failed || result.Status == Escalated)
	return result
}

func (p *approvals) approve(r *pendingResult, result *Result) {
	decision := &Decision{Deciders: r.quorum.By, Needed: max(r.quorum.Count, 1), SelfApproval: p.Personal}
	if r.settings.SelfApproval != nil {
		decision.SelfApproval = *r.settings.SelfApproval
	}
	for _, review := range p.bound {
		var reason string
		switch {
		case review.Button && !decision.SelfApproval:
			reason = "used the Approve button, which the " + string(r.Layer) + "'s layer does not allow"
		case !review.Button && p.ownWork(review) != "":
			reason = p.ownWork(review)
		case len(decision.Deciders) > 0 && !review.By.among(decision.Deciders):
			reason = "is not among those who decide: " + text.List(decision.Deciders)
		}
		again := func(login string) bool { return strings.EqualFold(login, review.By.Login) }
		if p.count(review, reason) && !slices.ContainsFunc(decision.By, again) {
			decision.By = append(decision.By, review.By.Login)
		}
	}
	slices.Sort(decision.By)

	result.Decision = decision
	switch {
	case len(decision.By) >= decision.Needed:
		result.Status = Approved
		return
	case !p.DecideBy.IsZero() && !p.Now.Before(p.DecideBy):
		result.Status, decision.Overdue = Failed, true
	}
	p.noteRefusals(func(a Account) bool { return len(decision.Deciders) == 0 || a.among(decision.Deciders) })
}

// noteRefusals keeps those whose authors may decide. A refusal changes no status, since someone else may still approve.
func (p *approvals) noteRefusals(mayDecide func(Account) bool) {
	for _, refusal := range p.refusals {
		if mayDecide(refusal.By) {
			p.refusers[refusal.By.Login] = true
		}
	}
}

func (p *approvals) waive(r *pendingResult, result *Result) {
	refused := map[string]string{}
	for _, review := range p.bound {
		reason, may := p.ownWork(review), review.By.among(r.settings.Waivers)
		switch {
		case review.Waiver == "" || review.Button:
			mend := may && reason == ""
			if reason = "approved, but an approval never lifts a rejection"; mend {
				reason += "; to waive it, approve again with a line `Waive: reason`"
			}
		case !may:
			reason = "is not among the " + string(r.Layer) + "'s `waivers`"
		}
		if review.Waiver != "" {
			refused[review.By.Login] = reason
		}
		if p.count(review, reason) {
			result.Status = Waived
			result.Decision = &Decision{Deciders: r.settings.Waivers, Needed: 1, By: []string{review.By.Login}, Reason: review.Waiver}
			// A waiver covers what was shown, and not what evidence that is still to come may show.
			if slices.ContainsFunc(result.Findings, func(f Finding) bool { return f.Status == Waiting }) {
				result.Status = Waiting
			}
			return
		}
	}
	maps.Copy(p.refused, refused)
	p.noteRefusals(func(a Account) bool { return a.among(r.settings.Waivers) })
}

func (p *approvals) ownWork(review Review) string {
	switch {
	case strings.EqualFold(review.By.Login, p.Author.Login):
		return "is the author of this pull request"
	case review.Pushed:
		return "pushed the commit that they approved"
	}
	return ""
}

func (p *approvals) count(review Review, reason string) bool {
	login := review.By.Login
	if reason == "" {
		p.counted[login] = true
	} else {
		p.reasons[login] = reason
	}
	return reason == ""
}

// uncounted explains the approvals that settled nothing, while there is something to settle.
func (p *approvals) uncounted() []Finding {
	var found []Finding
	for _, login := range slices.Sorted(maps.Keys(p.reasons)) {
		if reason, refused := p.refused[login]; refused {
			found = append(found, Finding{Subject: login, Message: reason})
		} else if p.needed && !p.counted[login] {
			found = append(found, Finding{Subject: login, Message: p.reasons[login]})
		}
	}
	return found
}
