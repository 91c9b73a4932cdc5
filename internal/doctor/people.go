package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"exitcheck/contract"
	"exitcheck/internal/github"
)

// maxMembers is how many members of a team are asked about, in search of enough who can write.
const maxMembers = 30

var errLargeTeam = fmt.Errorf("too few of its first %d members can write, and that is the limit", maxMembers)

// people checks that those who must decide can: an approval counts only from a person with write access.
func (at *site) people(ctx context.Context, clauses []clause) {
	for _, layer := range at.layers {
		at.panel(ctx, code(layer.Path)+": approvers", layer.Approvers, 1)
		at.panel(ctx, code(layer.Path)+": waivers", layer.Waivers, 1)
	}
	for _, c := range clauses {
		at.panel(ctx, c.place("by")+": by", c.By, max(c.Count, 1))
	}
}

func (at *site) panel(ctx context.Context, place string, people []contract.Person, needed int) {
	if len(people) == 0 {
		return
	}
	say, able, unsure := at.about("people"), map[string]bool{}, false
	var unable []string
	for _, person := range people {
		writers, why, err := at.writersIn(ctx, person, needed)
		for _, login := range writers {
			able[strings.ToLower(login)] = true
		}
		switch {
		case errors.Is(err, errLargeTeam):
			say.unknown(place+": of "+code("@"+string(person))+", "+err.Error(), "Give the team itself write access to the repository.")
		case err != nil:
			say.failed(place+": the access of "+code("@"+string(person)), err)
		case len(writers) == 0:
			unable = append(unable, code("@"+string(person))+" "+why)
		}
		unsure = unsure || err != nil
	}
	const mend = "Mend the name, or give write access to the repository."
	switch {
	case len(able) < needed && !unsure:
		say.problem(place+": "+strings.Join(append(unable, fmt.Sprintf("%d can approve, of the %d needed", len(able), needed)), "; "), mend)
	case len(unable) > 0:
		say.warning(place+": "+strings.Join(unable, "; "), mend)
	case !unsure:
		say.ok(place + ": each one named can approve")
	}
}

// writersIn returns up to enough people who can write and are, or are in, the person. If there are none, it says why.
func (at *site) writersIn(ctx context.Context, person contract.Person, enough int) (writers []string, why string, err error) {
	accounts := []github.Account{{Login: string(person), Bot: strings.HasSuffix(string(person), "[bot]")}}
	why = "does not exist, or has no write access"
	if organisation, team, isTeam := person.Team(); isTeam {
		accounts, err = at.teams.get(person, func() ([]github.Account, error) { return at.client.TeamMembers(ctx, organisation, team) })
		if why = "has no member with write access"; errors.Is(err, github.ErrNotFound) || !strings.EqualFold(organisation, at.Owner) {
			return nil, "is not a team of " + code(at.Owner), nil
		}
	} else if accounts[0].Bot {
		why = "is a bot, whose approval never counts"
	}
	for i, account := range slices.DeleteFunc(slices.Clone(accounts), func(a github.Account) bool { return a.Bot }) {
		if err != nil || len(writers) == enough {
			break
		} else if i == maxMembers {
			return writers, why, errLargeTeam
		}
		var canWrite bool
		if canWrite, err = at.writers.get(account.Login, func() (bool, error) { return at.api.Permission(ctx, account.Login) }); canWrite {
			writers = append(writers, account.Login)
		}
	}
	return writers, why, err
}
