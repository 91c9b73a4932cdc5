package testreport

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

func mustRead(t *testing.T, report string) []Test {
	t.Helper()
	tests, err := Read(strings.NewReader(report))
	if err != nil {
		t.Fatal(err)
	}
	return tests
}

// summary gives each test as its id and its outcome, or broken or flaky.
func summary(tests []Test) string {
	var entries []string
	for _, test := range tests {
		state := test.Outcome.String()
		switch {
		case test.Bystander:
			state = "bystander"
		case test.Broken && test.Outcome == Failed:
			state = "broken"
		case test.Flaky && test.Outcome == Passed:
			state = "flaky"
		}
		entries = append(entries, test.ID+" "+state)
	}
	return strings.Join(entries, "; ")
}

func TestCorpus(t *testing.T) {
	checkCorpus(t, "../../../shared/corpus/tests")
	checkCorpus(t, "../../../shared/corpus/next/tests")
}

func checkCorpus(t *testing.T, folder string) {
	data, err := os.ReadFile(filepath.Join(folder, "expected.json"))
	if err != nil {
		if os.Getenv("EXITCHECK_TEST_ALL") == "1" {
			t.Fatal(err)
		}
		t.Skip("the corpus is not beside the checkout:", err)
	}
	var expected map[string]struct {
		Passed, Failed, Skipped int
		Error, Note             string
	}
	if err := json.Unmarshal(data, &expected); err != nil {
		t.Fatal(err)
	}
	for name, want := range expected {
		t.Run(name, func(t *testing.T) {
			report, err := os.ReadFile(filepath.Join(folder, name))
			if err != nil {
				t.Fatal(err)
			}
			tests, err := Read(bytes.NewReader(report))
			if (err != nil) != (want.Error != "") {
				t.Fatalf("got error %v, want %q", err, want.Error)
			}
			// The corpus counts a package that fails with no failed test in its note alone.
			if strings.Contains(want.Note, "1 package(s) fail with no failed test") {
				want.Failed++
			}
			got := map[Outcome]int{Passed: 0, Failed: 0, Skipped: 0}
			for _, test := range tests {
				got[test.Outcome]++
			}
			if diff := cmp.Diff(map[Outcome]int{Passed: want.Passed, Failed: want.Failed, Skipped: want.Skipped}, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

const accentedXML = `<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="café">
  <testcase classname="Crème" name="brûlée"><failure message="trop&#27;[0m cuit">à jeter
déjà</failure></testcase>
  <testcase classname="Crème" name="fraîche"/>
</testsuite>
`

var accentedEvents = events("run p TestÉté", "output p TestÉté     été_test.go:3: trop chaud", "fail p TestÉté", "fail p")

func TestReadsTheSameHoweverSaved(t *testing.T) {
	utf16 := func(order unicode.Endianness, text string) string {
		encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
		if err != nil {
			t.Fatal(err)
		}
		return encoded
	}
	for _, report := range []string{accentedXML, accentedEvents, accentedTRX, accentedCTRF} {
		want := mustRead(t, report)
		for name, saved := range map[string]string{
			"BOM":             "\uFEFF" + report,
			"UTF-16LE":        utf16(unicode.LittleEndian, strings.Replace(report, "UTF-8", "UTF-16", 1)),
			"UTF-16BE":        utf16(unicode.BigEndian, report),
			"declared UTF-16": strings.Replace(report, "UTF-8", "utf-16", 1),
			"CRLF":            strings.ReplaceAll(report, "\n", "\r\n"),
			"minified":        strings.NewReplacer(">\n  <", "><", ">\n<", "><").Replace(report),
			"padded":          "\n\n" + report + "\n\n",
			"no last newline": strings.TrimSpace(report),
		} {
			got, err := Read(iotest.OneByteReader(strings.NewReader(saved)))
			if diff := cmp.Diff(want, got); diff != "" || err != nil {
				t.Errorf("%s: %v\n%s", name, err, diff)
			}
		}
	}
}

// endless repeats a text for ever.
type endless struct {
	text string
	at   int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.text[e.at:])
	e.at = (e.at + n) % len(e.text)
	return n, nil
}

func thenEndless(start, repeated string) io.Reader {
	return io.MultiReader(strings.NewReader(start), &endless{text: strings.Repeat(repeated, 1000)})
}

func TestRefusals(t *testing.T) {
	text := strings.NewReader
	for name, c := range map[string]struct {
		report io.Reader
		want   string
	}{
		"no bytes":            {text(""), "is empty"},
		"white space":         {text("\uFEFF \r\n"), "is empty"},
		"plain go test":       {text("ok  \texample.com/p\t0.1s\n"), "not a test report"},
		"other JSON":          {text("{\n\"runs\": []\n}"), "not a test report"},
		"other events":        {text(`{"Action":"deploy"}`), "not a test report"},
		"other root":          {text(`<suites><testcase name="a"/></suites>`), "root element is <suites>"},
		"declaration only":    {text(`<?xml version="1.0"?>`), "cut off"},
		"cut XML":             {text("<testsuite>\n<testcase name='a'/>"), "line 2: the JUnit report is cut off"},
		"tags crossed":        {text("<testsuite>\n\n<testcase></testsuite>"), "line 3: the JUnit report is not well-formed"},
		"own entity":          {text(`<!DOCTYPE x [<!ENTITY a "b">]><testsuite name="&a;"/>`), "not well-formed"},
		"unknown encoding":    {text(`<?xml version="1.0" encoding="nine"?><testsuite/>`), `unknown encoding "nine"`},
		"damaged event":       {text(events("start p") + `{"Action":"fail","Pack` + "\n" + events("pass p")), "line 2: an event of go test -json is cut off or damaged"},
		"cut TRX":             {text("<TestRun>\n<Results>"), "line 2: the TRX report is cut off"},
		"TRX and another":     {text("<TestRun/><testsuite/>"), "not a TRX report"},
		"deep TRX":            {thenEndless("<TestRun>", "<UnitTestResult>"), "limit of 200"},
		"long TRX class":      {text(`<TestRun><UnitTest><TestMethod className="` + strings.Repeat("s", maxSuite+1) + `"/>`), "limit of 64 KiB"},
		"cut CTRF":            {text(`{"results": {"tests": [{"name": "a"`), "is cut off"},
		"CTRF without tests":  {text(`{"reportFormat": "CTRF", "results": {}}`), "no results.tests"},
		"CTRF of wrong types": {text(`{"results": {"tests": [{"name": 7}]}}`), `wrong type at "/results/tests/0/name"`},
		"endless CTRF value":  {thenEndless(`{"results": {"tests": [{"name": "`, "x"), "limit of 64 MiB"},
		"failing source":      {io.MultiReader(text(events("pass p TestA", "pass p")), iotest.ErrReader(errors.New("bad zip"))), "bad zip"},
		"deep nesting":        {thenEndless("<testsuites>", "<testsuite>"), "limit of 200"},
		"deep failure":        {thenEndless("<testsuite><testcase><failure>", "<b>"), "limit of 200"},
		"long suite name":     {text(`<testsuite name="` + strings.Repeat("s", maxSuite+1) + `"/>`), "limit of 64 KiB"},
		"endless attributes":  {thenEndless("<testsuite>text<testcase", ` a=""`), "limit of 1000 attributes"},
		"endless text":        {thenEndless("<testsuite>", "x"), "limit of 64 MiB"},
		"endless line":        {thenEndless(`{"Action":"output","Output":"`, "x"), "limit of 64 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			if tests, err := Read(c.report); err == nil || !strings.Contains(err.Error(), c.want) || tests != nil {
				t.Errorf("got %v and %v, want an error with %q", tests, err, c.want)
			}
		})
	}
}

// These limits take too long to reach, so each starts at its edge.
func TestLimitsOfAWholeReport(t *testing.T) {
	full := results{kept: maxKept, places: map[Place]*Place{}}
	full.add(Test{ID: "a", Place: &Place{}})
	for want, err := range map[string]error{
		"limit of 2000000": new(results).checkLimits(maxTests + 1),
		"limit of 512 MiB": full.checkLimits(0),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestReportsShareTheLimits(t *testing.T) {
	const report = `<testsuite name="s"><testcase name="a"/></testsuite>`
	all := Reader{tests: maxTests - 1}
	if _, err := all.Read(strings.NewReader(report)); err != nil {
		t.Fatal(err)
	}
	if _, err := all.Read(strings.NewReader(report)); err == nil || !strings.Contains(err.Error(), "limit of 2000000") {
		t.Errorf("the second report: %v", err)
	}
}

func TestTestsThatNeverEndCountTowardsTheLimit(t *testing.T) {
	printing := func(end bool) (stream string) {
		for i := range 100 {
			test := fmt.Sprint(" p Test", i)
			if stream += events("run"+test, "output"+test+" "+strings.Repeat("x", 1000)); end {
				stream += events("pass" + test)
			}
		}
		return stream
	}
	for _, end := range []bool{true, false} {
		all := Reader{kept: maxKept - 80_000}
		if _, err := all.Read(strings.NewReader(printing(end))); (err == nil) != end {
			t.Errorf("tests end: %v; error: %v", end, err)
		}
	}
}

func TestAPasswordThatIsCutDoesNotShow(t *testing.T) {
	var long output
	long.write(strings.Repeat(" ", maxGathered-20) + "https://bob:s3cret-and-more@example.com " + strings.Repeat(" ", 3*maxGathered))
	if got := excerpt(long.String()); strings.Contains(got, "s3cret") {
		t.Errorf("got %q", got)
	}
}

func TestNoCutOffReportPasses(t *testing.T) {
	for _, report := range []string{
		`<?xml version="1.0"?><testsuites><testsuite name="s"><testcase name="a"/><testcase name="b"/></testsuite></testsuites>`,
		strings.TrimSpace(events("start p", "run p TestA", "pass p TestA", "start q", "pass p", "pass q")),
	} {
		for cut := range len(report) {
			tests, err := Read(strings.NewReader(report[:cut]))
			if err == nil && !strings.Contains(summary(tests), "broken") {
				t.Errorf("%q reads as %q", report[:cut], summary(tests))
			}
		}
	}
}

func TestExcerpt(t *testing.T) {
	for text, want := range map[string]string{
		"  \x1b[31mred\x1b[0m\n\n  next":            "red\nnext",
		"GET https://bob:s3cret@example.com/a: 500": "GET https://…@example.com/a: 500",
	} {
		if got := excerpt(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	var long output
	long.write("first ")
	for range 5000 {
		long.write("é é ")
	}
	long.write("last")
	got := excerpt(long.String())
	if len(got) > maxMessage || !utf8.ValidString(got) || !strings.HasPrefix(got, "first") || !strings.HasSuffix(got, "last") {
		t.Errorf("got %d bytes: %q", len(got), got)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(accentedXML)
	f.Add(accentedEvents)
	f.Add(events("start p", "run p TestA", "output p TestA panic: x") + "FAIL\tq [build failed]\n")
	f.Fuzz(func(t *testing.T, report string) {
		tests, err := Read(strings.NewReader(report))
		if err != nil && tests != nil {
			t.Fatalf("got tests with the error %v", err)
		}
		for _, test := range tests {
			if test.ID == "" || len(test.Message) > maxMessage || !utf8.ValidString(test.ID+test.Message) || test.Broken && test.Outcome != Failed {
				t.Fatalf("got %+v", test)
			}
		}
	})
}

func BenchmarkRead(b *testing.B) {
	for _, count := range []int{10_000, 100_000} {
		var cases, stream strings.Builder
		for i := range count {
			fmt.Fprintf(&cases, "<testcase classname=\"com.example.shop.Cart%dTest\" name=\"addsItem%d\" time=\"0.01\"/>\n", i/20, i)
			test := fmt.Sprintf(" example.com/shop TestAddsItem%d", i)
			stream.WriteString(events("run"+test, "output"+test+" === RUN", "output"+test+" --- PASS: (0.00s)", "pass"+test))
		}
		for _, c := range [][2]string{{"junit", "<testsuite>" + cases.String() + "</testsuite>"}, {"go", stream.String()}} {
			b.Run(fmt.Sprint(c[0], "/", count), func(b *testing.B) {
				b.SetBytes(int64(len(c[1])))
				b.ReportAllocs()
				for b.Loop() {
					if _, err := Read(strings.NewReader(c[1])); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
