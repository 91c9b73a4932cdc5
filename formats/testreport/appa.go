package testreport

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"

	"exitcheck/formats/internal/stream"
	"exitcheck/text/lazy"
)

var appaKey = lazy.Regexp(`"outcome"\s*:\s*"(passed|mismatch|observed|cannot_run)"|"cannot_run"\s*:\s*\d`)

// isAppa looks at the first line alone, since a test's output in another report may quote anything.
func isAppa(t *stream.Text) bool {
	line, _, _ := bytes.Cut(bytes.TrimSpace(t.Start()), []byte("\n"))
	var first appaLine
	return t.First == '{' && appaKey.Match(line) && json.Unmarshal(line, &first) == nil && (first.File != "" || first.Summary != nil)
}

// An appaLine is one call of OpenAPPA's "appa replay --json", or the summary that ends a run.
type appaLine struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Tool    string `json:"tool"`
	Check   string `json:"check"`
	Got     string `json:"got"`
	Outcome string `json:"outcome"`
	Detail  string `json:"detail"`
	Summary *struct {
		Failed    int `json:"failed"`
		CannotRun int `json:"cannot_run"`
	} `json:"summary"`
}

func readAppa(text *stream.Text, found *results) error {
	seen, failed, ended := map[string]int{}, false, false
	for number, more := 1, true; more; number++ {
		line, err := text.Line()
		if more = !errors.Is(err, io.EOF); more && err != nil {
			return err
		} else if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		var l appaLine
		if json.Unmarshal(line, &l) != nil || l.Summary == nil && l.File == "" {
			return fmt.Errorf("line %d is neither a call nor the summary of appa replay --json; keep standard error out of the report", number)
		}
		if ended = l.Summary != nil; !ended {
			test := l.test(seen)
			failed = failed || test.Outcome == Failed
			found.add(test)
		} else {
			if (l.Summary.Failed > 0 || l.Summary.CannotRun > 0) && !failed {
				found.add(failedRun(""))
			}
			seen, failed = map[string]int{}, false // another run may follow
		}
		if err := found.checkLimits(0); err != nil {
			return err
		}
	}
	if !ended {
		return errors.New("the output of appa replay is cut off: it does not end with its summary")
	}
	return nil
}

// test names a call by its tool and what it expects, and not by its line, which every edit above it moves.
func (l appaLine) test(seen map[string]int) Test {
	test := Test{ID: joinID(l.File, l.Tool+" expect "+l.Check), Place: &Place{Suite: l.File, Path: l.File}, Outcome: Failed, Line: max(l.Line, 0)}
	switch l.Outcome {
	case "passed":
		test.Outcome = Passed
	case "observed":
		test.ID, test.Outcome = joinID(l.File, l.Tool), Skipped
	case "mismatch":
		test.Message = excerpt("got " + l.Got + ", want " + l.Check)
	default:
		test.Broken, test.Message = true, excerpt(cmp.Or(l.Detail, "the outcome is "+l.Outcome))
		if l.Line == 0 {
			test.ID, test.StandsFor = l.File, ItsSuite
		}
	}
	if seen[test.ID]++; seen[test.ID] > 1 {
		test.ID += fmt.Sprintf(" #%d", seen[test.ID])
	}
	return test
}
