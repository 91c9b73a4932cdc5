package main

import (
	"errors"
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

func (s *story) tell() error {
	s.repo = s.gh.Repo("acme/payments").Grant("write", maintainer)
	s.Begin(s.repo, maintainer)
	s.gh.Install("acme")
	s.gh.BrowseAs(maintainer)
	fmt.Fprintf(s.out, "Task %s: an invalid IBAN must get status 422. Seven conditions were fixed before the work began.\n", example.Task)
	fmt.Fprintln(s.out, "An agent tries four times from the same commit, and no two patches are alike.")

	var pulls []*githubtest.Pull
	var runs []*artifacts.Run
	for i, name := range []string{"by-hand", "library", "other-names", "skipped-test"} {
		pull, run, err := s.attempt(i+1, name)
		if err != nil {
			return err
		}
		pulls, runs = append(pulls, pull), append(runs, run)
	}

	s.heading("The maintainer approves run 4")
	pulls[3].Approve(maintainer, "That test is out of date.")
	if _, err := s.show(pulls[3], checks.Accept); err != nil {
		return err
	}

	s.heading("Different code, the same projection")
	for i, run := range runs {
		fmt.Fprintf(s.out, "Run %d  %-8s  change %.19s…  projection %.19s…\n", i+1, run.Outcome, run.Input.ChangeDigest, run.ProjectionDigest)
	}
	if runs[0].ProjectionDigest != runs[2].ProjectionDigest || runs[0].Input.ChangeDigest == runs[2].Input.ChangeDigest {
		return errors.New("runs 1 and 3 should differ in code and be equivalent")
	}
	fmt.Fprintln(s.out, "Runs 1 and 3 are equivalent: either may be merged.")

	s.heading("The maintainer adds two conditions, proof and shortcuts, and a second task")
	s.Tighten(s.repo, maintainer)
	fmt.Fprintln(s.out, "Green tests are no longer enough. One must fail without the change, and the code must not know their answers.")
	for i, name := range []string{"hard-coded", "hollow-test"} {
		if _, _, err := s.attempt(len(runs)+i+1, name); err != nil {
			return err
		}
	}

	s.heading("Run 1 is judged again by the stricter contract, and merged")
	pulls[0].WaitCheck(conclusions[checks.Accept], "Proof")
	if _, err := s.show(pulls[0], checks.Accept); err != nil {
		return err
	}
	pulls[0].Merge(githubtest.Squash, maintainer)
	return s.unattended()
}

// attempt opens a run's pull request, has CI report on it, and shows the verdict.
func (s *story) attempt(number int, name string) (*githubtest.Pull, *artifacts.Run, error) {
	attempt, err := s.Run(name)
	if err != nil {
		return nil, nil, err
	}
	s.heading("Run %d: %s", number, attempt.Story)
	pull := s.Propose(s.repo, attempt)
	attempt.Report(pull.Run(path.Base(example.Workflow)))
	run, err := s.show(pull, checks.Outcome(attempt.Verdict))
	return pull, run, err
}

func (s *story) heading(format string, args ...any) {
	fmt.Fprintf(s.out, "\n── %s\n\n", fmt.Sprintf(format, args...))
}

var conclusions = map[checks.Outcome]string{checks.Accept: "success", checks.Reject: "failure", checks.Escalate: "action_required"}

// show waits for a verdict, verifies the run artifact that the check links to, and prints it.
func (s *story) show(pull *githubtest.Pull, want checks.Outcome) (*artifacts.Run, error) {
	check := pull.WaitCheck(conclusions[want])
	signed, err := s.download(check.DetailsURL + "/artifact")
	if err != nil {
		return nil, err
	}
	published, err := s.download(s.server + "/keys")
	if err != nil {
		return nil, err
	}
	keys, err := artifacts.ParsePublicKeys(published)
	if err != nil {
		return nil, err
	}
	run, err := artifacts.Open(signed, keys...)
	if err == nil {
		err = run.Replay()
	}
	if err != nil {
		return nil, err
	}
	digest := artifacts.Digest(signed)
	if !strings.Contains(check.Summary, digest) {
		return nil, errors.New("the check run shows another digest than its artifact has")
	}

	fmt.Fprintf(s.out, "Check run %s: %s\n%s", check.Name, check.Conclusion, report.Summarise(run).Terminal(report.Link{}))
	fmt.Fprintf(s.out, "Verified run artifact %.19s…: the signature holds, and deciding again gives %s.\n%s\n", digest, run.Outcome, check.DetailsURL)
	return run, nil
}

// download sends the maintainer's token, since the repository is private.
func (s *story) download(url string) ([]byte, error) {
	request, err := http.NewRequest(http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+s.gh.PersonalToken(maintainer))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("GET %s: %s", url, response.Status)
	}
	return io.ReadAll(response.Body)
}
