package main

import (
	"fmt"
	"strings"

	"exitcheck/internal/rig/githubtest"
)

const (
	burstPulls, ciChecks = 25, 32
)

func burstRows(b bench) []row {
	return append(
		b.burstCalls("Calls that count, for 25 pull requests at once, each with 32 checks", ciChecks),
		b.burstCalls("The same, if the artifact is ready when half of the checks have ended", ciChecks/2)...)
}

func (b bench) burstCalls(work string, checksBeforeArtifact int) []row {
	w := b.serve(awaitingContract())
	defer w.stop()
	spent, points := w.installation.Spent(), w.installation.PointsSpent()
	// The server catches up after each round, so that it saves no call by lagging.
	requireVerdicts(w.burst(1, checksBeforeArtifact, w.settle))
	return []row{
		within(work, count(w.installation.Spent()-spent), burstPulls, 10),
		{work: "… points of GraphQL", figure: count(w.installation.PointsSpent() - points).String()},
	}
}

func jobName(n int) string { return fmt.Sprintf("job %d", n) }

// awaitingContract awaits every one of CI's checks, and its artifact.
func awaitingContract() string {
	var checks []string
	for n := range ciChecks {
		checks = append(checks, fmt.Sprintf("{name: %s, app: github-actions}", jobName(n)))
	}
	return testedContract + "  - ci: {checks: [" + strings.Join(checks, ", ") + "]}\n"
}

// burst opens pull requests at once, numbered from first, and takes their CI to its end in rounds.
func (w *world) burst(first, checksBeforeArtifact int, afterRound func()) []*githubtest.Pull {
	var pulls []*githubtest.Pull
	var runs []*githubtest.Run
	var heads []string
	w.Hold()
	for n := range burstPulls {
		pr := w.propose(first + n)
		pulls, runs, heads = append(pulls, pr), append(runs, pr.Run("ci.yml")), append(heads, pr.Head())
	}
	w.Release()
	afterRound()
	for _, state := range []string{"queued", "in_progress", "success"} {
		for job := range ciChecks {
			for _, head := range heads {
				w.repo.PostCheck(head, "github-actions", jobName(job), state)
			}
			afterRound()
			if state == "success" && job+1 == checksBeforeArtifact {
				for n, run := range runs {
					run.Upload("junit", testReport(first+n)).Complete("success")
				}
				afterRound()
			}
		}
	}
	return pulls
}
