package testreport

import (
	"strconv"
	"strings"

	"exitcheck/text/lazy"
)

// A goLog keeps what explains a failure from the output of a test, a package
// or a build.
type goLog struct {
	text     output
	panicked bool
	path     string // the first place in a test file that the output names
	line     int
}

var (
	testPlace = lazy.Regexp(`^\s*(\S+_test\.go):(\d{1,9})(?::| \+0x|\s*$)`)
	// framing is what go test prints around the output of a test or a package.
	framing = []string{"=== ", "--- FAIL: ", "--- PASS: ", "--- SKIP: ", "FAIL\t", "FAIL\n", "PASS\n", "ok  \t"}
)

func (l *goLog) write(line string) {
	unindented := strings.TrimLeft(line, " ")
	for _, prefix := range framing {
		if strings.HasPrefix(unindented, prefix) {
			return
		}
	}
	if !l.panicked && startsGoPanic(line) {
		l.text, l.panicked = output{}, true
	}
	if l.path == "" && strings.Contains(line, "_test.go:") {
		if place := testPlace.FindStringSubmatch(line[:min(len(line), maxMessage)]); place != nil {
			l.path = strings.Clone(place[1])
			l.line, _ = strconv.Atoi(place[2]) // nine digits always fit
		}
	}
	l.text.write(line)
}

func (l *goLog) message() string {
	text := l.text.String()
	if l.panicked {
		// The stacks that follow the cause end in the runtime's own frames.
		text, _, _ = strings.Cut(text, "\ngoroutine ")
	}
	return excerpt(text)
}
