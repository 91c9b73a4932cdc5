package store

import (
	"crypto/rand"
	"encoding/json"
	"io"
	"strings"
	"testing"
	"time"

	"exitcheck/checks"
	"exitcheck/internal/judge/pull"
)

func TestSettingsAndKeys(t *testing.T) {
	both(t, func(t *testing.T, s *Store) {
		ctx := t.Context()
		must(t, s.Ping(ctx), s.SaveSetting(ctx, "a", "1"), s.SaveSetting(ctx, "a", "2"))
		equal(t, []string{get(s.Setting(ctx, "a"))(t), get(s.Setting(ctx, "b"))(t)}, []string{"2", ""})
		must(t, s.SavePublicKey(ctx, "old"), s.SavePublicKey(ctx, "new"), s.SavePublicKey(ctx, "old"))
		equal(t, get(s.PublicKeys(ctx))(t), []string{"new", "old"})
	})
}

func TestRepositoriesComeMoveAndGo(t *testing.T) {
	both(t, func(t *testing.T, s *Store) {
		ctx := t.Context()
		r := Repository{ID: big, Installation: big + 1, Owner: "Acme", Name: "pay", DefaultBranch: "main", Installed: true, Surveyed: "tip"}
		must(t, json.Unmarshal([]byte(`[["release/*", "!release/old"], []]`), &r.Guarded))
		p := Pull{Repository: big, Number: 1, Head: "h", Open: true, Judged: Judged{Digest: "d"}}
		must(t, s.SaveRepository(ctx, r), s.SaveSurvey(ctx, r), s.SavePull(ctx, p, ""), s.SaveJudged(ctx, p))
		equal(t, get(s.RepositoryNamed(ctx, "acme/PAY"))(t), r)
		equal(t, notFound(s.RepositoryNamed(ctx, awkward)) && notFound(s.Repository(ctx, 1)), true)

		moved := r
		moved.Installation, moved.Owner = big+2, "other"
		must(t, s.SaveRepository(ctx, moved), s.Uninstall(ctx, r))
		equal(t, get(s.Repositories(ctx, big+2))(t), []Repository{moved})
		equal(t, get(s.Installations(ctx))(t), []int64{big + 2})
		equal(t, get(s.Pull(ctx, big, 1))(t).Judged.Digest, "d")

		must(t, s.Uninstall(ctx, moved))
		moved.Installed, moved.Surveyed = false, ""
		equal(t, get(s.Repository(ctx, big))(t), moved)
		equal(t, len(get(s.Installations(ctx))(t))+len(get(s.Repositories(ctx, big+2))(t)), 0)
		equal(t, get(s.Pull(ctx, big, 1))(t).Judged.Digest, "")
	})
}

func TestAPullRequestKeepsItsLatestStateInAnyOrder(t *testing.T) {
	both(t, func(t *testing.T, s *Store) {
		ctx := t.Context()
		early := Pull{Repository: big, Number: 7, Head: "one", HeadRef: awkward, BaseRef: "main", Open: true, UpdatedAt: noon}
		late, closed := early, early
		late.Head, late.UpdatedAt = "two", noon.Add(time.Minute)
		late.Judged = Judged{"digest", "stamp", []string{"T-1"}, Notice{"body\x00", true, []string{"@acme/dba"}, "head", "url"}, "tip", big}
		late.Comment, late.Swept = PullComment{big, "c", noon}, "ci"
		closed.Number, closed.Open = 8, false
		must(t, s.SavePull(ctx, late, ""), s.SavePull(ctx, early, ""), s.SavePull(ctx, closed, ""),
			s.SaveJudged(ctx, late), s.SaveJudged(ctx, early), s.SaveComment(ctx, late), s.SaveSwept(ctx, big, 7, "ci"))
		late.HeadRef, closed.HeadRef = tamed, tamed
		equal(t, get(s.OpenPulls(ctx, big))(t), []Pull{late})
		equal(t, get(s.PullsWithHead(ctx, big, "one"))(t), []Pull{late, closed})
		equal(t, get(s.Pull(ctx, big, 9))(t), Pull{})

		head := Head{Repository: big, Number: 7, SHA: "two", FirstSeen: noon, Pusher: "first", Clocks: pull.Clocks{WaitingFor: "w", WaitingSince: noon, EscalatedSince: noon}}
		early.Head = "two"
		must(t, s.SavePull(ctx, early, "first"), s.SavePull(ctx, late, "second"), s.SaveClocks(ctx, big, 7, "two", head.Clocks))
		equal(t, get(s.Head(ctx, big, 7, "two"))(t), head)
		equal(t, get(s.Head(ctx, big, 7, "three"))(t), Head{})

		away := late
		away.Head, head.Clocks = "three", pull.Clocks{}
		must(t, s.SavePull(ctx, away, ""), s.SavePull(ctx, late, ""))
		equal(t, get(s.Head(ctx, big, 7, "two"))(t), head) // a head that comes back has its whole time again
	})
}

func TestADestroyedMergeGroupStaysSo(t *testing.T) {
	both(t, func(t *testing.T, s *Store) {
		ctx := t.Context()
		live := MergeGroup{big, "a", 1, "ref", "base", "main", true}
		must(t, s.SaveMergeGroup(ctx, live), s.SaveMergeGroup(ctx, live))
		must(t, s.SaveMergeGroup(ctx, MergeGroup{Repository: big, SHA: "b"}), s.SaveMergeGroup(ctx, MergeGroup{Repository: big, SHA: "b", Alive: true}))
		equal(t, get(s.MergeGroups(ctx, big))(t), []MergeGroup{live})
	})
}

func TestSightingsAndApprovalsKeepTheFirstAccount(t *testing.T) {
	both(t, func(t *testing.T, s *Store) {
		ctx, later := t.Context(), noon.Add(time.Hour)
		must(t, s.See(ctx, big, 1, pull.Sighting{Kind: pull.SawMark, Value: awkward, At: later}, pull.Sighting{Kind: pull.SawLabel, Value: "ai", At: later}), s.See(ctx, big, 2, pull.Sighting{Kind: pull.SawLabel, Value: "other", At: noon}))
		must(t, s.See(ctx, big, 1, pull.Sighting{Kind: pull.SawMark, Value: awkward, At: noon}, pull.Sighting{Kind: pull.SawLabel, Value: "ai", At: later.Add(time.Hour)}))
		equal(t, get(s.Sightings(ctx, big, 1))(t), pull.Sightings{{Kind: pull.SawMark, Value: tamed, At: noon}, {Kind: pull.SawLabel, Value: "ai", At: later}})

		first := pull.Approval{ID: "1", Login: "maintainer", Bot: true, Head: "head", Run: "run", Waiver: awkward, At: noon}
		must(t, s.SaveApproval(ctx, big, 1, first), s.SaveApproval(ctx, big, 1, pull.Approval{ID: "1", Head: "moved"}))
		first.Waiver = tamed
		equal(t, get(s.Approvals(ctx, big, 1))(t), []pull.Approval{first})
	})
}

// A description can name a task of any length, and PostgreSQL indexes no more than a third of a page.
func TestALongSightingIsNoFault(t *testing.T) {
	both(t, func(t *testing.T, s *Store) {
		var long strings.Builder
		for range 1000 {
			long.WriteString(rand.Text())
		}
		must(t, s.See(t.Context(), big, 1, pull.Sighting{Kind: pull.SawClaim, Value: long.String(), At: noon}), s.Watches(commit(1, "a")).Add(t.Context(), CheckTopic("a", long.String())))
		equal(t, len(get(s.Sightings(t.Context(), big, 1))(t)), 1)
	})
}

func TestRunsAndTheirFiles(t *testing.T) {
	both(t, func(t *testing.T, s *Store) {
		ctx := t.Context()
		var runs []Run
		for i, r := range []Run{
			{ID: "own", Number: 1, Head: "h", Overview: Overview{Title: "é\x00", Measures: Measures{Stopped: []string{"Scope"}, Took: time.Second}}},
			{ID: "same task", Number: 2, Head: "h", Task: "T-1", Preview: true},
			{ID: "no task", Number: 3},
			{ID: "group", Number: 1, Task: "T-1", MergeGroup: true},
		} {
			r.Repository, r.Verdict, r.Digest, r.CreatedAt = big, checks.Reject, "digest of "+r.ID, noon.Add(time.Duration(i)*time.Second)
			must(t, s.SaveRun(ctx, r, []byte("\x00\xff"+r.ID), []string{"report", "report"}))
			runs = append(runs, r)
		}
		must(t, s.MarkShown(ctx, "own", noon.Add(time.Minute)), s.MarkShown(ctx, "own", noon), s.MarkShown(ctx, "own", noon.Add(time.Hour)))
		runs[0].ShownAt = noon
		equal(t, get(s.Run(ctx, "own"))(t), runs[0])
		equal(t, get(s.RunsOfHead(ctx, big, "h"))(t), []Run{runs[1], runs[0]})
		equal(t, get(s.Attempts(ctx, big, 1, "T-1"))(t), runs[:2])
		equal(t, get(s.Attempts(ctx, big, 1, ""))(t), runs[:1])

		must(t, s.SaveFile(ctx, "report", strings.NewReader("small"), 100), s.SaveFile(ctx, "large", strings.NewReader("large"), 3))
		equal(t, string(get(s.File(ctx, "digest of own"))(t))+string(get(s.File(ctx, "report"))(t)), "\x00\xffownsmall")
		equal(t, notFound(s.File(ctx, "large")) && notFound(s.File(ctx, awkward)) && notFound(s.Run(ctx, awkward)), true)
	})
}

func TestEvidence(t *testing.T) {
	both(t, func(t *testing.T, s *Store) {
		ctx := t.Context()
		first := Evidence{big, "need", big, 1, "sha", "main", "https://example.com", noon}
		second, head := first, first
		second.Attempt = 2
		head.Run, head.Branch = big+1, ""
		must(t, s.SaveEvidence(ctx, first, copyOf(strings.NewReader("one"))), s.SaveEvidence(ctx, first, copyOf(strings.NewReader("again"))), s.SaveEvidence(ctx, head, copyOf(strings.NewReader(""))))
		equal(t, notFound(s.Parsed(ctx, second)), true)
		must(t, s.SaveEvidence(ctx, second, copyOf(strings.NewReader("two"))))
		equal(t, string(get(io.ReadAll(get(s.Parsed(ctx, first))(t)))(t)), "one")
		equal(t, get(s.Baselines(ctx, big, "need", 9))(t), []Evidence{second, first})
		equal(t, get(s.Baselines(ctx, big, "need", 1))(t), []Evidence{second})
	})
}

func TestADoubtOutlivesAWriteThatDidNotKnowOfIt(t *testing.T) {
	both(t, func(t *testing.T, s *Store) {
		ctx := t.Context()
		read := func() CheckRun { return get(s.CheckRuns(ctx, big, "sha"))(t)[0] }
		c := CheckRun{Repository: big, SHA: "sha", Name: "exitcheck", ID: big, ExternalID: "run", Completed: true, SentAt: noon}
		must(t, s.SaveCheckRun(ctx, c))
		equal(t, read(), c)

		must(t, s.DoubtCheckRuns(ctx, big, "sha"), s.SaveCheckRun(ctx, c))
		doubted := read()
		equal(t, doubted.UnsureUntil.IsZero(), false)
		doubted.UnsureUntil = time.Time{}
		must(t, s.SaveCheckRun(ctx, doubted), s.ForgetCheckRuns(ctx, big, "sha"))
		c.ExternalID = ""
		equal(t, read(), c)

		c.UnsureUntil = noon
		must(t, s.SaveCheckRun(ctx, c), s.DoubtCheckRuns(ctx, big, "sha"))
		equal(t, read(), c)
	})
}

func TestNewsWakesOnlyThoseToWhomItMatters(t *testing.T) {
	both(t, func(t *testing.T, s *Store) {
		ctx, r := t.Context(), Repository{ID: big, Installation: 1}
		must(t, s.SaveRepository(ctx, r))
		wakes := func(topic Topic, news News) bool {
			must(t, s.exec(ctx, `DELETE FROM subjects`), s.WakeWatchers(ctx, urgent, r, topic, news))
			return count(t, s, "subjects") == 1
		}
		ci, lint, build, branch := WorkflowTopic("a", "ci.yml"), CheckTopic("a", "lint it"), CheckTopic("a", awkward), BranchTopic("main")
		w := s.Watches(r.Subject(Commit, "a"))
		must(t, w.Add(ctx, ci), w.Add(ctx, branch))
		equal(t, []bool{wakes(ci, Started), wakes(branch, Changed), wakes(lint, Changed)}, []bool{true, true, false})

		w.Drop(branch)
		for _, topic := range []Topic{ci, lint, build} {
			w.Keep(topic, true)
		}
		must(t, w.Commit(ctx))
		equal(t, []bool{wakes(ci, Started), wakes(branch, Changed), wakes(lint, Succeeded)}, []bool{false, false, false})
		equal(t, []bool{wakes(ci, Changed), wakes(build, Changed), wakes(build, Succeeded), wakes(lint, Started)}, []bool{true, true, true, true})
		equal(t, get(s.WatchedCI(ctx, big))(t), map[string]CI{"a": {Workflows: []string{"ci.yml"}, Checks: []string{tamed, "lint it"}}})
	})
}

func TestNewsIsWrittenOnceForEachLook(t *testing.T) {
	both(t, func(t *testing.T, s *Store) {
		ctx, r, topic := t.Context(), Repository{ID: big, Installation: 1}, BranchTopic("main")
		subject := r.Subject(Commit, "a")
		must(t, s.SaveRepository(ctx, r), s.Watches(subject).Add(ctx, topic))
		tell := func(s *Store, delivery string) error {
			return s.WakeWatchers(ctx, Cause{Urgent: true, Delivery: delivery}, r, topic, Changed)
		}

		must(t, s.Wake(ctx, Cause{}, subject), tell(s, "makes it urgent"), tell(s, "adds nothing"))
		turn := get(s.Claim(ctx, 1))(t)
		equal(t, turn.Cause, Cause{Urgent: true, Delivery: "makes it urgent"})

		must(t, tell(s, "comes during the look"), s.Release(ctx, turn, Outcome{Result: Done}))
		turn = get(s.Claim(ctx, 1))(t)
		equal(t, turn.Delivery, "comes during the look")

		must(t, s.Release(ctx, turn, Outcome{Result: Done}), tell(s, "wakes it"))
		must(t, s.Atomically(ctx, func(s *Store) error { return tell(s, "is not yet committed") }))
		equal(t, get(s.Claim(ctx, 1))(t).Delivery, "is not yet committed")
	})
}

func TestTwoLastSuccessesAtOnceWake(t *testing.T) {
	both(t, func(t *testing.T, s *Store) {
		ctx, r := t.Context(), Repository{ID: big, Installation: 1}
		must(t, s.SaveRepository(ctx, r))
		const heads = 20
		for range heads {
			sha := rand.Text()
			w := s.Watches(r.Subject(Commit, sha))
			w.Keep(CheckTopic(sha, "a"), true)
			w.Keep(CheckTopic(sha, "b"), true)
			must(t, w.Commit(ctx))
			told := make(chan error)
			go func() { told <- s.WakeWatchers(ctx, urgent, r, CheckTopic(sha, "a"), Succeeded) }()
			must(t, s.WakeWatchers(ctx, urgent, r, CheckTopic(sha, "b"), Succeeded), <-told)
		}
		equal(t, count(t, s, "subjects"), heads)
	})
}
