package faulttest

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"exitcheck/internal/rig/githubtest"
	"exitcheck/internal/rig/storetest"
)

func TestAKilledTurnResumes(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, databaseURL string) {
		c := newCluster(t, databaseURL, githubtest.Options{})
		// The other replica is down until the first is killed, so that the first has the turn.
		victim, heir := c.replicas[0], c.replicas[len(c.replicas)-1]
		if heir != victim {
			heir.kill()
		}
		c.DeliverTo(victim.address.Load().String() + "/webhook")
		repo := c.repo("acme/payments", scoped)
		c.Install("acme")
		hang := c.Inject(fault{Kind: githubtest.Hang, Calls: "POST /check-runs"})
		pr := repo.Open(proposal{By: agent, Files: files{"Makefile": "all:"}})
		hang.WaitHit()

		c.DeliverTo()
		victim.kill()
		killed := time.Now()
		heir.start()
		c.Wait("the write to be sent again", func() bool { return hang.Hits() > 1 })
		t.Logf("work resumed %.1f s after kill -9", time.Since(killed).Seconds())
		hang.Lift()
		pr.WaitComment(pr.WaitCheck("failure").DetailsURL)
		if runs := repo.Checks(pr.Head()); len(runs) != 1 || len(runs[0].Annotations) != 1 {
			t.Errorf("check runs: %v", runs)
		}
	})
}

func TestSIGTERMDrains(t *testing.T) {
	t.Parallel()
	c := newCluster(t, "", githubtest.Options{})
	repo, server := c.repo("acme/payments", scoped), c.replicas[0]
	c.Install("acme")
	hang := c.Inject(fault{Kind: githubtest.Hang, Calls: "POST /check-runs"})
	inHand := repo.Open(proposal{By: agent, Files: files{"src/a.go": ""}})
	hang.WaitHit()

	server.terminate()
	until(t, "/readyz to say so", func() bool { return statusOf(t, c.url+"/readyz") == http.StatusServiceUnavailable })
	delivered := len(c.Deliveries())
	repo.Open(proposal{By: agent, Files: files{"Makefile": ""}})
	for _, delivery := range c.Deliveries()[delivered:] {
		if delivery.Status != http.StatusAccepted {
			t.Errorf("while draining, %s got %d", delivery.Event, delivery.Status)
		}
	}
	hang.Lift()
	if status := server.wait(); status != 0 || inHand.Check().State() != "success" || strings.Contains(c.log.String(), "will try again") {
		t.Errorf("exit status %d, and the check in hand: %s", status, inHand.Check())
	}
	server.start()
	repo.WaitCheck("refs/pull/2/head", githubtest.CheckName, "failure")
	inHand.WaitComment("Accepted")
}

func TestACommitThatKillsTheServerTwiceIsSetAside(t *testing.T) {
	t.Parallel()
	c := newCluster(t, "", githubtest.Options{})
	repo, server := c.repo("acme/payments", scoped), c.replicas[0]
	c.Install("acme")
	repo.Open(proposal{By: agent, Files: files{"src/first.go": ""}}).WaitComment("Accepted")

	// The server dies whenever it reads the second pull request. The first time, it has the third in hand too.
	deadly, slow := c.Inject(fault{Kind: githubtest.Hang, Calls: "/pulls/2"}), c.Inject(fault{Kind: githubtest.Hang, Calls: "/pulls/3"})
	killer := repo.Open(proposal{By: agent, Files: files{"src/killer.go": ""}})
	bystander := repo.Open(proposal{By: agent, Files: files{"src/bystander.go": ""}})
	deadly.WaitHit()
	slow.WaitHit()
	server.kill()
	slow.Lift()
	hits := deadly.Hits()
	server.start()
	c.Wait("the second reading", func() bool { return deadly.Hits() > hits })
	server.kill()
	hits = deadly.Hits()
	server.start()
	server.await()

	check := killer.WaitCheck("failure", "died 2 times", "press Re-run")
	bystander.WaitCheck("success")
	killer.SetBody("No edit, and no restart, gives it another turn.")
	server.terminate()
	server.wait()
	server.start()
	server.await()
	repo.Open(proposal{By: agent, Files: files{"src/later.go": ""}}).WaitCheck("success")
	if history := repo.CheckHistory(bystander.Head(), githubtest.CheckName); deadly.Hits() > hits || len(history) != 1 {
		t.Errorf("%d more readings, and the bystander's checks: %v", deadly.Hits()-hits, history)
	}

	deadly.Lift()
	check.Rerun(maintainer)
	killer.WaitCheck("success")
}

func TestACommitThatIsSetAsideAndNoLongerProposedIsNotLeftPending(t *testing.T) {
	t.Parallel()
	c := newCluster(t, "", githubtest.Options{})
	repo, server := c.repo("acme/payments", tested), c.replicas[0]
	c.Install("acme")
	pr := repo.Open(proposal{By: agent, Files: files{"src/first.go": ""}})
	pr.WaitCheck("in_progress")

	deadly := c.Inject(fault{Kind: githubtest.Hang, Calls: "/pulls/1"})
	pr.Close()
	for hits := range 2 {
		c.Wait("another reading", func() bool { return deadly.Hits() > hits })
		server.kill()
		server.start()
	}
	pr.WaitCheck("cancelled")
}
