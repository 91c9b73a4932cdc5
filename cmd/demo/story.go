package main

import (
	"fmt"
	"io"
	"net/http"
	"path"
	"strings"

	"exitcheck/artifacts"
	"exitcheck/checks"
	"exitcheck/internal/judge/report"
	"exitcheck/internal/rig/example"
	"exitcheck/internal/rig/githubtest"
)

const maintainer = "maintainer"

// A story is four attempts at one task, all from one commit, and then two that a stricter contract stops.
type story struct {
	*example.Example
	out    io.Writer
	gh     *githubtest.Server
	repo   *githubtest.Repo
	server string
}

func (s *story) tell() {
	s.repo = s.gh.Repo("acme/payments").Grant("write", maintainer)
	s.Begin(s.repo, maintainer)
	s.gh.Install("acme")
	s.gh.BrowseAs(maintainer)
	fmt.Fprintf(s.out, "Task %s: an invalid IBAN must get status 422. Seven conditions were fixed before the work began.\n", example.Task)
	fmt.Fprintln(s.out, "An agent tries four times from the same commit, and no two patches are alike.")

	var pulls []*githubtest.Pull
	var runs []*artifacts.Run
	for i, name := range []string{"by-hand", "library", "other-names", "skipped-test"} {
		pull, run := s.attempt(i+1, name)
		pulls, runs = append(pulls, pull), append(runs, run)
	}

	s.heading("The maintainer approves run 4")
	pulls[3].Approve(maintainer, "That test is out of date.")
	s.show(pulls[3], checks.Accept)

	s.heading("Different code, the same projection")
	for i, run := range runs {
		fmt.Fprintf(s.out, "Run %d  %-8s  change %.19s…  projection %.19s…\n", i+1, run.Outcome, run.Input.ChangeDigest, run.ProjectionDigest)
	}
	if runs[0].ProjectionDigest != runs[2].ProjectionDigest || runs[0].Input.ChangeDigest == runs[2].Input.ChangeDigest {
		panic(abandoned("runs 1 and 3 should differ in code and be equivalent"))
	}
	fmt.Fprintln(s.out, "Runs 1 and 3 are equivalent: either may be merged.")

	s.heading("The maintainer adds two conditions, proof and shortcuts, and a second task")
	s.Tighten(s.repo, maintainer)
	fmt.Fprintln(s.out, "Green tests are no longer enough. One must fail without the change, and the code must not know their answers.")
	for i, name := range []string{"hard-coded", "hollow-test"} {
		s.attempt(len(runs)+i+1, name)
	}

	s.heading("Run 1 is judged again by the stricter contract, and merged")
	pulls[0].WaitCheck(conclusions[checks.Accept], "Proof")
	s.show(pulls[0], checks.Accept)
	pulls[0].Merge(githubtest.Squash, maintainer)
	s.unattended()
}

// attempt opens a run's pull request, has CI report on it, and shows the verdict.
func (s *story) attempt(number int, name string) (*githubtest.Pull, *artifacts.Run) {
	attempt := must(s.Run(name))
	s.heading("Run %d: %s", number, attempt.Story)
	pull := s.Propose(s.repo, attempt)
	attempt.Report(pull.Run(path.Base(example.Workflow)))
	return pull, s.show(pull, checks.Outcome(attempt.Verdict))
}

func (s *story) heading(format string, args ...any) {
	fmt.Fprintf(s.out, "\n── %s\n\n", fmt.Sprintf(format, args...))
}

var conclusions = map[checks.Outcome]string{checks.Accept: "success", checks.Reject: "failure", checks.Escalate: "action_required"}

// show waits for a verdict, verifies the run artifact that the check links to, and prints it.
func (s *story) show(pull *githubtest.Pull, want checks.Outcome) *artifacts.Run {
	shown := pull.WaitCheck(conclusions[want])
	signed := s.download(shown.DetailsURL + "/artifact")
	keys := must(artifacts.ParsePublicKeys(s.download(s.server + "/keys")))
	run := must(artifacts.Open(signed, keys...))
	check(run.Replay())
	digest := artifacts.Digest(signed)
	if !strings.Contains(shown.Summary, digest) {
		panic(abandoned("the check run shows another digest than its artifact has"))
	}
	fmt.Fprintf(s.out, "Check run %s: %s\n%s", shown.Name, shown.Conclusion, report.Summarise(run).Terminal(report.Link{}))
	fmt.Fprintf(s.out, "Verified run artifact %.19s…: the signature holds, and deciding again gives %s.\n%s\n", digest, run.Outcome, shown.DetailsURL)
	return run
}

// download sends the maintainer's token, since the repository is private.
func (s *story) download(url string) []byte {
	request := must(http.NewRequest(http.MethodGet, url, nil))
	request.Header.Set("Authorization", "Bearer "+s.gh.PersonalToken(maintainer))
	response, err := http.DefaultClient.Do(request)
	check(err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		panic(abandoned("GET " + url + ": " + response.Status))
	}
	return must(io.ReadAll(response.Body))
}
