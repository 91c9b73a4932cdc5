package pull

import (
	"slices"
	"strings"
	"time"
)

// IsPerson reports whether a login is neither a bot's nor a known agent's.
func IsPerson(login string) bool {
	return !strings.HasSuffix(login, "[bot]") && !reviewer(login, false).Bot
}

// Withdrawal returns what to store of a delivered review if it is a person's, and requests changes or was dismissed.
func (r Review) Withdrawal(now time.Time) Sightings {
	if r.State != changesRequested && r.State != dismissed || reviewer(r.By.Login, r.By.Bot).Bot {
		return nil
	}
	return Sightings{{SawWithdrawal, r.By.Login + " " + r.deliveredID(), r.Approval(now).At}}
}

// A Record is what is stored of people's part in a pull request.
type Record struct {
	Approvals []Approval
	Seen      Sightings
}

// Approvers returns the people whose approving reviews stood at the merge.
func (r Record) Approvers(merged time.Time) []string {
	var logins []string
	for _, a := range r.Approvals {
		withdraws := func(s Sighting) bool {
			return s.Kind == SawWithdrawal && strings.HasPrefix(s.Value, a.Login+" ") && !s.At.Before(a.At) && before(s.At, merged)
		}
		if a.Run == "" && a.byPersonBefore(merged) && !slices.ContainsFunc(r.Seen, withdraws) {
			logins = append(logins, a.Login)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(logins)))
}

// HadPerson reports whether a person approved, requested changes or pushed before the merge.
// A push by the author is taken for the agent's, since an agent may work under a person's account.
func (r Record) HadPerson(author string, merged time.Time) bool {
	return slices.ContainsFunc(r.Approvals, func(a Approval) bool { return a.byPersonBefore(merged) }) ||
		slices.ContainsFunc(r.Seen, func(s Sighting) bool {
			return s.Kind == SawWithdrawal && before(s.At, merged) || s.Kind == SawPusher && IsPerson(s.Value) && !strings.EqualFold(s.Value, author)
		})
}

func (a Approval) byPersonBefore(merged time.Time) bool {
	return !a.Bot && IsPerson(a.Login) && before(a.At, merged)
}

// before compares a time by the server's clock with one by GitHub's.
func before(at, merged time.Time) bool { return !at.After(merged.Add(slack)) }
