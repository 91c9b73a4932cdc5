package web_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"exitcheck/artifacts"
	"exitcheck/checks"
	"exitcheck/contract"
	"exitcheck/internal/rig/githubtest"
	"exitcheck/internal/rig/storetest"
	"exitcheck/internal/server"
	"exitcheck/internal/server/store"
	"exitcheck/internal/server/web"
)

func openLinks(c *server.Config, _ *githubtest.Options) { c.RunLinks = web.OpenLinks }

// follows requires a status of both a run's page and its artifact.
func (v *visitor) follows(link string, status int) {
	v.t.Helper()
	for _, address := range []string{link, link + "/artifact"} {
		if page := v.get(address).is(status); status != http.StatusOK {
			page.lacks("acme", "payments", "Accepted")
		}
	}
}

func (v *visitor) sends(token string) *visitor {
	v.header.Set("Authorization", "Bearer "+token)
	return v
}

func TestAPrivateRunIsForThoseWhoCanReadTheRepository(t *testing.T) {
	t.Parallel()
	w := world(t)
	home := w.Config.PublicURL
	link := propose(w, w.Repo("acme/payments", scoped), "Pay", "src/pay.go").Check().DetailsURL

	stranger := visit(t, home)
	stranger.follows(link, http.StatusUnauthorized)
	refused, madeUp := stranger.get(link), stranger.get(link+"x").is(http.StatusUnauthorized)
	if refused.text() != madeUp.text() {
		t.Errorf("a run that exists gets %q, and one that does not %q", refused.text(), madeUp.text())
	}
	w.BrowseAs(maintainer)
	if back := stranger.get(refused.links("/sign-in")[0]).is(http.StatusOK).has("Accepted"); back.request.URL.String() != link {
		t.Errorf("signing in led to %s", back.request.URL)
	}

	signIn(t, w, home, "outsider").follows(link, http.StatusNotFound)
	visit(t, home).sends(w.PersonalToken(maintainer)).follows(link, http.StatusOK)
	visit(t, home).sends(w.PersonalToken("outsider")).follows(link, http.StatusNotFound)
	visit(t, home).sends(w.Installation("acme").Token()).follows(link, http.StatusUnauthorized)
	visit(t, home).sends("mistyped").follows(link, http.StatusUnauthorized)
}

func TestALinkOpensOnlyWhileGitHubSaysThatTheRepositoryIsPublic(t *testing.T) {
	t.Parallel()
	w := world(t)
	repo := w.Repo("acme/payments", scoped)
	link := propose(w, repo, "Pay", "src/pay.go").Check().DetailsURL
	stranger := visit(t, w.Config.PublicURL)
	w.Disrupt(githubtest.DeliveryFaults{Lose: 1})

	repo.MakePublic()
	stranger.follows(link, http.StatusOK)
	visit(t, w.Config.PublicURL).sends("expired").follows(link, http.StatusOK)

	outage := w.Inject(githubtest.Fault{Kind: githubtest.Fail, Calls: "/repos/acme/payments"})
	stranger.follows(link, http.StatusUnauthorized)
	outage.Lift()

	repo.MakePrivate()
	stranger.follows(link, http.StatusUnauthorized)

	// A public repository that takes its name does not open its runs.
	repo.Rename("secret")
	w.Server.Repo("acme/payments").MakePublic()
	stranger.follows(link, http.StatusUnauthorized)
}

func TestAStrangerSeesOnlyAnExcerptOfTheOrganisationsLayer(t *testing.T) {
	t.Parallel()
	const layer = "# The merger is secret.\n" + scoped
	w := world(t)
	w.Repo("acme/.github", "", files{"exitcheck.yml": layer})
	repo := w.Repo("acme/payments", "")
	today := "/runs/" + idOf(propose(w, repo, "Pay", "src/pay.go").Check())
	earlier := plant(t, w, repo, "earlier", artifacts.Run{
		Verdict: checks.Verdict{Outcome: checks.Accept}, Contract: []artifacts.Layer{{Level: contract.Organisation, Path: "acme/.github/exitcheck.yml", Text: layer}},
	}, time.Now(), store.Overview{})
	stranger, withOpenLinks := visit(t, w.Config.PublicURL), visit(t, replicaOf(t, w, func(c *web.Config) { c.RunLinks = web.OpenLinks }).URL)
	withOpenLinks.follows(earlier, http.StatusOK)

	repo.MakePublic()
	for _, v := range []*visitor{stranger, withOpenLinks} {
		v.get(today).is(http.StatusOK).has("This is an excerpt", artifacts.Digest([]byte(layer))).lacks("merger")
		v.follows(earlier, http.StatusUnauthorized)
	}
	signIn(t, w, w.Config.PublicURL, maintainer).get(earlier).is(http.StatusOK).has("merger").lacks("This is an excerpt")
}

func TestNothingOfARemovedRepositoryIsOpenToStrangers(t *testing.T) {
	t.Parallel()
	for name, remove := range map[string]func(*githubtest.Installation, *githubtest.Repo){
		"uninstalled": func(i *githubtest.Installation, _ *githubtest.Repo) { i.Remove() },
		"suspended":   func(i *githubtest.Installation, _ *githubtest.Repo) { i.Suspend() },
		"taken out":   func(i *githubtest.Installation, r *githubtest.Repo) { i.Drop(r) },
		"deleted":     func(_ *githubtest.Installation, r *githubtest.Repo) { r.Delete() },
	} {
		for _, lost := range []bool{false, true} {
			t.Run(name+map[bool]string{true: ", and the delivery is lost"}[lost], func(t *testing.T) {
				t.Parallel()
				w := world(t, openLinks)
				repo := w.Repo("acme/payments", scoped).MakePublic()
				link := propose(w, repo, "Pay", "src/pay.go").Check().DetailsURL
				stranger := visit(t, w.Config.PublicURL)
				stranger.follows(link, http.StatusOK)

				if lost {
					w.Disrupt(githubtest.DeliveryFaults{Lose: 1})
					remove(w.Installation("acme"), repo)
					restart(w) // which sweeps
					w.Settle()
				} else {
					w.Inject(githubtest.Fault{Kind: githubtest.Fail}) // the delivery is enough
					remove(w.Installation("acme"), repo)
				}
				stranger.follows(link, http.StatusUnauthorized)
			})
		}
	}
}

func TestOnlyTheInstallationsListOpensARemovedRepositoryAgain(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, databaseURL string) {
		w := world(t, openLinks, func(c *server.Config, _ *githubtest.Options) { c.DatabaseURL = databaseURL })
		repo, other := w.Repo("acme/payments", scoped), w.Repo("acme/site", scoped)
		pr := propose(w, repo, "Pay", "src/pay.go")
		link, othersLink := pr.Check().DetailsURL, propose(w, other, "Style", "src/a.css").Check().DetailsURL
		stranger := visit(t, w.Config.PublicURL)

		w.Disrupt(githubtest.DeliveryFaults{Delay: 1})
		pr.SetBody("This delivery comes after the removal's.")
		w.Disrupt(githubtest.DeliveryFaults{})
		w.Installation("acme").Drop(repo)
		w.Release()
		w.Settle()
		stranger.follows(link, http.StatusUnauthorized)
		stranger.follows(othersLink, http.StatusOK)
		visit(t, w.Config.PublicURL).sends(w.PersonalToken(maintainer)).follows(link, http.StatusOK)

		w.Installation("acme").Add(repo)
		w.Settle()
		stranger.follows(link, http.StatusOK)
	})
}

func TestSigningOutHoldsWhenGitHubDoesNotAnswer(t *testing.T) {
	t.Parallel()
	for _, outage := range []githubtest.FaultKind{githubtest.Fail, githubtest.Hang} {
		t.Run(string(outage), func(t *testing.T) {
			t.Parallel()
			w := world(t)
			run := "/runs/" + idOf(propose(w, w.Repo("acme/payments", scoped), "Pay", "src/pay.go").Check())
			other := replicaOf(t, w)
			member, elsewhere := signIn(t, w, w.Config.PublicURL, maintainer), signIn(t, w, w.Config.PublicURL, maintainer)
			home, err := url.Parse(w.Config.PublicURL)
			must(t, err)
			copied := visit(t, w.Config.PublicURL)
			copied.client.Jar.SetCookies(home, member.client.Jar.Cookies(home))
			copied.get(other.URL + run).is(http.StatusOK)

			w.Inject(githubtest.Fault{Kind: outage, Calls: "DELETE /applications"})
			member.post("/sign-out", nil).is(http.StatusUnauthorized)
			restart(w)
			for _, replica := range []string{w.Config.PublicURL, other.URL} {
				for path := range strings.FieldsSeq("/ /api/v1/runs " + run) {
					copied.get(replica + path).is(http.StatusUnauthorized)
					elsewhere.get(replica + path).is(http.StatusOK)
				}
			}
		})
	}
}
