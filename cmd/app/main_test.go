package main

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"exitcheck": main})
}

// TestScript runs testdata/script/*.txtar against the real command. Beside testscript's
// own commands, a script has those of scriptCommands.
func TestScript(t *testing.T) {
	buildCache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:                filepath.Join("testdata", "script"),
		Cmds:               scriptCommands,
		RequireUniqueNames: true,
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, gitEnvironment...)
			env.Setenv("HOME", env.WorkDir)
			env.Setenv("GO_BUILD_CACHE", strings.TrimSpace(string(buildCache)))
			return nil
		},
	})
}

var gitEnvironment = []string{
	"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull,
	"GIT_AUTHOR_NAME=author", "GIT_AUTHOR_EMAIL=author@example.com",
	"GIT_COMMITTER_NAME=author", "GIT_COMMITTER_EMAIL=author@example.com",
}

var scriptCommands = map[string]func(ts *testscript.TestScript, negated bool, args []string){
	// repo: make $WORK/repo a repository, with its files committed on main, and go there.
	"repo": plain(0, func(ts *testscript.TestScript, _ []string) {
		ts.Check(os.MkdirAll(filepath.Join(ts.Getenv("WORK"), "repo"), 0o755))
		ts.Check(ts.Chdir(filepath.Join(ts.Getenv("WORK"), "repo")))
		runGit(ts, "init", "--quiet", "--initial-branch=main")
		commitAll(ts, []string{"Start"})
	}),
	// commit [PARAGRAPH...]: commit everything in the working tree.
	"commit": plain(0, commitAll),
	// branch NAME [FROM]: drop what is not committed, and start NAME afresh from FROM, or from main.
	"branch": plain(1, func(ts *testscript.TestScript, args []string) {
		runGit(ts, "checkout", "--quiet", "--force", "-B", args[0], append(args, "main")[1])
		runGit(ts, "clean", "--quiet", "-ffd")
	}),
	// git ARG...: run git, which must succeed.
	"git": plain(1, func(ts *testscript.TestScript, args []string) { runGit(ts, args...) }),
	// keep NAME: set a variable to what was just printed.
	"keep": plain(1, func(ts *testscript.TestScript, args []string) {
		ts.Setenv(args[0], strings.TrimSpace(ts.ReadFile("stdout")))
	}),
	// write FILE LINE...: write a file and its folders. Escapes such as \n and \xff work in the name and the lines.
	"write": plain(1, func(ts *testscript.TestScript, args []string) { writeLines(ts, os.O_TRUNC, args) }),
	// append FILE LINE...: the same, after what is there.
	"append": plain(1, func(ts *testscript.TestScript, args []string) { writeLines(ts, os.O_APPEND, args) }),
	// zip ARCHIVE FOLDER: pack a folder's files.
	"zip": plain(2, func(ts *testscript.TestScript, args []string) {
		var packed bytes.Buffer
		archive := zip.NewWriter(&packed)
		ts.Check(errors.Join(archive.AddFS(os.DirFS(ts.MkAbs(args[1]))), archive.Close()))
		ts.Check(os.WriteFile(ts.MkAbs(args[0]), packed.Bytes(), 0o644))
	}),
	// junit FILE SUITE.NAME=pass|fail|skip|flaky...: write a test report.
	"junit": plain(1, writeJUnit),
	// sarif FILE TOOL [RULE:LEVEL:PATH:LINE[:suppressed]]...: write a scan.
	"sarif": plain(2, writeSARIF),
	// keypair NAME: write NAME.key and NAME.pub.
	"keypair": plain(1, writeKeys),
	// payload ARTIFACT: print a run artifact's statement.
	"payload": plain(1, printPayload),
	// forge ARTIFACT COPY KEY|- [OLD NEW]...: edit the statement, and sign it with KEY, or leave the signature.
	"forge": plain(3, forge),
	// exits STATUS PROGRAM ARG...: run a program, which must end with that exit status.
	"exits": plain(2, func(ts *testscript.TestScript, args []string) {
		status := 0
		var exit *exec.ExitError
		if err := ts.Exec(args[1], args[2:]...); errors.As(err, &exit) {
			status = exit.ExitCode()
		} else {
			ts.Check(err)
		}
		if strconv.Itoa(status) != args[0] {
			ts.Fatalf("exit status %d, want %s", status, args[0])
		}
	}),
	// [!] json PATH VALUE: the JSON on stdout has VALUE at PATH. See lookUp.
	"json": func(ts *testscript.TestScript, negated bool, args []string) {
		if len(args) != 2 {
			ts.Fatalf("usage: json PATH VALUE")
		}
		if got := lookUp(ts, []byte(ts.ReadFile("stdout")), args[0]); (got == args[1]) == negated {
			ts.Fatalf("%s is %s", args[0], got)
		}
	},
	// condition KIND-OR-NAME STATUS [SUBJECT...]: in the JSON of "check" on stdout, the first
	// such condition has that status, and its findings have exactly those subjects.
	"condition": plain(2, func(ts *testscript.TestScript, args []string) {
		var verdict struct {
			Conditions []struct {
				Kind, Name, Status string
				Findings           []struct{ Subject string }
			}
		}
		ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &verdict))
		for _, c := range verdict.Conditions {
			if c.Kind != args[0] && c.Name != args[0] {
				continue
			}
			var subjects []string
			for _, f := range c.Findings {
				subjects = append(subjects, f.Subject)
			}
			slices.Sort(subjects)
			if c.Status != args[1] || !slices.Equal(subjects, slices.Sorted(slices.Values(args[2:]))) {
				ts.Fatalf("%s is %s, with findings on %q", args[0], c.Status, subjects)
			}
			return
		}
		ts.Fatalf("there is no condition %s", args[0])
	}),
}

// plain makes a command that cannot be negated, and needs at least that many arguments.
func plain(least int, run func(*testscript.TestScript, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated || len(args) < least {
			ts.Fatalf("this command takes no \"!\", and at least %d arguments", least)
		}
		run(ts, args)
	}
}

func runGit(ts *testscript.TestScript, args ...string) { ts.Check(ts.Exec("git", args...)) }

func commitAll(ts *testscript.TestScript, paragraphs []string) {
	if len(paragraphs) == 0 {
		paragraphs = []string{"Change"}
	}
	runGit(ts, "add", "--all")
	runGit(ts, "-c", "maintenance.auto=false", "commit", "--quiet", "--allow-empty", "--message", unescape(strings.Join(paragraphs, "\n\n")))
}

func writeLines(ts *testscript.TestScript, flag int, args []string) {
	name := ts.MkAbs(unescape(args[0]))
	ts.Check(os.MkdirAll(filepath.Dir(name), 0o755))
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|flag, 0o644)
	ts.Check(err)
	defer file.Close()
	for _, line := range args[1:] {
		_, err := file.WriteString(unescape(line) + "\n")
		ts.Check(err)
	}
}

// unescape reads Go's escapes, and leaves any other backslash as it stands.
func unescape(text string) string {
	var out []byte
	for text != "" {
		r, wide, rest, err := strconv.UnquoteChar(text, 0)
		switch {
		case err != nil:
			out, rest = append(out, text[0]), text[1:]
		case wide:
			out = append(out, string(r)...)
		default:
			out = append(out, byte(r))
		}
		text = rest
	}
	return string(out)
}

// lookUp follows a path such as conditions.kind=scope.findings.0.path. A step is a key, an
// index, KEY=VALUE for the first such item of a list, or "len". Text is returned
// without its quotes, any other value as compact JSON, and what is absent as null.
func lookUp(ts *testscript.TestScript, value json.RawMessage, path string) string {
	for step := range strings.SplitSeq(path, ".") {
		var keys map[string]json.RawMessage
		var items []json.RawMessage
		if json.Unmarshal(value, &keys) != nil {
			ts.Check(json.Unmarshal(value, &items))
		}
		at, err := strconv.Atoi(step)
		if key, want, selects := strings.Cut(step, "="); selects {
			at = slices.IndexFunc(items, func(item json.RawMessage) bool { return lookUp(ts, item, key) == want })
		} else if err != nil {
			at = -1
		}
		switch {
		case keys[step] != nil:
			value = keys[step]
		case step == "len":
			return strconv.Itoa(len(keys) + len(items))
		case at >= 0 && at < len(items):
			value = items[at]
		default:
			return "null"
		}
	}
	var text string
	if value[0] == '"' {
		ts.Check(json.Unmarshal(value, &text))
		return text
	}
	var compact bytes.Buffer
	ts.Check(json.Compact(&compact, value))
	return compact.String()
}
