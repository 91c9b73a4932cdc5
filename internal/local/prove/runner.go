package prove

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"exitcheck/change"
	"exitcheck/checks"
	"exitcheck/contract"
	"exitcheck/formats/testreport"
	"exitcheck/internal/judge/evidence"
	"exitcheck/internal/judge/git"
	"exitcheck/internal/judge/report"
	"exitcheck/text"
)

// A runner runs the tests, and keeps their reports as evidence.
type runner struct {
	Request
	tree       *git.Worktree
	base, head string
	changes    []change.File
	tests      contract.Patterns
	made       map[string]checks.Evidence
}

const baselineRun = "baseline"

func (r *runner) evidence(_ context.Context, need checks.Need) (head, baseline checks.Evidence, err error) {
	return r.made[need.Name], r.made[baselineRun], nil
}

type corner struct {
	name, title string
	commit      string
	replaced    map[string]change.Entry
}

func (r *runner) runAll(ctx context.Context) error {
	oldTests, newTests := map[string]change.Entry{}, map[string]change.Entry{}
	for _, f := range r.changes {
		if r.tests.Match(f.Path) {
			oldTests[f.Path], newTests[f.Path] = f.Before, f.After
		}
	}
	corners := []corner{{baselineRun, "the base's tests on the base's code", r.base, nil}}
	files, err := r.Repo.List(ctx, r.base, nil, true)
	if err != nil {
		return err
	}
	hadTests := slices.ContainsFunc(slices.Collect(maps.Keys(files)), r.tests.Match)
	if len(newTests) > 0 {
		corners = append(corners, corner{oldCodeRun, "your tests on the base's code", r.base, newTests})
	}
	if len(newTests) > 0 && hadTests {
		corners = append(corners, corner{oldTestsRun, "the base's tests on your code", r.head, oldTests})
	}
	// The head is last, so that what the command builds and git ignores belongs to it afterwards.
	corners = append(corners, corner{headRun, "your tests on your code", r.head, nil})

	for i, c := range corners {
		fmt.Fprintf(r.Progress, "[%d/%d] Running %s ... ", i+1, len(corners), c.title)
		started := time.Now()
		found, said, err := r.run(ctx, c)
		if err != nil {
			fmt.Fprintln(r.Progress, "stopped")
			return err
		}
		fmt.Fprintf(r.Progress, "%s (%s)\n", tally(found), time.Since(started).Round(100*time.Millisecond))
		found.Needless = !hadTests
		if found.Missing != "" && c.name != baselineRun { // the change may be what mends the base
			return fmt.Errorf("there is no test report from running %s: %s %s.\n%s%s", c.title, r.reportName(), report.Text(found.Missing).Plain(), said, r.advice())
		}
		r.made[c.name] = found
	}
	return nil
}

// run returns one corner's reports, and the last words of the command.
func (r *runner) run(ctx context.Context, c corner) (found checks.Evidence, said string, err error) {
	if err := r.tree.Show(ctx, c.commit, c.replaced); err != nil {
		return found, "", err
	}
	scratch, err := os.MkdirTemp("", "exitcheck-prove")
	if err != nil {
		return found, "", err
	}
	defer os.RemoveAll(scratch)
	stdout, errOut := os.Create(filepath.Join(scratch, "output"))
	stderr, errErr := os.Create(filepath.Join(scratch, "errors"))
	defer stdout.Close()
	defer stderr.Close()
	if err := errors.Join(errOut, errErr); err != nil {
		return found, "", err
	}

	before := r.reportFiles()
	cmd := exec.CommandContext(ctx, r.Command[0], r.Command[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = r.Dir, stdout, stderr
	// Without CI, Vitest and Jest write a missing snapshot and pass. Python would take the bytecode of one side for the other's.
	cmd.Env = append(cmd.Environ(), "CI=true", "PYTHONDONTWRITEBYTECODE=1")
	err = runWithChildren(cmd)
	if ctx.Err() != nil {
		return found, "", errors.New("interrupted")
	} else if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		return found, "", fmt.Errorf("cannot run the tests: %w", err)
	}

	paths := []string{stdout.Name()}
	if r.Report != "" {
		paths = nil
		for path, stamp := range r.reportFiles() {
			if stamp != before[path] { // one that is left from an earlier run says nothing of this one
				paths = append(paths, path)
			}
		}
	}
	found = read(paths)
	if found.Missing == "" && err != nil && !slices.ContainsFunc(slices.Concat(found.Tests...), func(t testreport.Test) bool { return t.Outcome == testreport.Failed }) && c.name == headRun {
		found.FailedJobs = []string{strings.Join(r.Command, " ")}
	}
	return found, lastWords(stderr), nil
}

func read(paths []string) checks.Evidence {
	if len(paths) == 0 {
		return checks.Evidence{Missing: "was not written"}
	}
	var all checks.Evidence
	var reader testreport.Reader
	for _, path := range slices.Sorted(slices.Values(paths)) {
		file, err := os.Open(path)
		var tests []testreport.Test
		if err == nil {
			tests, err = reader.Read(file)
			err = errors.Join(err, file.Close())
		}
		if err != nil {
			return checks.Evidence{Missing: "cannot be read: " + text.Code(err.Error())}
		}
		all.Tests, all.Reports = append(all.Tests, tests), append(all.Reports, checks.ReportName{File: filepath.Base(path)})
	}
	if !slices.ContainsFunc(all.Tests, testreport.AnyRan) {
		all.Missing = "holds no test"
	}
	return all
}

// reportFiles returns the reports at the path that was given, each with the time at which it was written.
func (r *runner) reportFiles() map[string]time.Time {
	files := map[string]time.Time{}
	_ = filepath.WalkDir(r.Report, func(path string, _ fs.DirEntry, _ error) error { // what cannot be listed was not written
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && (path == r.Report || evidence.IsTestReport(path)) {
			files[path] = info.ModTime()
		}
		return nil
	})
	return files
}

// isReport takes a path from the repository's root.
func (r *runner) isReport(path string) bool {
	within, err := filepath.Rel(r.Report, filepath.Join(r.Repo.Checkout(), path))
	return r.Report != "" && err == nil && (within == "." || filepath.IsLocal(within) && evidence.IsTestReport(path))
}

func (r *runner) reportName() string {
	if r.Report == "" {
		return "the command's output"
	}
	return r.Report
}

func (r *runner) advice() string {
	if r.Report != "" {
		return "The command must write JUnit XML, or the output of go test -json, to the path after --report."
	}
	return "The command must print JUnit XML or the output of go test -json. If it writes a file instead, name that with --report."
}

func tally(e checks.Evidence) string {
	if e.Missing != "" {
		return "no report"
	}
	counts := map[testreport.Outcome]int{}
	unbuilt := 0
	for _, test := range slices.Concat(e.Tests...) {
		if test.StandsFor == testreport.Itself {
			counts[test.Outcome]++
		} else if test.Outcome == testreport.Failed {
			unbuilt++
		}
	}
	said := fmt.Sprintf("%d passed, %d failed", counts[testreport.Passed], counts[testreport.Failed])
	if unbuilt > 0 {
		said += ", " + text.Count(unbuilt, "suite") + " did not build or load"
	}
	return said
}

// lastWords returns the end of what the command wrote to standard error, as lines to put in an error.
func lastWords(stderr *os.File) string {
	const maxBytes, maxLines = 4 << 10, 8
	info, err := stderr.Stat()
	if err != nil || info.Size() == 0 {
		return ""
	}
	end := make([]byte, min(info.Size(), maxBytes))
	n, _ := stderr.ReadAt(end, info.Size()-int64(len(end)))
	lines := strings.Split(strings.TrimSpace(string(end[:n])), "\n")
	return "It said:\n> " + strings.Join(lines[max(0, len(lines)-maxLines):], "\n> ") + "\n"
}
