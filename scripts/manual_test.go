package scripts_test

import (
	"cmp"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"exitcheck/internal/rig/githubtest"
	"exitcheck/internal/rig/servertest"
)

var (
	manual = append(must(fs.Glob(project, "docs/*.md")), "README.md", "CHANGELOG.md", "examples/iban/README.md")

	fenced  = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```")
	inline  = regexp.MustCompile("`([^`\n]+)`")
	link    = regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]+))?\)`) // but not to another site
	heading = regexp.MustCompile(`(?m)^#+ (.+)`)
	dropped = regexp.MustCompile(`[^\w -]`) // from a heading, to make its anchor

	mention = regexp.MustCompile(`^exitcheck ((?:trace )?[a-z]+)\b`)
	option  = regexp.MustCompile(`--[a-z-]+`)
)

func text(name string) string {
	return strings.ReplaceAll(string(must(fs.ReadFile(project, name))), "\r\n", "\n")
}

func prose(name string) string { return fenced.ReplaceAllString(text(name), "") }

// blocks returns a page's blocks of code in one language.
func blocks(page, language string) (found []string) {
	for _, block := range fenced.FindAllStringSubmatch(text(page), -1) {
		if block[1] == language {
			found = append(found, block[2])
		}
	}
	return found
}

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	linked := map[string]bool{"README.md": true}
	for _, page := range manual {
		for _, to := range link.FindAllStringSubmatch(inline.ReplaceAllString(prose(page), ""), -1) {
			target := path.Join(path.Dir(page), cmp.Or(to[1], path.Base(page)))
			linked[target] = true
			if _, err := fs.Stat(project, target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if to[2] != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(prose(target), -1), func(title []string) bool {
				return strings.ReplaceAll(dropped.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-") == to[2]
			}) {
				t.Errorf("%s: %s has no heading #%s", page, target, to[2])
			}
		}
	}
	for _, page := range manual {
		if !linked[page] {
			t.Errorf("nothing links to %s", page)
		}
	}
}

// A reader has what the manual's examples suppose: the binary, a server, and a repository in which an agent has worked.
type reader struct {
	*servertest.World
	binary string
	origin *githubtest.Repo
	files  githubtest.Files // that the examples name
}

func newReader(t *testing.T) reader {
	const report = `<testsuite><testcase classname="payments" name="TestREQ142"/></testsuite>`
	r := reader{World: servertest.New(t), binary: filepath.Join(t.TempDir(), "exitcheck")}
	run(t, 0, checkout, "go", "build", "-o", r.binary, "./cmd/app")
	r.origin = r.Repo("acme/payments", "version: 1\nevidence: {unit: {workflow: ci.yml}}\nconditions: [regression: {evidence: unit}]\n", githubtest.Files{
		".github/exitcheck/tasks/REQ-142.yml": "version: 1\n", "docs/requirements/REQ-142.md": "Reject an invalid IBAN.\n",
		".github/exitcheck/tasks/REQ-142/req142_test.go": "package payments\n",
	})
	earlier := r.origin.Open(githubtest.Proposal{By: servertest.Maintainer, Files: githubtest.Files{"README.md": "A second commit, to look back on.\n"}})
	earlier.WaitCheck("success")
	earlier.Merge(githubtest.Squash, servertest.Maintainer)
	r.Settle()
	pr := r.origin.Open(githubtest.Proposal{By: "Copilot", Branch: "agent/REQ-142", Files: githubtest.Files{"src/payments/iban.go": "package payments\n"}})
	pr.Run("ci.yml").Upload("unit", githubtest.Files{"unit.xml": report}).Complete("success")
	artifact := string(r.Get(pr.WaitCheck("success").DetailsURL + "/artifact"))
	r.Settle()
	r.files = githubtest.Files{
		"keys.pem": string(r.Get("/keys")), "app.pem": string(r.PrivateKey()), "webhook-secret": "one", "client-secret": "two",
		"run.json": artifact, "first.json": artifact, "second.json": artifact, "third.json": artifact,
		"report.xml": report, "head.json": report, "base.json": report,
	}
	return r
}

func write(t *testing.T, dir string, files githubtest.Files) {
	t.Helper()
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func (r reader) clone(t *testing.T) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "payments")
	run(t, 0, checkout, "git", "clone", "--quiet", r.origin.Dir(), dir)
	run(t, 0, dir, "git", "branch", "agent/REQ-142", "origin/agent/REQ-142")
	write(t, dir, r.files)
	write(t, dir, githubtest.Files{".git/info/exclude": "/*\n"})
	return dir
}

// judge requires a verdict, whichever it is.
func (r reader) judge(t *testing.T, dir string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), r.binary, args...)
	cmd.Dir = dir
	if output, err := cmd.CombinedOutput(); !slices.Contains([]int{0, 1, 3, 4}, cmd.ProcessState.ExitCode()) {
		t.Errorf("%q: %v\n%s", args, err, output)
	}
}

// tryLayer has "check" judge by an example of a layer, or of a part of one.
func (r reader) tryLayer(t *testing.T, example string) {
	if strings.HasPrefix(example, "- ") {
		example = "conditions:\n" + example
	}
	if !strings.Contains(example, "version: 1") {
		example = "version: 1\n" + example
	}
	dir, name := r.clone(t), ".github/exitcheck.yml"
	files := githubtest.Files{"above.yml": "version: 1\nevidence: {unit: &ci {workflow: ci.yml}, gosec: *ci, openapi: *ci, hidden: *ci}\n", name: "version: 1\n"}
	if strings.Contains(example, "\ntask:") {
		name = ".github/exitcheck/tasks/REQ-142.yml"
	} else if strings.Contains(example, "\nenforce_in:") {
		name = "above.yml"
	}
	files[name] = example
	write(t, dir, files)
	run(t, 0, dir, "git", "-c", "user.name=Reader", "-c", "user.email=reader@example.com", "-c", "commit.gpgsign=false", "commit", "--all", "--message", "Try the example")
	r.judge(t, dir, "check", "--head", "agent/REQ-142", "--contract-from", "HEAD", "--org-contract", "above.yml")
}

// tryCommands runs the lines that call exitcheck, or make keys for it. It returns how many there were.
func (r reader) tryCommands(t *testing.T, example string) (ran int) {
	dir := r.clone(t)
	for line := range strings.Lines(strings.ReplaceAll(example, "\\\n", "")) {
		line, _, _ = strings.Cut(line, " #")
		words := strings.Fields(strings.TrimPrefix(strings.TrimPrefix(line, "$ "), "./"))
		if strings.HasPrefix(line, "openssl ") && strings.Contains(example, "\nexitcheck ") {
			run(t, 0, dir, words...)
		}
		if len(words) < 2 || words[0] != "exitcheck" {
			continue
		}
		ran++
		switch args := words[1:]; {
		case args[0] == "serve":
			serves(t, r.binary, dir, githubtest.New(t), args[1:]...)
		case args[0] == "check":
			r.judge(t, dir, args...)
		case args[0] == "prove":
			run(t, 0, dir, "git", "checkout", "--quiet", "agent/REQ-142")
			run(t, 0, filepath.Join(dir, "src", "payments"), append([]string{r.binary}, args...)...)
		case slices.Equal(args, []string{"init"}):
			run(t, 0, dir, "git", "rm", "--quiet", ".github/exitcheck.yml")
			fallthrough
		default:
			run(t, 0, dir, append([]string{"env", "EXITCHECK_DATA_DIR=" + r.Config.DataDir, r.binary}, args...)...)
		}
	}
	return ran
}

// holdToHelp requires that a command which is only named, or given in outline, exists with its flags.
func (r reader) holdToHelp(t *testing.T, outline string) {
	outline, _, _ = strings.Cut(outline, " -- ") // what follows is another program's
	if command := mention.FindStringSubmatch(outline); command != nil {
		known := option.FindAllString(run(t, 0, checkout, slices.Concat([]string{r.binary}, strings.Fields(command[1]), []string{"--help"})...), -1)
		for _, flag := range option.FindAllString(outline, -1) {
			if !slices.Contains(known, flag) {
				t.Errorf("%s: there is no %s", outline, flag)
			}
		}
	}
}

func TestTheManualsExamplesRun(t *testing.T) {
	slow(t)
	r, layers, commands := newReader(t), 0, 0
	for _, page := range manual {
		t.Run(page, func(t *testing.T) {
			for _, example := range blocks(page, "yaml") {
				r.tryLayer(t, example)
				layers++
			}
			for _, example := range blocks(page, "sh") {
				commands += r.tryCommands(t, example)
			}
			for _, example := range blocks(page, "") {
				if first, _, _ := strings.Cut(example, "\n"); strings.HasPrefix(first, "$ ") {
					commands += r.tryCommands(t, first)
				}
				for line := range strings.Lines(strings.ReplaceAll(example, "\n ", " ")) {
					r.holdToHelp(t, line)
				}
			}
			for _, code := range inline.FindAllStringSubmatch(prose(page), -1) {
				r.holdToHelp(t, code[1])
			}
		})
	}
	if t.Logf("%d layers and %d commands", layers, commands); layers == 0 || commands == 0 {
		t.Error("the examples were not found")
	}
}
