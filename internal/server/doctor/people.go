package doctor

import (
	"context"
	"errors"
	"slices"
	"strings"

	"exitcheck/contract"
	"exitcheck/internal/judge/report"
	"exitcheck/internal/server/github"
)

// maxMembers is how many members of a team are asked about, in search of enough who can write.
const maxMembers = 30

var errLargeTeam = errors.New("the team is too large to search")

// checkPeople checks that those who must approve can: an approval counts only from a person with write access.
func (r *repository) checkPeople(ctx context.Context) {
	for _, layer := range r.layers {
		r.checkApprovers(ctx, sentence("%s: approvers", layer.Path), layer.Approvers, 1)
		r.checkApprovers(ctx, sentence("%s: waivers", layer.Path), layer.Waivers, 1)
	}
	for _, c := range r.conditions {
		r.checkApprovers(ctx, sentence("%s: by", c.place("by")), c.Approvers, c.Approvals)
	}
}

func (r *repository) checkApprovers(ctx context.Context, setting report.Text, people []contract.Person, needed int) {
	if len(people) == 0 {
		return
	}
	say, able, unsure := r.about("people"), map[string]bool{}, false
	var reasons []string
	for _, person := range people {
		writers, whyNone, err := r.writersIn(ctx, person, needed)
		for _, login := range writers {
			able[strings.ToLower(login)] = true
		}
		switch {
		case errors.Is(err, errLargeTeam):
			say.unknown("%s: too few of the first %d members of @%s can write, and no more were checked", setting, maxMembers, string(person)).
				fix("Give the team itself write access to the repository.")
		case err != nil:
			say.unreadable(err, "%s: the access of @%s", setting, string(person))
		case len(writers) == 0:
			reasons = append(reasons, string(whyNone))
		}
		unsure = unsure || err != nil
	}
	const fix = "Correct the name, or give write access to the repository."
	switch {
	case len(able) < needed && !unsure:
		reasons = append(reasons, string(sentence("%d can approve, of the %d needed", len(able), needed)))
		say.problem("%s: %s", setting, report.Text(strings.Join(reasons, "; "))).fix(fix)
	case len(reasons) > 0:
		say.warning("%s: %s", setting, report.Text(strings.Join(reasons, "; "))).fix(fix)
	case !unsure:
		say.ok("%s: everyone named can approve", setting)
	}
}

// writersIn returns up to enough logins with write access: a person's own, or those of a team's members.
func (r *repository) writersIn(ctx context.Context, person contract.Person, enough int) (writers []string, whyNone report.Text, err error) {
	name := string(person)
	accounts := []github.Account{{Login: name, Bot: strings.HasSuffix(name, "[bot]")}}
	whyNone = sentence("@%s does not exist, or has no write access", name)
	if organisation, team, isTeam := person.Team(); isTeam {
		accounts, err = r.teams.get(person, func() ([]github.Account, error) { return r.installation.TeamMembers(ctx, organisation, team) })
		if errors.Is(err, github.ErrNotFound) || !strings.EqualFold(organisation, r.Owner) {
			return nil, sentence("@%s is not a team of %s", name, r.Owner), nil
		}
		whyNone = sentence("@%s has no member with write access", name)
	} else if accounts[0].Bot {
		whyNone = sentence("@%s is a bot, whose approval never counts", name)
	}
	for i, account := range slices.DeleteFunc(slices.Clone(accounts), func(a github.Account) bool { return a.Bot }) {
		if err != nil || len(writers) == enough {
			break
		} else if i == maxMembers {
			return writers, whyNone, errLargeTeam
		}
		var canWrite bool
		if canWrite, err = r.canWrite.get(account.Login, func() (bool, error) { return r.api.CanWrite(ctx, account.Login) }); canWrite {
			writers = append(writers, account.Login)
		}
	}
	return writers, whyNone, err
}
