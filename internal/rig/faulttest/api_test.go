package faulttest

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"exitcheck/internal/rig/githubtest"
	"exitcheck/internal/server"
)

func TestALateCommentIsNotMadeAgain(t *testing.T) {
	t.Parallel()
	w := start(t, scoped)
	w.Inject(fault{Kind: githubtest.LateWrite, Calls: "POST /comments", Times: 1, For: 3 * time.Second})
	pr := w.open("Makefile")
	w.Wait("the comment to be sent", func() bool { return len(w.Calls().Matching("POST /comments")) > 0 })
	pr.Push(commit{Files: files{"src/a.go": ""}, Delete: []string{"Makefile"}})
	if pr.WaitComment("Accepted"); len(pr.Comments()) != 1 {
		t.Errorf("comments: %+v", pr.Comments())
	}
}

func TestACommentThatIsSlowToBeMadeIsBroughtUpToDate(t *testing.T) {
	t.Parallel()
	w := start(t, tested)
	slow := w.Inject(fault{Kind: githubtest.Hang, Calls: "GET /comments", Times: 1})
	pr := w.open("Makefile")
	slow.WaitHit()
	pr.Push(commit{Files: files{"src/a.go": ""}, Delete: []string{"Makefile"}})
	link := pr.WaitCheck("in_progress").DetailsURL
	w.Until("the wait to be stored", func() bool {
		p, err := w.Store.Pull(t.Context(), w.repo.ID, pr.Number)
		return err == nil && !p.Judged.Notice.Worthy
	})
	slow.Lift()
	pr.WaitComment(link)
}

func TestALastingFaultIsShownWithItsCauseAndThenGoes(t *testing.T) {
	t.Parallel()
	w := start(t, scoped, func(c *server.Config, _ *githubtest.Options) { c.EvidenceTimeout = 25 * time.Second })
	merged := w.open("src/merged.go")
	merged.WaitCheck("success")
	outage := w.Inject(fault{Kind: githubtest.Fail, Calls: "GET /pulls/", Status: http.StatusServiceUnavailable})
	merged.Merge(githubtest.Squash, maintainer)
	pr := w.open("src/a.go")
	upper := w.repo.Open(githubtest.Proposal{Base: pr.Branch(), Files: files{"src/b.go": "b"}})
	if pending := pr.WaitCheck("in_progress", "cannot judge this commit yet", "503"); strings.Contains(pending.Summary, "Re-run") {
		t.Errorf("a pending check has no such button: %s", pending)
	}
	w.repo.WaitCheck(upper.Head(), "exitcheck (preview)", "in_progress", "cannot judge this commit yet")
	if required := upper.Check(); required.State() != "" {
		t.Errorf("a preview got the required check: %s", required)
	}
	check := pr.WaitCheck("failure", "cannot judge this commit", "503", "no verdict")
	outage.Lift()
	check.Rerun(maintainer)
	pr.WaitCheck("success")
	w.onlyShowed(merged, "success")
}

func TestAPassingFaultNeverBecomesAVerdict(t *testing.T) {
	t.Parallel()
	w := start(t, tested)
	w.Server.Repo("acme/.github").Push("main", commit{Files: files{"exitcheck.yml": "version: 1\n"}})
	for i, f := range []fault{
		{Kind: githubtest.Fail, Calls: "GET /pulls/", Times: 5, Status: http.StatusInternalServerError},
		{Kind: githubtest.Fail, Calls: "GET /pulls/", Times: 1, Status: http.StatusUnauthorized},
		{Kind: githubtest.Fail, Calls: "GET /runs", Times: 4},
		{Kind: githubtest.Fail, Calls: "GET /.github/contents", Times: 4},
		{Kind: githubtest.Fail, Calls: "git", Times: 1},
		{Kind: githubtest.Fail, Calls: "download", Times: 4, Status: http.StatusServiceUnavailable},
		{Kind: githubtest.Fail, Calls: "GET /zip", Times: 1, Status: http.StatusNotFound},
		{Kind: githubtest.Fail, Calls: "PATCH /check-runs", Times: 1},
		{Kind: githubtest.CutOff, Calls: "git", Times: 1},
		{Kind: githubtest.CutOff, Calls: "download", Times: 4},
		{Kind: githubtest.CutOff, Calls: "GET /artifacts", Times: 4},
		{Kind: githubtest.Hang, Calls: "download", Times: 1, For: time.Second},
	} {
		pr := w.open(fmt.Sprintf("src/%d.go", i))
		pr.WaitCheck("in_progress")
		w.Settle()
		injected := w.Inject(f)
		finish(pr.Run("ci.yml"), true)
		pr.WaitCheck("success")
		if injected.Lift(); injected.Hits() == 0 {
			t.Errorf("%+v struck nothing", f)
		}
		w.onlyShowed(pr, "in_progress", "success")
	}
}

func TestACallThatIsNeverAnsweredIsGivenUp(t *testing.T) {
	t.Parallel()
	w := start(t, scoped)
	w.Inject(fault{Kind: githubtest.Hang, Calls: "GET /pulls/", Times: 1})
	// Meanwhile the turn outlasts a lease, and must keep its subject.
	pr := w.open("src/a.go")
	pr.WaitCheck("success")
	w.onlyShowed(pr, "success")
	if reads := w.Calls().Matching("GET /pulls/"); len(reads) != 2 {
		t.Errorf("reads:%s", reads)
	}
}

func TestABurstOfFailuresInOneMomentIsNotShown(t *testing.T) {
	t.Parallel()
	w := start(t, scoped)
	pr := w.open("src/a.go")
	pr.WaitComment("Accepted")
	outage := w.Inject(fault{Kind: githubtest.Fail, Calls: "GET /pulls/", Status: http.StatusBadRequest, Times: 6})
	began := time.Now()
	for i := 0; outage.Hits() < outage.Times; i++ {
		pr.SetBody(fmt.Sprint("Edit ", i))
	}
	pr.SetBody("The last edit")
	w.recovers()
	if time.Since(began) < 10*time.Second { // or else it was no moment
		w.onlyShowed(pr, "success")
	}
}

func TestArtifactsThatAreListedLateAreLookedForAgain(t *testing.T) {
	t.Parallel()
	w := start(t, tested)
	pr := w.open("src/a.go")
	run := pr.Run("ci.yml").Upload("junit", report(true))
	list := run.Unlist()
	run.Complete("success")
	pr.WaitCheck("failure", "has no artifact that matches")
	w.Settle()
	list()
	w.chore("sweep")
	pr.WaitCheck("success")
}

func TestARateLimitIsWaitedOutInSilence(t *testing.T) {
	t.Parallel()
	w := start(t, scoped)
	other := w.Repo("other/shop", scoped)
	for _, kind := range []githubtest.FaultKind{githubtest.PrimaryLimit, githubtest.SecondaryLimit} {
		for _, status := range []int{http.StatusForbidden, http.StatusTooManyRequests} {
			before := len(w.Calls())
			limit := w.Inject(fault{Kind: kind, Status: status, Calls: "POST acme/payments/check-runs", Times: 1, For: 2 * time.Second})
			pr := w.open(fmt.Sprint("src/", kind, status))
			limit.WaitHit()
			w.Settle()
			pr.SetBody("News while the limit lasts.")
			other.Open(proposal{By: agent, Files: files{fmt.Sprint("src/", kind, status): ""}}).WaitCheck("success")
			pr.WaitComment("Accepted")
			w.onlyShowed(pr, "success")
			if refused := slices.DeleteFunc(w.Calls()[before:], func(c githubtest.Call) bool { return c.Status != status }); len(refused) != 1 {
				t.Errorf("%s as %d: it went on calling:%s", kind, status, refused)
			}
		}
	}
	if log := w.log.String(); strings.Contains(log, "will try again") || !strings.Contains(log, "rate limited") {
		t.Error("a rate limit was logged as another fault")
	}
}

func TestBackgroundWorkLeavesTheLastOfTheRateLimit(t *testing.T) {
	t.Parallel()
	const limit = 100
	w := start(t, scoped, func(_ *server.Config, o *githubtest.Options) { o.RateLimit = limit })
	installation, pr := w.Installation("acme"), w.open("src/a.go")
	pr.WaitComment("Accepted")
	token := http.Header{"Authorization": {"Bearer " + installation.Token()}}
	for installation.Spent() < limit*85/100 {
		send(t, http.MethodGet, w.APIURL()+"/repos/acme/payments", token, nil)
	}
	pr.SetBody("Escalate: so that the server sees what is left")
	pr.WaitComment(pr.WaitCheck("action_required").DetailsURL)
	before := len(w.Calls())
	w.chore("sweep")
	if calls := w.Calls()[before:].Matching("acme"); len(calls) > 0 {
		t.Errorf("the sweep called:%s", calls)
	}
	w.open("Makefile").WaitCheck("failure")
}

func TestBackgroundWorkResumesWhenTheRateLimitResets(t *testing.T) {
	t.Parallel()
	w := start(t, scoped)
	w.Disrupt(githubtest.DeliveryFaults{Lose: 1})
	pr := w.open("Makefile")
	limit := w.Inject(fault{Kind: githubtest.PrimaryLimit, Times: 1})
	w.chore("sweep")
	pr.WaitCheck("failure")
	if limit.Hits() != 1 {
		t.Error("the sweep met no limit")
	}
}

func TestTokensThatEndEarlyAreReplaced(t *testing.T) {
	t.Parallel()
	w := start(t, scoped)
	w.ExpireTokens()
	first := w.open("src/a.go")
	first.WaitComment("Accepted")
	w.ExpireTokens()
	w.repo.Push("main", commit{Files: files{".github/exitcheck.yml": strings.ReplaceAll(scoped, "src/", "lib/")}}) // git is called first
	first.WaitCheck("failure")
	w.onlyShowed(first, "success", "failure")
}

func TestALongFirstCloneDoesNotStarveTheOwnersOtherRepositories(t *testing.T) {
	t.Parallel()
	w := start(t, scoped)
	hang := w.Inject(fault{Kind: githubtest.Hang, Calls: "git acme/large"})
	large := w.Server.Repo("acme/large")
	large.Push("main", commit{Files: files{".github/exitcheck.yml": scoped}})
	var behind []*githubtest.Pull
	for i := range 9 { // more than an installation has workers
		behind = append(behind, large.Open(proposal{By: agent, Files: files{fmt.Sprint("src/", i): ""}}))
	}
	w.open("src/a.go").WaitCheck("success")
	if hang.Hits() != 1 {
		t.Errorf("it had to wait for the clone to fail:%s", w.Calls().Matching(hang.Calls))
	}
	hang.Lift()
	for _, pr := range behind {
		if pr.WaitCheck("success"); len(large.CheckHistory(pr.Head(), githubtest.CheckName)) != 1 {
			t.Errorf("the wait was shown as a fault: %v", large.CheckHistory(pr.Head(), githubtest.CheckName))
		}
	}
}

func TestAnInstallationThatHangsDoesNotStarveAnother(t *testing.T) {
	t.Parallel()
	w := start(t, scoped)
	other := w.Repo("other/shop", scoped)
	hang := w.Inject(fault{Kind: githubtest.Hang, Calls: "GET acme/payments/pulls/"})
	var stuck []*githubtest.Pull
	for i := range 18 { // more than there are workers
		stuck = append(stuck, w.open(fmt.Sprint("src/", i)))
	}
	other.Open(proposal{By: agent, Files: files{"src/a.go": ""}}).WaitCheck("success")
	if begun := slices.CompactFunc(w.Calls().Matching(hang.Calls), func(a, b githubtest.Call) bool { return a.Path == b.Path }); len(begun) >= len(stuck) {
		t.Errorf("the other installation had to wait its turn behind:%s", begun)
	}
	for _, pr := range stuck[1:] {
		pr.Close()
	}
	hang.Lift()
	stuck[0].WaitCheck("success")
}
