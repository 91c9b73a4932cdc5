package testreport

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// events writes a line of go test -json for each "action package test output".
// A test of "-" is none.
func events(lines ...string) string {
	var stream strings.Builder
	for _, line := range lines {
		parts := append(strings.SplitN(line, " ", 4), "", "")
		fmt.Fprintf(&stream, `{"Time":"2026-01-02T03:04:05Z","Action":%q,"Package":%q,"Test":%q,"Output":%q}`+"\n",
			parts[0], parts[1], strings.TrimPrefix(parts[2], "-"), parts[3]+"\n")
	}
	return stream.String()
}

func TestGoEvents(t *testing.T) {
	const buildFailure = `{"ImportPath":"p [p.test]","Action":"build-output","Output":"p.go:1:2: undefined: x\n"}
{"ImportPath":"p [p.test]","Action":"build-fail"}
`
	passes := events("run q TestA", "pass q TestA", "pass q")
	for name, c := range map[string]struct{ report, want string }{
		"no test files":          {events("start p", "skip p"), ""},
		"failed test":            {events("run p TestA", "fail p TestA", "fail p"), "p.TestA failed"},
		"TestMain":               {events("run p TestA", "pass p TestA", "fail p"), "p.TestA passed; p broken"},
		"subtests interleave":    {events("run p TestA", "run p TestA/x", "pause p TestA/x", "run q TestA", "cont p TestA/x", "skip q TestA", "fail p TestA/x", "fail p TestA", "pass q", "fail p"), "q.TestA skipped; p.TestA/x failed; p.TestA failed"},
		"rerun":                  {events("fail p TestA", "fail p", "pass p TestA", "pass p"), "p.TestA failed; p.TestA passed"},
		"rerun fails by itself":  {events("fail p TestA", "fail p", "pass p TestA", "fail p"), "p.TestA failed; p.TestA passed; p broken"},
		"namesakes in parallel":  {events("run p TestA", "run p TestA", "pass p TestA", "pass p TestA", "pass p"), "p.TestA passed; p.TestA passed"},
		"a namesake never ends":  {events("run p TestA", "run p TestA", "pass p TestA", "fail p"), "p.TestA passed; p.TestA broken"},
		"never ended":            {events("run p TestB", "run p TestA", "fail p"), "p.TestB broken; p.TestA broken"},
		"waiting at an exit":     {events("run p TestA", "pause p TestA", "run p TestB", "pause p TestB", "cont p TestB", "fail p"), "p.TestA bystander; p.TestB broken"},
		"running at a panic":     {events("run p TestA", "run p TestB", "output p TestB panic: x", "fail p"), "p.TestA bystander; p.TestB broken"},
		"never ended, yet ok":    {events("run p TestA", "pass p"), "p.TestA broken"},
		"killed":                 {events("start p", "run p TestA", "pass p TestA"), "p.TestA passed; p broken"},
		"killed, then run again": {events("start p", "run p TestA", "start p", "run p TestA", "pass p TestA", "pass p"), "p.TestA broken; p broken; p.TestA passed"},
		"panic in a test":        {events("run p TestA", "output p TestA panic: x", "fail p TestA", "fail p"), "p.TestA broken"},
		"panic after a failure":  {events("fail p TestA", "output p - panic: x", "fail p"), "p.TestA failed; p broken"},
		"panic only printed":     {events("run p TestA", "output p TestA panic: x", "pass p TestA", "pass p"), "p.TestA passed"},
		"benchmark":              {events("run p BenchmarkA", "run p BenchmarkA", "bench p BenchmarkA", "pass p"), ""},
		"benchmark that exits":   {events("run p BenchmarkA", "fail p"), "p broken"},
		"failed build":           {buildFailure + `{"Action":"fail","Package":"p","FailedBuild":"p [p.test]"}`, "p broken"},
		"failed build alone":     {buildFailure + passes, "q.TestA passed; p broken"},
		"old failed build":       {"# p\np.go:1:2: undefined: x\nFAIL\tp [build failed]\n" + passes, "q.TestA passed; p broken"},
		"old build, with event":  {"FAIL\tp [setup failed]\n" + events("fail p"), "p broken"},
		"unknown action":         {events("attr q TestA") + passes, "q.TestA passed"},
		"other lines":            {"go: downloading example.com/x v1.0.0\n{\"level\":\"info\"}\n" + passes + "DONE 1 test\n", "q.TestA passed"},
		"text before an event":   {"warning" + events("fail p TestA", "fail p"), "p.TestA failed"},
		"long line":              {events("output q - "+strings.Repeat("x", 2<<20)) + passes, "q.TestA passed"},
		"test2json alone":        {`{"Action":"pass","Test":"TestA"}` + "\n" + `{"Action":"pass"}`, "TestA passed"},
	} {
		if got := summary(mustRead(t, c.report)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestOutputOfGoItself(t *testing.T) {
	folder := t.TempDir()
	write := func(name, text string) {
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	write("go.mod", "module m\ngo 1.24\n")
	write("untested/a.go", "package untested")
	write("unbuilt/a_test.go", "package p\nvar _ = missing")
	write("runs/a_test.go", `package p
		import "testing"
		func TestFails(t *testing.T) { t.Errorf("got 1\nwant 2") }
		func TestPasses(t *testing.T) {}
		func TestPanics(t *testing.T) { panic("no cart") }`)
	command := exec.CommandContext(t.Context(), "go", "test", "-json", "-vet=off", "./...")
	command.Dir = folder
	report, _ := command.CombinedOutput() // it fails, as it should
	tests, err := Read(bytes.NewReader(report))
	if err != nil {
		t.Fatalf("%v\n%s", err, report)
	}

	got := map[string]Test{}
	for _, test := range tests {
		got[test.ID] = test
	}
	want := Test{ID: "m/runs.TestFails", Place: &Place{Suite: "m/runs", Path: "a_test.go"}, Outcome: Failed, Message: "a_test.go:3: got 1\nwant 2", Line: 3}
	if diff := cmp.Diff(want, got[want.ID]); diff != "" || len(tests) != 4 || got["m/runs.TestPasses"].Outcome != Passed {
		t.Errorf("%s\n%s", summary(tests), diff)
	}
	for id, why := range map[string]string{"m/unbuilt": "undefined: missing", "m/runs.TestPanics": "panic: no cart"} {
		if !got[id].Broken || !strings.Contains(got[id].Message, why) {
			t.Errorf("%s: got %+v, want it broken with %q", id, got[id], why)
		}
	}
}
