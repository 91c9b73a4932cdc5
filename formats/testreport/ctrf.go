package testreport

import (
	"errors"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"exitcheck/formats/internal/stream"
	"exitcheck/text/lazy"
)

var (
	ctrfKey = lazy.Regexp(`"reportFormat"\s*:\s*"(?i:ctrf)"|"results"\s*:\s*\{`)
	goEvent = lazy.Regexp(`^\s*\{\s*"(Time|Action|ImportPath)"`)
)

func isCTRF(t *stream.Text) bool {
	return t.First == '{' && !goEvent.Match(t.Start()) && ctrfKey.Match(t.Start())
}

// A ctrfTest is one entry of results.tests.
type ctrfTest struct {
	Name     string        `json:"name"`
	Status   string        `json:"status"`
	Suite    ctrfSuite     `json:"suite"`
	Message  string        `json:"message"`
	Trace    string        `json:"trace"`
	File     string        `json:"filePath"`
	Line     int           `json:"line"`
	Browser  string        `json:"browser"`
	Device   string        `json:"device"`
	Flaky    bool          `json:"flaky"`
	Retries  int           `json:"retries"`
	Attempts []ctrfAttempt `json:"retryAttempts"`
}

type ctrfAttempt struct {
	Status string `json:"status"`
}

// A ctrfSuite is written as one name, or as a list from the outermost inwards.
type ctrfSuite string

func (s *ctrfSuite) UnmarshalJSON(value []byte) error {
	if value[0] != '[' {
		return json.Unmarshal(value, (*string)(s))
	}
	var names []string
	err := json.Unmarshal(value, &names)
	*s = ctrfSuite(strings.Join(names, " > "))
	return err
}

func readCTRF(text *stream.Text, found *results) error {
	var summary struct {
		Failed int `json:"failed"`
	}
	listed := false
	err := text.JSON(func(j *stream.JSON) error {
		return j.Object(func(name string) error {
			if name != "results" {
				return j.Skip()
			}
			return j.Object(func(name string) error {
				switch name {
				case "summary":
					return j.Decode(&summary)
				case "tests":
					listed = true
					return j.Array(func() error { return readCTRFTest(j, found) })
				}
				return j.Skip()
			})
		})
	})
	switch {
	case err != nil:
		return err
	case !listed:
		return errors.New("not a CTRF report: it has no results.tests")
	case summary.Failed > 0 && !slices.ContainsFunc(found.tests, func(t Test) bool { return t.Outcome == Failed }):
		found.add(failedRun(""))
	}
	return nil
}

func readCTRFTest(j *stream.JSON, found *results) error {
	var entry ctrfTest
	if err := j.Decode(&entry); err != nil {
		return err
	}
	if len(entry.Suite) > maxSuite {
		return errLongSuite
	}
	// As a case, it is held against what the same runners invent in JUnit reports.
	c := testcase{
		place: place{file: entry.File, host: strings.TrimSpace(entry.Browser + " " + entry.Device)},
		class: string(entry.Suite), name: entry.Name, summary: entry.Message,
		flaky: entry.Flaky || entry.Retries > 0 || slices.Contains(entry.Attempts, ctrfAttempt{"failed"}),
	}
	c.detail.write(entry.Trace)
	switch strings.ToLower(entry.Status) {
	case "passed":
	case "skipped", "pending":
		c.skipped = true
	default:
		c.failed, c.kind = true, "the status is "+entry.Status
	}
	test := c.test()
	test.Path, test.Line = entry.File, max(entry.Line, 0)
	found.add(test)
	return found.checkLimits(0)
}
