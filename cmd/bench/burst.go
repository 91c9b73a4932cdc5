package main

import (
	"fmt"
	"strings"

	"exitcheck/internal/rig/githubtest"
)

const (
	burstPulls, ciChecks = 25, 32
	furtherArtifacts     = 4
)

func burstRows(b bench) []row {
	last, lastPoints := b.burstCost(ciChecks, 0)
	halfway, halfwayPoints := b.burstCost(ciChecks/2, 0)
	sharded, _ := b.burstCost(ciChecks, furtherArtifacts)
	return []row{
		within("Calls that count, for 25 pull requests at once, each with 32 checks", last, burstPulls, 10),
		{work: "… points of GraphQL", figure: lastPoints.String()},
		within("… calls, if each has four further artifacts", sharded, burstPulls, 10+furtherArtifacts),
		within("The same, if the artifact is ready when half of the checks have ended", halfway, burstPulls, 10),
		{work: "… points of GraphQL", figure: halfwayPoints.String()},
	}
}

func (b bench) burstCost(checksBeforeArtifact, shards int) (calls, points count) {
	w := b.serve(awaitingContract())
	defer w.stop()
	spent, pointsSpent := w.installation.Spent(), w.installation.PointsSpent()
	// The server catches up after each round, so that it saves no call by lagging.
	requireVerdicts(w.burst(1, checksBeforeArtifact, shards, w.settle))
	return count(w.installation.Spent() - spent), count(w.installation.PointsSpent() - pointsSpent)
}

func jobName(n int) string { return fmt.Sprintf("job %d", n) }

// awaitingContract awaits every one of CI's checks, and its artifact.
func awaitingContract() string {
	var checks []string
	for n := range ciChecks {
		checks = append(checks, fmt.Sprintf("{name: %s, app: github-actions}", jobName(n)))
	}
	return strings.Replace(testedContract, "artifact: junit", `artifact: "junit*"`, 1) + "  - ci: {checks: [" + strings.Join(checks, ", ") + "]}\n"
}

// burst opens pull requests at once, numbered from first, and takes their CI to its end in rounds. Each shard is a further artifact.
func (w *world) burst(first, checksBeforeArtifact, shards int, afterRound func()) []*githubtest.Pull {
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
					for shard := range shards {
						run.Upload(fmt.Sprint("junit-", shard), files{"shard.xml": fmt.Sprintf(`<testsuite><testcase classname="shard" name="%d"/></testsuite>`, shard)})
					}
					run.Upload("junit", testReport(first+n)).Complete("success")
				}
				afterRound()
			}
		}
	}
	return pulls
}
