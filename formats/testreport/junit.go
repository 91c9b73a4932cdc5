package testreport

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"exitcheck/formats/internal/stream"
)

// A junitReader walks the elements of a JUnit report.
type junitReader struct {
	*stream.XML
	found  *results
	shown  int // failures in cases so far, those of retries included
	broken int // entries so far
}

// A place is where an element lies among the suites.
type place struct {
	suite      string // the innermost that has a name
	suites     string // all of them
	file, host string
}

func (p place) group() string {
	if p.file == "" {
		return strings.TrimSpace(p.suites)
	}
	return strings.TrimSpace(p.suites + " " + p.file)
}

// A testcase is what one such element says.
type testcase struct {
	place
	class, name     string
	status          string
	failed, skipped bool
	flaky, mayFail  bool
	// The first failure, or else the reason for skipping.
	kind, summary string
	detail        output
	goPanic       bool
}

func readJUnit(text *stream.Text, found *results) error {
	r := junitReader{XML: text.XML("JUnit report"), found: found}
	r.Check = func() error { return found.checkLimits(0) }
	err := r.Roots(func(root *stream.Element) error {
		if name := root.Name; name != "testsuites" && name != "testsuite" {
			return fmt.Errorf("not a JUnit report: the root element is <%.40s>, not <testsuites> or <testsuite>", name)
		}
		return r.suite(root, place{})
	})
	return cmp.Or(err, found.checkLimits(0))
}

// member reads an element that is not the outcome of a case. It looks for
// cases at any depth, so that an unknown wrapper hides none.
func (r *junitReader) member(element *stream.Element, suite place) error {
	switch element.Name {
	case "testsuite", "testsuites":
		return r.suite(element, suite)
	case "testcase":
		return r.testcase(element, suite)
	}
	return r.Children(nil, func(child *stream.Element) error { return r.member(child, suite) })
}

func (r *junitReader) suite(element *stream.Element, at place) error {
	if name := element.Attribute("name"); name != "" && element.Name == "testsuite" {
		at.suite, at.suites = name, strings.TrimPrefix(at.suites+" > "+name, " > ")
	}
	at.file, at.host = cmp.Or(element.Attribute("file"), at.file), cmp.Or(element.Attribute("hostname"), at.host)
	if len(at.suites)+len(at.file)+len(at.host) > maxSuite {
		return errLongSuite
	}
	before, shownBefore, brokenBefore := len(r.found.tests), r.shown, r.broken
	own := testcase{place: at}
	err := r.Children(nil, func(child *stream.Element) error {
		if kind := child.Name; kind == "failure" || kind == "error" {
			return r.failure(child, &own)
		}
		return r.member(child, at)
	})
	if err != nil {
		return err
	}
	counted, shown := number(element, "failures")+number(element, "errors"), r.shown-shownBefore
	if !own.failed && (counted <= shown || r.broken > brokenBefore) {
		return nil
	}
	// Some runners count each failed assertion, so beside a case that failed the baseline may excuse this one too.
	entry := Test{
		ID: joinID(at.suite, ""), Place: &Place{Suite: at.suite, Group: at.group(), Host: at.host}, Outcome: Failed, Broken: own.failed || shown == 0,
		StandsFor: TheRun, Message: cmp.Or(own.message(), noCaseShows),
	}
	if len(r.found.tests) == before {
		entry.StandsFor, entry.Message = AFile, cmp.Or(own.message(), "the suite failed without running a test")
	}
	r.shown += max(counted-shown, 1)
	r.add(entry)
	return nil
}

func (r *junitReader) testcase(element *stream.Element, suite place) error {
	c := testcase{
		place:  suite,
		class:  cmp.Or(element.Attribute("classname"), element.Attribute("class")),
		name:   element.Attribute("name"),
		status: strings.ToLower(element.Attribute("status")),
	}
	c.file = cmp.Or(element.Attribute("file"), c.file)
	shown := r.shown
	// GoogleTest says status="run" of a test that skipped itself.
	c.skipped = element.Attribute("result") == "skipped"
	err := r.Children(nil, func(child *stream.Element) error {
		switch child.Name {
		case "failure", "error", "rerunFailure", "rerunError":
			r.shown++
			return r.failure(child, &c)
		case "flakyFailure", "flakyError":
			c.flaky = true
			r.shown++
		case "skipped":
			// node --test runs a test that is marked as unfinished, and ignores its failure.
			c.skipped, c.mayFail = true, child.Attribute("type") == "todo"
			if !c.failed {
				c.summary = child.Attribute("message")
			}
		}
		return r.member(child, suite)
	})
	if err != nil {
		return err
	}
	test := c.test()
	test.Path, test.Line = element.Attribute("file"), number(element, "line")
	if standsForGroup(test, r.found.tests) {
		test.Broken, test.StandsFor = true, TheRun
	}
	if test.Outcome == Failed {
		r.shown = max(r.shown, shown+1)
	}
	if c.repeatsPytestCase(test, r.found.tests) {
		r.found.tests = r.found.tests[:len(r.found.tests)-1]
	}
	r.add(test)
	return nil
}

func (r *junitReader) add(test Test) {
	if test.Broken {
		r.broken++
	}
	r.found.add(test)
}

func (r *junitReader) failure(element *stream.Element, c *testcase) error {
	first := !c.failed
	if first {
		c.failed, c.kind, c.summary = true, element.Attribute("type"), element.Attribute("message")
	}
	onText := func(text string) {
		c.goPanic = c.goPanic || holdsGoPanic(text)
		if first {
			c.detail.write(text)
		}
	}
	var onChild func(*stream.Element) error
	onChild = func(*stream.Element) error { return r.Children(onText, onChild) }
	return r.Children(onText, onChild)
}

func (c *testcase) test() Test {
	class := cmp.Or(c.class, c.suite)
	test := Test{ID: joinID(class, c.name), Place: &Place{Suite: class, Group: c.group(), Host: c.host}, Outcome: c.outcome()}
	// Jest and Mocha put the test's own title into classname, and node --test one word for all.
	isTitle := c.name == class && strings.Contains(class, " ") || strings.HasSuffix(c.name, " "+class)
	if c.suite != "" && (isTitle || class == nodeClass) {
		test.Suite = c.suite
	}
	switch {
	case c.name == "" && test.Outcome == Passed:
		// pytest writes such a case for the test that it was stopped in.
		test.Outcome, test.Broken, test.Message = Failed, true, "a case has no name: the run was interrupted"
		test.StandsFor = TheRun
	case test.Outcome == Failed:
		test.StandsFor, test.Message = c.standsFor(), c.message()
		test.Broken = test.StandsFor != Itself || c.brokeOff()
		if c.standsForGoPackage() {
			test.ID = joinID(class, "")
		}
	case test.Outcome == Passed:
		test.Flaky = c.flaky
	}
	return test
}

func (c *testcase) outcome() Outcome {
	if c.failed && !c.mayFail || c.summary == ctestNotBuilt {
		return Failed
	}
	switch c.status {
	case "fail", "failed", "failure", "error", "errored", "timeout", "aborted", "crashed":
		return Failed
	case "disabled", "notrun", "skip", "skipped", "ignored", "pending":
		return Skipped
	}
	if c.skipped {
		return Skipped
	}
	return Passed
}

// message leads with the runner's summary, unless the detail does.
func (c *testcase) message() string {
	var text output
	summary, detail := strings.TrimSpace(c.summary), withoutStack(c.detail.String(), c.class)
	if !strings.Contains(detail[:min(len(detail), len(summary)+maxMessage/5)], summary) {
		text.write(summary)
		text.write("\n")
	}
	text.write(detail)
	return cmp.Or(excerpt(text.String()), excerpt(c.kind))
}

// withoutStack keeps only the first frames of a Java, JavaScript or .NET stack trace, since
// the last ones are the runner's own. If none of those is in the test's class, it adds the first that is.
func withoutStack(detail, class string) string {
	const keptFrames = 5
	frames, length, placed := 0, 0, class == ""
	for line := range strings.Lines(detail) {
		if strings.HasPrefix(strings.TrimSpace(line), "at ") {
			own := !placed && strings.Contains(line, class)
			if frames++; frames > keptFrames && own {
				return detail[:length] + line
			}
			placed = placed || own
		}
		if frames <= keptFrames {
			length += len(line)
		}
	}
	return detail[:length]
}

// number returns 0 for an attribute that is missing or no count.
func number(element *stream.Element, name string) int {
	text := element.Attribute(name)
	if text == "" {
		return 0
	}
	n, _ := strconv.ParseInt(strings.TrimSpace(text), 10, 32)
	return int(max(n, 0))
}
