package testreport

import (
	"bufio"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// A junitReader walks the elements of a JUnit report.
type junitReader struct {
	decoder *xml.Decoder
	source  *meter
	found   *results
	depth   int
}

// A testcase is what one such element says.
type testcase struct {
	suite, class, name string
	status             string
	failed, skipped    bool
	flaky, mayFail     bool
	// The first failure, or else the reason for skipping.
	kind, summary string
	detail        output
	goPanic       bool
}

func readJUnit(text *bufio.Reader, source *meter, found *results) error {
	decoder := xml.NewDecoder(legalXML(text))
	decoder.Entity = xml.HTMLEntity
	// Reports joined into one file repeat the declaration; the text is decoded already.
	decoder.CharsetReader = func(_ string, text io.Reader) (io.Reader, error) { return text, nil }
	r := junitReader{decoder: decoder, source: source, found: found}

	rooted := false
	err := r.children(nil, func(root xml.StartElement) error {
		if name := root.Name.Local; name != "testsuites" && name != "testsuite" {
			return fmt.Errorf("not a JUnit report: the root element is <%.40s>, not <testsuites> or <testsuite>", name)
		}
		rooted = true
		return r.suite(root, "")
	})
	if errors.Is(err, io.EOF) {
		if rooted {
			return found.checkLimits(0)
		}
		err = errors.New("the JUnit report is cut off before its first element: check that the test command finished")
	}
	if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
		err = fmt.Errorf("the JUnit report is not well-formed XML: %.100s", syntax.Msg)
		if strings.HasPrefix(syntax.Msg, "unexpected EOF") {
			err = errors.New("the JUnit report is cut off: check that the test command finished")
		}
	}
	line, _ := decoder.InputPos()
	return fmt.Errorf("line %d: %w", line, err)
}

// children reads to the end of the open element. It hands text to onText, and
// each child to onChild, which must read the child to its end.
func (r *junitReader) children(onText func(string), onChild func(xml.StartElement) error) error {
	if r.depth > maxDepth {
		return fmt.Errorf("elements nest deeper than the limit of %d", maxDepth)
	}
	r.depth++
	defer func() { r.depth-- }()
	for {
		r.source.nextPiece()
		token, err := r.decoder.Token()
		if err != nil {
			return err
		}
		switch token := token.(type) {
		case xml.StartElement:
			if err := onChild(token); err != nil {
				return err
			}
		case xml.CharData:
			if onText != nil {
				onText(string(token))
			}
		case xml.EndElement:
			return r.found.checkLimits(0)
		}
	}
}

// member reads an element that is not the outcome of a case. It looks for
// cases at any depth, so that an unknown wrapper hides none.
func (r *junitReader) member(element xml.StartElement, suite string) error {
	switch element.Name.Local {
	case "testsuite", "testsuites":
		return r.suite(element, suite)
	case "testcase":
		return r.testcase(element, suite)
	}
	return r.children(nil, func(child xml.StartElement) error { return r.member(child, suite) })
}

func (r *junitReader) suite(element xml.StartElement, outer string) error {
	name := outer
	if element.Name.Local == "testsuite" {
		name = cmp.Or(attribute(element, "name"), outer)
	}
	if len(name) > maxSuite {
		return fmt.Errorf("a suite's name is longer than the limit of %d KiB", maxSuite>>10)
	}
	before := len(r.found.tests)
	own := testcase{suite: name}
	err := r.children(nil, func(child xml.StartElement) error {
		if kind := child.Name.Local; kind == "failure" || kind == "error" {
			return r.failure(child, &own)
		}
		return r.member(child, name)
	})
	if err != nil {
		return err
	}
	claimsFailure := number(element, "failures") > 0 || number(element, "errors") > 0
	if own.failed || claimsFailure && len(r.found.tests) == before {
		r.found.add(Test{
			ID: joinID(name, ""), Suite: name, Outcome: Failed, Broken: true,
			Message: cmp.Or(own.message(), "the suite failed without running a test"),
		})
	}
	return nil
}

func (r *junitReader) testcase(element xml.StartElement, suite string) error {
	c := testcase{
		suite:  suite,
		class:  cmp.Or(attribute(element, "classname"), attribute(element, "class")),
		name:   attribute(element, "name"),
		status: strings.ToLower(attribute(element, "status")),
	}
	// GoogleTest says status="run" of a test that skipped itself.
	c.skipped = attribute(element, "result") == "skipped"
	err := r.children(nil, func(child xml.StartElement) error {
		switch child.Name.Local {
		case "failure", "error", "rerunFailure", "rerunError":
			return r.failure(child, &c)
		case "flakyFailure", "flakyError":
			c.flaky = true
		case "skipped":
			// node --test runs a test that is marked as unfinished, and ignores its failure.
			c.skipped, c.mayFail = true, attribute(child, "type") == "todo"
			if !c.failed {
				c.summary = attribute(child, "message")
			}
		}
		return r.member(child, suite)
	})
	if err != nil {
		return err
	}
	test := c.test()
	test.Path, test.Line = attribute(element, "file"), number(element, "line")
	test.Broken = test.Broken || standsForGroup(test, r.found.tests)
	r.found.add(test)
	return nil
}

func (r *junitReader) failure(element xml.StartElement, c *testcase) error {
	first := !c.failed
	if first {
		c.failed, c.kind, c.summary = true, attribute(element, "type"), attribute(element, "message")
	}
	onText := func(text string) {
		c.goPanic = c.goPanic || holdsGoPanic(text)
		if first {
			c.detail.write(text)
		}
	}
	var onChild func(xml.StartElement) error
	onChild = func(xml.StartElement) error { return r.children(onText, onChild) }
	return r.children(onText, onChild)
}

func (c *testcase) test() Test {
	class := cmp.Or(c.class, c.suite)
	test := Test{ID: joinID(class, c.name), Suite: class, Outcome: c.outcome()}
	// Jest and Mocha put the test's own title into classname, and node --test one word for all.
	isTitle := c.name == class && strings.Contains(class, " ") || strings.HasSuffix(c.name, " "+class)
	if c.suite != "" && (isTitle || class == nodeClass) {
		test.Suite = c.suite
	}
	switch {
	case c.name == "" && test.Outcome == Passed:
		// pytest writes such a case for the test that it was stopped in.
		test.Outcome, test.Broken, test.Message = Failed, true, "a case has no name: the run was interrupted"
	case test.Outcome == Failed:
		test.Broken, test.Message = c.broken(), c.message()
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
	summary, detail := strings.TrimSpace(c.summary), withoutStack(c.detail.String())
	if !strings.Contains(detail[:min(len(detail), len(summary)+maxMessage/5)], summary) {
		text.write(summary)
		text.write("\n")
	}
	text.write(detail)
	return cmp.Or(excerpt(text.String()), excerpt(c.kind))
}

// withoutStack keeps only the first frames of a Java, JavaScript or .NET
// stack trace. The last ones are the runner's own.
func withoutStack(detail string) string {
	const keptFrames = 5
	frames, length := 0, 0
	for line := range strings.Lines(detail) {
		if strings.HasPrefix(strings.TrimSpace(line), "at ") {
			if frames++; frames > keptFrames {
				break
			}
		}
		length += len(line)
	}
	return detail[:length]
}

func attribute(element xml.StartElement, name string) string {
	for _, attr := range element.Attr {
		if attr.Name.Local == name {
			return attr.Value
		}
	}
	return ""
}

// number returns 0 for an attribute that is missing or no count.
func number(element xml.StartElement, name string) int {
	text := attribute(element, name)
	if text == "" {
		return 0
	}
	n, _ := strconv.Atoi(text)
	return max(n, 0)
}
