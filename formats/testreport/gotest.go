package testreport

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"exitcheck/formats/internal/stream"
	"exitcheck/text/lazy"
)

// An event is one line of go test -json.
type event struct {
	Action, Package, Test, Output string
	ImportPath, FailedBuild       string
}

// A goPackage is one run of one package's tests, until its result.
type goPackage struct {
	name      string
	log       goLog
	running   map[string]*goTest
	explained bool // a failed test accounts for the package's failure
	panicked  bool // in a test that failed or never ended
	reached   bool // it got as far as its tests, if only to find none
}

// A goTest is a test that has no result yet.
type goTest struct {
	log   goLog
	since int // the line of its first event
	runs  int // packages p and p_test may each run a test of this name, in parallel

	paused bool // it waits for its turn to run in parallel
}

// A goStream follows the packages of a report, whose events interleave.
type goStream struct {
	found    *results
	line     int
	events   int
	open     int // packages, tests and builds held below
	packages map[string]*goPackage
	builds   map[string]*goLog // the compiler's output, by import path
	unbuilt  map[string]string // why, for failed builds that no package has reported yet
	plain    goLog             // text outside events, where Go before 1.24 puts the compiler's output
}

var plainBuildFailure = lazy.Regexp(`^FAIL\s+(\S+) \[(?:build|setup) failed\]`)

func readGoTest(text *stream.Text, found *results) error {
	s := goStream{found: found, packages: map[string]*goPackage{}, builds: map[string]*goLog{}, unbuilt: map[string]string{}}
	cut := false
	for more := true; more; {
		s.line++
		line, err := text.Line()
		if errors.Is(err, io.EOF) {
			more, err = false, nil
		}
		if trimmed := bytes.TrimSpace(line); err == nil && len(trimmed) > 0 {
			cut = isStartOfEvent(trimmed)
			err = cmp.Or(s.readLine(line), found.checkLimits(s.open))
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", s.line, err)
		}
	}
	switch {
	case s.events == 0 && len(s.unbuilt) == 0:
		return errors.New("not a test report: expected JUnit XML, TRX, CTRF or the output of go test -json")
	case cut:
		return fmt.Errorf("line %d: %w", s.line, errDamagedEvent)
	}
	s.finish()
	return found.checkLimits(0)
}

var errDamagedEvent = errors.New("an event of go test -json is cut off or damaged: check that the command finished and that nothing else wrote to the file")

// isStartOfEvent knows an event that was cut before it could be told from other text.
func isStartOfEvent(line []byte) bool {
	return line[0] == '{' && !bytes.Contains(line, []byte("}"))
}

var actionKey = []byte(`"Action"`)

func (s *goStream) readLine(line []byte) error {
	action := bytes.Index(line, actionKey)
	if action < 0 {
		s.plainText(string(line))
		return nil
	}
	// Standard error, sent to the same file, can leave text before an event.
	start := max(bytes.LastIndexByte(line[:action], '{'), 0)
	if line[0] == '{' {
		start = 0
	}
	var e event
	if err := json.Unmarshal(line[start:], &e); err != nil {
		if bytes.Contains(line, []byte(`"Package"`)) || bytes.HasPrefix(line, []byte(`{"Time"`)) ||
			bytes.HasPrefix(line, []byte(`{"Action"`)) || bytes.HasPrefix(line, []byte(`{"ImportPath"`)) {
			return errDamagedEvent
		}
		return nil
	}
	s.apply(e)
	return nil
}

func (s *goStream) plainText(line string) {
	failure := plainBuildFailure.FindStringSubmatch(line)
	switch {
	case failure != nil:
		s.failBuild(failure[1], cmp.Or(s.plain.message(), excerpt(line)))
	case !strings.HasPrefix(line, "go: downloading "):
		s.write(&s.plain, line)
	}
}

// write counts what a log holds towards the limit, since any number of them may be open.
func (s *goStream) write(log *goLog, line string) {
	s.found.kept -= log.text.size()
	log.write(line)
	s.found.kept += log.text.size()
}

func (s *goStream) failBuild(importPath, why string) {
	s.found.kept += len(importPath) + len(why)
	s.unbuilt[importPath] = why
	s.open++
}

func (s *goStream) apply(e event) {
	switch e.Action {
	case "build-output":
		if s.builds[e.ImportPath] == nil {
			s.builds[e.ImportPath] = &goLog{}
			s.found.kept += len(e.ImportPath)
			s.open++
		}
		s.write(s.builds[e.ImportPath], e.Output)
	case "build-fail":
		s.failBuild(e.ImportPath, s.buildOutput(e.ImportPath))
	case "start":
		if earlier := s.packages[e.Package]; earlier != nil {
			s.abandon(earlier)
		}
		s.packageOf(e)
	case "run":
		s.testOf(s.packageOf(e), e.Test).runs++
	case "pause", "cont":
		if test := s.packageOf(e).running[e.Test]; test != nil {
			test.paused = e.Action == "pause"
		}
	case "output":
		if p := s.packageOf(e); p.running[e.Test] != nil {
			s.write(&p.running[e.Test].log, e.Output)
		} else {
			s.write(&p.log, e.Output)
			p.reached = p.reached || strings.Contains(e.Output, "no tests to run")
		}
	case "pass", "fail", "skip":
		if e.Test == "" {
			s.endPackage(s.packageOf(e), e)
		} else {
			s.endTest(s.packageOf(e), e)
		}
	default:
		return
	}
	s.events++
}

func (s *goStream) packageOf(e event) *goPackage {
	if s.packages[e.Package] == nil {
		s.packages[e.Package] = &goPackage{name: e.Package, running: map[string]*goTest{}}
		s.found.kept += len(e.Package)
		s.open++
	}
	return s.packages[e.Package]
}

func (s *goStream) testOf(p *goPackage, name string) *goTest {
	if p.running[name] == nil {
		p.running[name] = &goTest{since: s.line}
		p.reached = true
		s.found.kept += len(p.name) + len(name)
		s.open++
	}
	return p.running[name]
}

func (s *goStream) endTest(p *goPackage, e event) {
	running := s.testOf(p, e.Test)
	if running.runs--; running.runs <= 0 {
		delete(p.running, e.Test)
		s.found.kept -= len(p.name) + len(e.Test) + running.log.text.size()
		s.open--
	}
	log := &running.log
	test := Test{ID: joinID(p.name, e.Test), Place: &Place{Suite: p.name}, Outcome: Passed}
	switch e.Action {
	case "skip":
		test.Outcome = Skipped
	case "fail":
		p.explained, p.panicked = true, p.panicked || log.panicked
		test.Outcome, test.Broken = Failed, log.panicked
		test.Message, test.Path, test.Line = log.message(), log.path, log.line
	}
	s.found.add(test)
}

func (s *goStream) neverEnded(p *goPackage, name string) {
	log := &p.running[name].log
	if strings.HasPrefix(name, "Benchmark") && !log.panicked {
		return // one that succeeds gets no result
	}
	p.explained = true
	s.found.add(Test{
		ID: joinID(p.name, name), Place: &Place{Suite: p.name, Path: log.path}, Outcome: Failed, Broken: true, Bystander: p.running[name].paused || p.panicked && !log.panicked,
		Message: excerpt("the test never ended\n" + log.message()), Line: log.line,
	})
}

// closePackage fails the tests that are still running, and forgets the package.
func (s *goStream) closePackage(p *goPackage) {
	for _, test := range p.running {
		p.panicked = p.panicked || test.log.panicked
	}
	byStart := func(a, b string) int { return cmp.Compare(p.running[a].since, p.running[b].since) }
	for _, name := range slices.SortedFunc(maps.Keys(p.running), byStart) {
		s.neverEnded(p, name)
	}
	delete(s.packages, p.name)
	s.open -= 1 + len(p.running)
}

func (s *goStream) endPackage(p *goPackage, e event) {
	s.closePackage(p)
	if e.Action == "pass" && !p.reached {
		s.found.add(Test{ID: joinID(p.name, ""), Place: &Place{Suite: p.name}, Outcome: Skipped, StandsFor: ItsSuite, Message: "the package exited before its tests"})
	}
	if e.Action != "fail" || p.explained && !p.log.panicked {
		return
	}
	why := cmp.Or(s.unbuilt[p.name], p.log.message())
	if e.FailedBuild != "" {
		why = s.buildOutput(e.FailedBuild)
	}
	delete(s.unbuilt, p.name)
	delete(s.unbuilt, e.FailedBuild)
	s.failPackage(p.name, cmp.Or(why, "the package failed, though none of its tests did"))
}

func (s *goStream) buildOutput(importPath string) string {
	if log := s.builds[importPath]; log != nil {
		return log.message()
	}
	return "the build failed"
}

func (s *goStream) abandon(p *goPackage) {
	s.closePackage(p)
	s.failPackage(p.name, "the package never finished: the run was killed or its report is cut off")
}

func (s *goStream) failPackage(name, why string) {
	s.found.add(Test{ID: joinID(name, ""), Place: &Place{Suite: name}, Outcome: Failed, Broken: true, StandsFor: ItsSuite, Message: why})
}

// finish fails all that the end of the report leaves open.
func (s *goStream) finish() {
	for _, name := range slices.Sorted(maps.Keys(s.packages)) {
		s.abandon(s.packages[name])
	}
	for _, importPath := range slices.Sorted(maps.Keys(s.unbuilt)) {
		name, _, _ := strings.Cut(importPath, " [") // "p [p.test]" is p, built for its tests
		s.failPackage(name, s.unbuilt[importPath])
	}
}
