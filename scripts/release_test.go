// Package scripts_test tests how the project itself is checked and shipped.
package scripts_test

import (
	"bufio"
	"crypto/sha256"
	"debug/elf"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"exitcheck/internal/rig/githubtest"
)

// run runs a command in a folder, and returns all that it printed if it ends with the wanted status.
func run(t *testing.T, status int, dir string, command ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != status {
		t.Fatalf("%q should end with %d: %v\n%s", command, status, err, output)
	}
	return string(output)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var checkout = must(filepath.Abs(".."))

func slow(t *testing.T) {
	if os.Getenv("EXITCHECK_TEST_ALL") != "1" {
		t.Skip("building the binary is slow; set EXITCHECK_TEST_ALL=1")
	}
	t.Parallel()
}

func TestReleaseRefusesBadArguments(t *testing.T) {
	for want, args := range map[string][]string{
		"the version is missing":        {},
		`"1.2" is not a version`:        {"1.2"},
		`"1.2.3 -X x" is not a version`: {"1.2.3 -X x"},
		`"linux" is not a target`:       {"1.2.3", "linux"},
		"the one option is -o":          {"-x", "1.2.3"},
	} {
		if got := run(t, 2, checkout, append([]string{"bash", "scripts/release.sh"}, args...)...); !strings.Contains(got, want) {
			t.Errorf("%q: want %q in\n%s", args, want, got)
		}
	}
}

func TestABinaryFromAnArchive(t *testing.T) {
	slow(t)
	dir, host := t.TempDir(), runtime.GOOS+"/"+runtime.GOARCH
	script, name := filepath.Join(checkout, "scripts", "release.sh"), "exitcheck_1.2.3-rc.1_"+runtime.GOOS+"_"+runtime.GOARCH
	run(t, 0, dir, script, "-o", "first", "v1.2.3-rc.1", host)
	run(t, 0, dir, "env", "TZ=Pacific/Auckland", "GOFLAGS=-race", "CGO_ENABLED=1", "bash", "-c", `umask 077 && "$0" -o second 1.2.3-rc.1 "$1"`, script, host)

	archive := filepath.Join(dir, "first", name+".tar.gz")
	want := fmt.Sprintf("%x  %s.tar.gz\n", sha256.Sum256(must(os.ReadFile(archive))), name)
	for _, build := range []string{"first", "second"} {
		if got := string(must(os.ReadFile(filepath.Join(dir, build, "exitcheck_1.2.3-rc.1_checksums.txt")))); got != want {
			t.Errorf("the %s build's checksums are %q, want %q", build, got, want)
		}
	}

	run(t, 0, dir, "tar", "-xzf", archive)
	binary := filepath.Join(dir, name, "exitcheck")
	if got := run(t, 0, dir, binary, "version"); !strings.HasPrefix(got, "exitcheck 1.2.3-rc.1 ") {
		t.Errorf("version: %s", got)
	}
	if runtime.GOOS == "linux" {
		file := must(elf.Open(binary))
		defer file.Close()
		if libraries := must(file.ImportedLibraries()); len(libraries) > 0 {
			t.Errorf("it is not static: it needs %q", libraries)
		}
	}
	judges(t, binary)
	servesAsAnApp(t, binary)
}

func TestABinaryFromAClone(t *testing.T) {
	slow(t)
	dir := t.TempDir()
	clone, binary := filepath.Join(dir, "clone"), filepath.Join(dir, "exitcheck")
	run(t, 0, dir, "git", "clone", "--quiet", "file://"+filepath.ToSlash(checkout), clone)
	run(t, 0, clone, "go", "build", "-o", binary, "./cmd/app")
	if err := os.RemoveAll(clone); err != nil {
		t.Fatal(err)
	}
	judges(t, binary)
	servesAsAnApp(t, binary)
}

// judges has the binary accept one change and reject another.
func judges(t *testing.T, binary string) {
	t.Helper()
	origin, dir := githubtest.New(t).Repo("acme/shop"), t.TempDir()
	origin.Push("main", githubtest.Commit{Files: githubtest.Files{".github/exitcheck.yml": "version: 1\nconditions: [scope: {allow: src}]\n"}})
	origin.Push("inside", githubtest.Commit{Files: githubtest.Files{"src/a.txt": "a\n"}})
	origin.Push("outside", githubtest.Commit{Files: githubtest.Files{"stray.txt": "a\n"}})
	run(t, 0, dir, "git", "clone", "--quiet", origin.Dir(), ".")
	run(t, 0, dir, binary, "check", "--head", "inside")
	if got := run(t, 1, dir, binary, "check", "--head", "outside"); !strings.Contains(got, "stray.txt") {
		t.Errorf("the rejection does not name the file:\n%s", got)
	}
}

// servesAsAnApp has the binary serve with the stand-in's credentials.
func servesAsAnApp(t *testing.T, binary string) {
	t.Helper()
	gh, dir := githubtest.New(t), t.TempDir()
	write(t, dir, githubtest.Files{"app.pem": string(gh.PrivateKey()), "secret": gh.WebhookSecret()})
	serves(t, binary, dir, gh, "--app-id", fmt.Sprint(githubtest.AppID), "--private-key-file", "app.pem", "--webhook-secret-file", "secret")
}

// serves starts the server against the stand-in, asks after its health, and stops it.
func serves(t *testing.T, binary, dir string, gh *githubtest.Server, flags ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), binary, append([]string{"serve", "--listen", "127.0.0.1:0", "--github-url", gh.URL}, flags...)...)
	cmd.Dir = dir
	log := bufio.NewScanner(must(cmd.StderrPipe()))
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	var entry struct{ Msg, Address string }
	for entry.Msg != "serving" {
		if !log.Scan() || json.Unmarshal(log.Bytes(), &entry) != nil {
			t.Fatalf("it did not start: %s", log.Text())
		}
	}
	response, err := http.Get("http://" + entry.Address + "/healthz")
	if err != nil {
		t.Fatal(err)
	}
	if response.Body.Close(); response.StatusCode != http.StatusOK {
		t.Errorf("/healthz: %s", response.Status)
	}
	if err := errors.Join(cmd.Process.Signal(os.Interrupt), cmd.Wait()); err != nil {
		t.Errorf("it did not stop cleanly: %v", err)
	}
}
