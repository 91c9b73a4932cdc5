package main

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"sync"
	"time"

	"exitcheck/internal/rig/githubtest"
)

const (
	patience = 3 * time.Minute

	// testedContract awaits one artifact, and compares it with a baseline.
	testedContract = `version: 1
evidence: {unit: {workflow: ci.yml, artifact: junit}}
conditions:
  - scope: {allow: [services/]}
  - dependencies: {}
  - regression: {evidence: [unit]}
`
	serverFiles, serverTests = 1000, 500
)

// A world is "exitcheck serve" on SQLite, and the stand-in GitHub with one repository whose baseline is ready.
type world struct {
	*githubtest.Server
	installation *githubtest.Installation
	repo         *githubtest.Repo
	address      string
	data         string // the server's folder

	// stop ends both, and returns what the server used in its whole life.
	stop func() usage
}

func (b bench) serve(contract string) *world {
	gh := must(githubtest.Start(githubtest.Options{
		RateLimit: 1 << 30, Patience: patience, Fatal: func(message string) { panic(failure(message)) },
	}))
	free := must(net.Listen("tcp", "127.0.0.1:0"))
	check(free.Close())
	data := must(os.MkdirTemp(b.dir, "server"))
	cmd, read := b.watched(data, b.program(b.binary), "serve", "--listen", free.Addr().String(), "--github-url", gh.URL, "--database-url=",
		"--data-dir", data, "--app-id", fmt.Sprint(githubtest.AppID), "--private-key-file", b.write(filepath.Base(data)+".pem", string(gh.PrivateKey())),
		"--webhook-secret-file", b.write(filepath.Base(data)+".secret", gh.WebhookSecret()), "--public-url", "http://"+free.Addr().String(),
		"--client-id", githubtest.ClientID, "--client-secret-file", b.write("client-secret", githubtest.ClientSecret))
	logFile := must(os.Create(data + ".log"))
	defer logFile.Close()
	cmd.Stderr = logFile
	check(cmd.Start())
	w := &world{Server: gh, repo: gh.Repo("acme/payments"), address: "http://" + free.Addr().String(), data: data}
	w.stop = sync.OnceValue(func() usage {
		defer gh.Close()
		check(cmd.Process.Signal(os.Interrupt))
		require(cmd.Wait() == nil, "the server failed: see %s", logFile.Name())
		require(len(gh.Violations()) == 0, "the server broke GitHub's rules: %q", gh.Violations())
		return read()
	})

	start := files{contractPath: contract}
	for n := range serverFiles {
		start[sourcePath(n)] = fmt.Sprintf("package p\n\nfunc F%d() {}\n", n)
	}
	w.repo.Push("main", githubtest.Commit{Files: start})
	w.repo.Run("ci.yml", "main").Upload("junit", testReport(0)).Complete("success")
	w.settle()
	gh.DeliverTo(w.address + "/webhook")
	w.installation = gh.Install("acme")
	w.settle()
	return w
}

var (
	idleQueue = regexp.MustCompile(`(?m)^exitcheck_queue_depth\{.*\} 0$`)
	busyQueue = regexp.MustCompile(`(?m)^exitcheck_queue_depth\{.*\} [^0]`)
)

// settle waits until the server is up and its queue is empty.
func (w *world) settle() {
	for start := time.Now(); ; time.Sleep(20 * time.Millisecond) {
		if response, err := http.Get(w.address + "/metrics"); err == nil {
			metrics := must(io.ReadAll(response.Body))
			check(response.Body.Close())
			if idleQueue.Match(metrics) && !busyQueue.Match(metrics) {
				return
			}
		}
		require(time.Since(start) < patience, "the server is not idle after %s: see its log, in the cache's inputs", patience)
	}
}

// propose opens an agent's nth pull request, which changes five files.
func (w *world) propose(n int) *githubtest.Pull {
	change := files{}
	for i := range 5 {
		change[sourcePath((n+i*200)%serverFiles)] = fmt.Sprintf("package p\n\nfunc Changed%d() {}\n", n)
	}
	return w.repo.Open(githubtest.Proposal{By: "agent[bot]", Files: change})
}

// testReport is the report of the nth run. No two are the same, and in every fifth a test fails.
func testReport(n int) files {
	return files{"junit.xml": junit(serverTests, n, n%5 == 4)}
}

// conclusion is what the nth run's report must lead to.
func conclusion(n int) string {
	if n%5 == 4 {
		return "failure"
	}
	return "success"
}

// requireVerdicts holds the pull requests, numbered from 1, to their reports.
func requireVerdicts(pulls []*githubtest.Pull) {
	for _, pr := range pulls {
		got, want := pr.Check(), conclusion(pr.Number)
		require(got.State() == want, "pull request %d: want %s, got %s", pr.Number, want, got)
	}
}
