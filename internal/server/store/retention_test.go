package store

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"exitcheck/artifacts"
	"exitcheck/checks"
	"exitcheck/internal/judge/pull"
)

func TestPruningKeepsWhatIsStillNeeded(t *testing.T) {
	both(t, func(t *testing.T, s *Store) {
		ctx, cutoff := t.Context(), noon.Add(24*time.Hour)
		recent := cutoff.Add(time.Hour)
		for i, p := range []struct {
			name    string
			open    bool
			updated time.Time
			task    string
			verdict checks.Outcome
		}{
			{"abandoned", false, noon, "", checks.Reject},
			{"attempt", false, noon, "T-1", checks.Reject},
			{"checkpoint", false, noon, "", checks.Accept},
			{"just closed", false, recent, "", checks.Accept},
			{"open", true, noon, "", checks.Escalate},
			{"unmerged", false, noon, "T-1", checks.Accept},
		} {
			saved := Pull{Repository: big, Number: i + 1, Head: p.name, Open: p.open, UpdatedAt: p.updated, Judged: Judged{Notice: Notice{Body: p.name}}}
			run := Run{ID: p.name, Repository: big, Number: i + 1, Head: p.name, Task: p.task, Verdict: p.verdict, Digest: p.name, CreatedAt: noon}
			must(t, s.SavePull(ctx, saved, ""), s.SaveJudged(ctx, saved), s.SaveRun(ctx, run, nil, []string{p.name + " report", "shared"}),
				s.SaveFile(ctx, p.name+" report", strings.NewReader(""), 99), s.SaveFile(ctx, "shared", strings.NewReader(""), 99),
				s.SaveApproval(ctx, big, i+1, pull.Approval{ID: p.name, At: noon}), s.See(ctx, big, i+1, pull.Sighting{Kind: pull.SawMark, Value: "mark", At: noon}),
				s.SaveCheckRun(ctx, CheckRun{Repository: big, SHA: p.name, SentAt: noon}),
				s.SaveMergeGroup(ctx, MergeGroup{Repository: big, SHA: p.name, Number: i + 1}),
				s.SaveEvidence(ctx, Evidence{Repository: big, Run: big + int64(i), SHA: p.name, RunAt: noon}, copyOf(strings.NewReader(""))), s.KeepEvidence(ctx, big, i+1, big+int64(i)))
		}
		// A head's last run says whether it was an attempt, so none of its runs may go.
		must(t, s.SaveRun(ctx, Run{ID: "attempt, run again", Repository: big, Number: 2, Head: "attempt", Task: "T-1", Verdict: checks.Accept, Digest: "attempt", CreatedAt: noon}, nil, nil))
		must(t, s.exec(ctx, `INSERT INTO checkpoints (repository, branch, sequence, number, sha, task, run, record, created_at) VALUES ($1, 'main', 1, 3, '', '', 'checkpoint', $2, 1)`, big, []byte("{}")))
		must(t, s.exec(ctx, `UPDATE files SET created_at = $1`, instant(noon)))

		equal(t, get(s.Prune(ctx, cutoff))(t), 2)
		equal(t, column(t, s, `SELECT id FROM runs ORDER BY id`), []string{"attempt", "attempt, run again", "checkpoint", "just closed", "open"})
		equal(t, column(t, s, `SELECT digest FROM files ORDER BY digest`),
			[]string{"attempt", "attempt report", "checkpoint", "checkpoint report", "just closed", "just closed report", "open", "open report", "shared"})
		equal(t, column(t, s, `SELECT id FROM approvals ORDER BY id`), []string{"checkpoint", "just closed", "open"})
		for _, query := range []string{"sha FROM heads", "sha FROM check_runs", "sha FROM merge_groups", "sha FROM evidence", "head FROM pulls WHERE notice <> ''"} {
			equal(t, column(t, s, `SELECT `+query+` ORDER BY 1`), []string{"just closed", "open"})
		}
		equal(t, count(t, s, "sightings"), 6)
		equal(t, get(s.Pull(ctx, big, 1))(t).Head, "abandoned")
		equal(t, get(s.Prune(ctx, cutoff))(t), 0)
	})
}

func TestPruningKeepsTheNewestBaselinesWithTheirReports(t *testing.T) {
	both(t, func(t *testing.T, s *Store) {
		ctx, reportOf := t.Context(), func(run int64) string { return artifacts.Digest(fmt.Append(nil, run)) }
		save := func(branch string, run int64) {
			e := Evidence{Repository: big, Run: run, Branch: branch, RunAt: noon.Add(time.Duration(run) * time.Minute)}
			must(t, s.SaveEvidence(ctx, e, copyOf(strings.NewReader(fmt.Sprintf(`{"files":{"a.xml":%q}}`, reportOf(run))))), s.SaveFile(ctx, reportOf(run), strings.NewReader(""), 99))
		}
		save("release", 1)
		for run := range int64(8) {
			save("main", 2+run)
		}
		must(t, s.SavePull(ctx, Pull{Repository: big, Number: 1, Open: true}, ""), s.KeepEvidence(ctx, big, 1, 3))
		must(t, s.exec(ctx, `UPDATE files SET created_at = $1`, instant(noon)))

		get(s.Prune(ctx, noon.Add(time.Hour)))(t)
		equal(t, column(t, s, `SELECT run FROM evidence ORDER BY run`), []string{"1", "3", "5", "6", "7", "8", "9"})
		equal(t, []bool{notFound(s.File(ctx, reportOf(2))), notFound(s.File(ctx, reportOf(3))), notFound(s.File(ctx, reportOf(9)))}, []bool{true, false, false})
	})
}

func TestPruningWaitsForAChainThatIsBehindAndGoesPastOneBatch(t *testing.T) {
	both(t, func(t *testing.T, s *Store) {
		ctx := t.Context()
		must(t, s.Atomically(ctx, func(s *Store) error {
			for i := range pruneBatch + 1 {
				must(t, s.SaveRun(ctx, Run{ID: fmt.Sprint(i), Repository: big, CreatedAt: noon}, nil, nil))
			}
			return s.Wake(ctx, urgent, Subject{Kind: Ledger, Scope: big})
		}))
		must(t, s.Release(ctx, get(s.Claim(ctx, 0))(t), Outcome{Failed, time.Now()}))
		equal(t, get(s.Prune(ctx, time.Now()))(t), 0)
		must(t, s.exec(ctx, `DELETE FROM subjects`))
		equal(t, get(s.Prune(ctx, noon))(t), 0)
		equal(t, get(s.Prune(ctx, time.Now()))(t), pruneBatch+1)
		equal(t, count(t, s, "run_files")+count(t, s, "files"), 0)
	})
}

func TestIdleWatchesAreDropped(t *testing.T) {
	both(t, func(t *testing.T, s *Store) {
		ctx, r, left := t.Context(), Repository{ID: 1, Installation: 1}, Repository{ID: 2, Installation: 1}
		must(t, s.SaveRepository(ctx, r), s.SaveRepository(ctx, left), s.Uninstall(ctx, left),
			s.SavePull(ctx, Pull{Repository: 1, Number: 1, Head: "open", Open: true}, ""), s.SavePull(ctx, Pull{Repository: 1, Number: 2, Head: "closed"}, ""),
			s.SaveMergeGroup(ctx, MergeGroup{Repository: 1, SHA: "alive", Alive: true}), s.SaveMergeGroup(ctx, MergeGroup{Repository: 1, SHA: "dead"}),
			s.Wake(ctx, urgent, r.Subject(Commit, "woken")))
		subjects := []Subject{r.Subject(Baseline, "main"), left.Subject(Baseline, "trunk")}
		for _, sha := range []string{"open", "closed", "alive", "dead", "woken"} {
			subjects = append(subjects, r.Subject(Commit, sha))
		}
		for _, subject := range subjects {
			must(t, s.Watches(subject).Add(ctx, CheckpointTopic))
		}
		must(t, s.DropIdleWatches(ctx))
		equal(t, column(t, s, `SELECT name FROM watches ORDER BY name`), []string{"alive", "main", "open", "woken"})
	})
}
