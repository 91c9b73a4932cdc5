package githubtest

import (
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v4"
	"github.com/google/go-github/v66/github"
)

func TestTheAppIsKnownByItsJWT(t *testing.T) {
	w := newWorld(t)
	ctx := t.Context()
	equal(t, got(w.asApp.Apps.Get(ctx, "")).GetSlug(), AppSlug)
	equal(t, got(w.asApp.Apps.ListInstallations(ctx, nil))[0].GetAccount().GetLogin(), owner)
	equal(t, got(w.asApp.Apps.GetInstallation(ctx, w.installation.ID)).GetPermissions().GetChecks(), "write")

	signed := func(issuer string, life time.Duration) string {
		return ok(jwt.NewWithClaims(jwt.SigningMethodRS256, jwt.RegisteredClaims{
			Issuer: issuer, IssuedAt: jwt.NewNumericDate(time.Now().Add(-time.Minute)), ExpiresAt: jwt.NewNumericDate(time.Now().Add(life)),
		}).SignedString(appKey()))
	}
	good := signed("4242", time.Minute)
	equal(t, w.get("/app", "Authorization", "Bearer "+good).status, 200)
	equal(t, w.get(repoPath, "Authorization", "Bearer "+good).status, 401)
	for _, bad := range []string{w.token, good[:len(good)-8], signed("1", time.Minute), signed("4242", -time.Second), signed("4242", time.Hour)} {
		equal(t, w.get("/app", "Authorization", "Bearer "+bad).status, 401)
	}
}

func TestATokenReachesOnlyWhatItWasGiven(t *testing.T) {
	w := newWorld(t)
	w.Repo("acme/other")
	w.Repo("rival/secrets")
	equal(t, len(w.token) > 500, true)
	equal(t, got(w.api.Apps.ListRepos(t.Context(), nil)).GetTotalCount(), 2)
	equal(t, w.get("/repos/rival/secrets").status, 404)
	w.Repo("rival/secrets").MakePublic()
	equal(t, w.get("/repos/rival/secrets").status, 200)

	w.token = got(w.asApp.Apps.CreateInstallationToken(t.Context(), w.installation.ID, &github.InstallationTokenOptions{
		Repositories: []string{name}, Permissions: &github.InstallationPermissions{Contents: github.String("read")},
	})).GetToken()
	equal(t, w.get(repoPath+"/branches/main").status, 200)
	equal(t, w.get(repoPath+"/pulls").status, 403)
	equal(t, w.get("/repos/acme/other").status, 404)
}

func TestAnInstallationComesAndGoes(t *testing.T) {
	w := newWorld(t)
	w.installation.Withhold("actions")
	equal(t, w.get(repoPath+"/actions/runs").status, 403)
	w.installation.AcceptPermissions()
	equal(t, w.get(repoPath+"/actions/runs").status, 200)
	w.installation.Drop(w.repo)
	equal(t, w.get(repoPath).status, 404)
	w.installation.Add(w.repo)
	w.installation.Suspend()
	equal(t, w.get(repoPath).status, 403)
	_, response, _ := w.asApp.Apps.CreateInstallationToken(t.Context(), w.installation.ID, nil)
	equal(t, response.StatusCode, 403)
	w.installation.Unsuspend()
	equal(t, w.get(repoPath).status, 200)
	w.installation.Remove()
	equal(t, w.get(repoPath).status, 401)
}

func TestAFormerNameRedirects(t *testing.T) {
	w := newWorld(t)
	w.open("a")
	w.repo.Rename("billing")
	equal(t, w.get(repoPath).status, 301)
	equal(t, got(w.api.Repositories.Get(t.Context(), owner, name)).GetFullName(), "acme/billing")
	got(w.api.Issues.CreateComment(t.Context(), owner, name, 1, &github.IssueComment{Body: github.String("hello")}))

	w.repo.Transfer("buyer")
	equal(t, w.get(repoPath).status, 404)
	equal(t, w.get(repoPath, "Authorization", "token "+w.Install("buyer").Token()).status, 301)
}

func TestListsComeInPages(t *testing.T) {
	w := newWorld(t, Options{PageSize: 2})
	for i := range 5 {
		w.open(strconv.Itoa(i))
	}
	var pages [][]int
	for next := 1; next != 0; {
		pulls, response, err := w.api.PullRequests.List(t.Context(), owner, name, &github.PullRequestListOptions{
			ListOptions: github.ListOptions{Page: next, PerPage: 100},
		})
		must(err)
		pages, next = append(pages, each(pulls, (*github.PullRequest).GetNumber)), response.NextPage
	}
	equal(t, pages, [][]int{{5, 4}, {3, 2}, {1}})
	equal(t, string(w.get(repoPath+"/pulls?page=9").body), "[]")
}

func TestATinyPageChangesWhenAnotherFollowsIt(t *testing.T) {
	w := newWorld(t, Options{PageSize: 1})
	const reviews = repoPath + "/pulls/1/reviews"
	pr := w.open("a")
	pr.Approve("first", "")
	tag := w.get(reviews).header.Get("ETag")
	pr.Approve("second", "")
	contains(t, w.get(reviews, "If-None-Match", tag).header.Get("Link"), "page=2")
}

func TestA304CostsNoRateLimit(t *testing.T) {
	w := newWorld(t, Options{RateLimit: 3})
	const branch = repoPath + "/branches/main"
	tag := w.get(branch).header.Get("ETag")
	again := w.get(branch, "If-None-Match", tag)
	equal(t, again.status, 304)
	equal(t, again.header.Get("X-RateLimit-Remaining"), "2")
	equal(t, w.get(branch, "If-None-Match", tag, "Authorization", "token "+w.installation.Token()).status, 200)
	w.repo.Push("main", Commit{})
	equal(t, w.get(branch, "If-None-Match", tag).status, 200)
	equal(t, w.installation.Spent(), 3)
	equal(t, w.get(branch).status, 403)
}

func TestContents(t *testing.T) {
	w := newWorld(t)
	large := strings.Repeat("x", maxInlineContent+1)
	first := w.repo.SHA("main")
	w.repo.Push("main", Commit{
		Files: Files{"d/café au lait.yml": "version: 1\n", "d/link": "../src/pay.go", "d/broken": "gone", "d/lib": first, "large": large},
		Modes: map[string]string{"d/link": Symlink, "d/broken": Symlink, "d/lib": Submodule},
	})
	read := func(path string) (*github.RepositoryContent, []*github.RepositoryContent) {
		file, folder, _, err := w.api.Repositories.GetContents(t.Context(), owner, name, path, nil)
		must(err)
		return file, folder
	}
	for path, want := range map[string]string{"d/café au lait.yml": "file version: 1\n", "d/link": "file package pay\n", "d/broken": "symlink ", "d/lib": "submodule "} {
		file, _ := read(path)
		equal(t, file.GetType()+" "+ok(file.GetContent()), want)
	}
	_, folder := read("d")
	equal(t, len(folder), 4)
	_, root := read("")
	equal(t, each(root, (*github.RepositoryContent).GetPath), []string{"README.md", "d", "large", "src"})
	file, _ := read("large")
	equal(t, file.GetEncoding(), "none")
	equal(t, string(w.get(repoPath+"/contents/large", "Accept", "application/vnd.github.raw+json").body) == large, true)
	equal(t, w.get(repoPath+"/contents/large?ref="+first).status, 404)
	equal(t, w.get("/repos/"+w.Repo("acme/.github").FullName()+"/contents/exitcheck.yml").status, 404)
}

func TestRefsAndCommits(t *testing.T) {
	w := newWorld(t)
	ctx := t.Context()
	tip := w.repo.Push("agent/fix", Commit{By: "Copilot", Committer: "Nobody <nobody@example.com>"})
	w.repo.Tag("agent/fix", "main")

	equal(t, got(w.api.Git.GetRef(ctx, owner, name, "heads/agent/fix")).GetObject().GetSHA(), tip)
	equal(t, got(w.api.Repositories.GetBranch(ctx, owner, name, "agent/fix", 0)).GetCommit().GetSHA(), tip)
	equal(t, got(w.api.Repositories.GetCommitSHA1(ctx, owner, name, "agent/fix", "")), w.repo.SHA("main"))
	commit := got(w.api.Repositories.GetCommit(ctx, owner, name, tip, nil))
	equal(t, commit.GetAuthor().GetID(), 198982749)
	equal(t, commit.Committer, nil)
	equal(t, w.get(repoPath+"/git/ref/heads/agent").status, 404)
	equal(t, w.get(repoPath+"/commits/missing").status, 422)
}

func TestRolesAndTeams(t *testing.T) {
	w := newWorld(t)
	dba := w.Team("acme/dba", "leaver")
	dba.Adopt(w.Team("acme/on-call", "pager"))
	dba.Invite("newcomer")
	dba.Remove("leaver")
	w.repo.Grant("maintain", "acme/dba").Grant("triage", "sorter", "pager")

	for login, want := range map[string]string{"pager": "write maintain", "sorter": "read triage", "newcomer": "none ", "leaver": "none "} {
		level := got(w.api.Repositories.GetPermissionLevel(t.Context(), owner, name, login))
		equal(t, level.GetPermission()+" "+level.GetRoleName(), want)
	}
	for login, want := range map[string]string{"pager": "active", "newcomer": "pending"} {
		equal(t, got(w.api.Teams.GetTeamMembershipBySlug(t.Context(), owner, "dba", login)).GetState(), want)
	}
	equal(t, w.get("/orgs/acme/teams/dba/memberships/leaver").status, 404)
}

func TestEachStepIsLaterThanTheLast(t *testing.T) {
	w := newWorld(t, Options{Lag: time.Hour})
	first, second := w.pull(w.open("a")).GetCreatedAt(), w.pull(w.open("b")).GetCreatedAt()
	equal(t, second.Sub(first.Time) >= time.Second, true)
	equal(t, second.Nanosecond(), 0)
	equal(t, second.Before(time.Now()), true)
	w.Advance(2 * time.Hour)
	equal(t, ok(http.ParseTime(w.get(repoPath).header.Get("Date"))).After(time.Now()), true)
}
