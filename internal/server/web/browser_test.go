package web_test

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"exitcheck/artifacts"
	"exitcheck/checks"
	"exitcheck/internal/rig/githubtest"
	"exitcheck/internal/rig/servertest"
	"exitcheck/internal/server"
	"exitcheck/internal/server/store"
)

var screenshots = flag.String("screenshots", "", "a folder in which to save each page, light and dark, wide and on a phone")

// A tab is one of Chromium's, in a profile of its own.
type tab struct {
	t   *testing.T
	ctx context.Context
}

func openTab(t *testing.T) tab {
	t.Helper()
	var program string
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil && program == "" {
			program = path
		}
	}
	if program == "" && os.Getenv("EXITCHECK_TEST_ALL") == "1" {
		t.Fatal("there is no chromium on PATH")
	} else if program == "" {
		t.Skip("there is no chromium on PATH")
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(program), chromedp.DisableGPU, chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-back-forward-cache", true), // so that Back must load the page again
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"))...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	return tab{t, ctx}
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	must(b.t, chromedp.Do(b.ctx, steps...))
}

func evaluate[Result any](b tab, expression string) Result {
	b.t.Helper()
	result, err := chromedp.Run(b.ctx, chromedp.Evaluate[Result](expression, chromedp.EvalAwaitPromise))
	must(b.t, err)
	return result
}

// arrive takes a step that loads a page, and requires its status and texts.
func (b tab) arrive(step chromedp.Action[chromedp.Void], status int64, texts ...string) {
	b.t.Helper()
	response, err := chromedp.RunResponse(b.ctx, step)
	must(b.t, err)
	shown := evaluate[string](b, "document.body.innerText")
	for _, text := range append(texts, "") {
		if response.Status != status || !strings.Contains(shown, text) {
			b.t.Fatalf("%s: want %d with %q, got %d:\n%s", response.URL, status, text, response.Status, shown)
		}
	}
}

func click(selector string) chromedp.Action[chromedp.Void] {
	return chromedp.Click(chromedp.CSS(selector))
}

// faults lists what is wrong with the page as it is laid out, with everything unfolded.
const faults = `(() => {
	const faults = [], all = selector => [...document.querySelectorAll(selector)];
	const folded = all("details:not([open])");
	folded.forEach(details => details.open = true);
	if (document.documentElement.scrollWidth > WIDTH) faults.push("it scrolls sideways, to " + document.documentElement.scrollWidth);
	folded.forEach(details => details.open = false);

	const [red] = getComputedStyle(document.body).backgroundColor.match(/\d+/);
	if (red == 0 || (red < 128) != matchMedia("(prefers-color-scheme: dark)").matches) faults.push("its colours do not follow the scheme");
	if (all("h1").length != 1) faults.push("it has not one h1");
	for (const element of all("script, style, [style], [onerror], #injected")) faults.push("it has " + element.outerHTML);
	for (const image of all("img")) if (!image.naturalWidth) faults.push("an image did not load");
	for (const field of all("input:not([type=hidden]), select")) if (!field.labels.length) faults.push(field.name + " has no label");
	for (const picture of all("svg:not([aria-hidden])")) if (!picture.ariaLabel) faults.push("no text stands for " + picture.outerHTML);
	for (const use of all("use")) if (!document.querySelector(use.getAttribute("href"))) faults.push("there is no " + use.getAttribute("href"));
	return faults;
})()`

// inspect looks at the page wide and on a phone, light and dark.
func (b tab) inspect(name string) {
	b.t.Helper()
	for _, width := range []int64{360, 1200} {
		for _, scheme := range []string{"dark", "light"} {
			b.do(chromedp.EmulateViewport(width, 700))
			_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
			must(b.t, err)
			if found := evaluate[[]string](b, strings.Replace(faults, "WIDTH", fmt.Sprint(width), 1)); len(found) > 0 {
				b.t.Errorf("%s, %s at %d: %q", name, scheme, width, found)
			}
			if *screenshots != "" {
				b.do(chromedp.EmulateViewport(width, evaluate[int64](b, "document.body.scrollHeight")))
				picture, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
				must(b.t, err)
				must(b.t, os.WriteFile(filepath.Join(*screenshots, fmt.Sprintf("%s-%s-%d.png", name, scheme, width)), picture, 0o600))
			}
		}
	}
}

// watchPolicy returns a function that requires that the content security policy has stopped nothing so far.
// It ends with a breach of its own, which shows that the policy is in force and that a breach would be seen.
func (b tab) watchPolicy() (done func()) {
	messages := chromedp.Console(b.ctx)
	return func() {
		b.t.Helper()
		evaluate[bool](b, `document.body.append(Object.assign(new Image, {src: "data:,breach"})), true`)
		for message, err := range messages {
			must(b.t, err)
			if strings.Contains(message.Text, "data:,breach") && strings.Contains(message.Text, "Content Security Policy") {
				return
			} else if message.Source != "network" { // which tells of each status that the test asks for
				b.t.Errorf("%s: %s", message.URL, message.Text)
			}
		}
	}
}

// plantMonth gives the charts a month of work.
func plantMonth(t *testing.T, w *servertest.World, repo *githubtest.Repo) {
	agents, conditions := []string{"Claude", "Codex", "Copilot"}, []string{"Regression tests", "Scope", "Regression tests", "Dependencies", "API"}
	for i := range 60 {
		overview := store.Overview{Title: "Tidy the ledger", Measures: store.Measures{Agent: agents[i/2%3], Took: time.Duration(300+i*9) * time.Millisecond}}
		run := artifacts.Run{Verdict: checks.Verdict{Outcome: checks.Wait}, Input: artifacts.Input{PullRequest: 100 + i/2, Head: fmt.Sprint(i)}}
		at := time.Now().AddDate(0, 0, -1-(30-i/2)*(30-i/2)/33).Add(time.Duration(i%2) * time.Hour)
		overview.Headline = "Waiting"
		plant(t, w, repo, fmt.Sprint("wait", i), run, at, overview)
		run.Outcome, overview.Headline = checks.Accept, "Accepted"
		if i%2 == 0 && i%7 < 4 {
			run.Outcome, overview.Headline, overview.Stopped = checks.Reject, "Rejected", []string{conditions[i%5]}
		} else if i%5 == 0 {
			overview.Observed = []string{"Shortcuts"}
		}
		plant(t, w, repo, fmt.Sprint("end", i), run, at.Add(time.Duration(3+i%9)*time.Minute), overview)
	}
}

func TestThePagesInChromium(t *testing.T) {
	t.Parallel()
	w := world(t, openLinks)
	b := openTab(t)
	made := iban(t, w, "by-hand", "library", "other-names")
	ledger := w.Repo("acme/ledger", scoped).Grant("read", "reader")
	chain(w, ledger)
	plantMonth(t, w, ledger)
	escalated := propose(w, ledger, "Add a table of fees", "src/db/1.sql")
	escalated.Approve("reader", "")
	w.Settle()
	hostileRun := plantHostile(t, w, w.Repo("other/"+strings.Repeat("long", 25), scoped))
	open := func(path string) chromedp.Action[chromedp.Void] { return chromedp.Navigate(w.Config.PublicURL + path) }
	done := b.watchPolicy()

	b.arrive(chromedp.Navigate(made["library"].DetailsURL), http.StatusOK, "Rejected: 1 of 7 conditions fails")
	b.inspect("run")
	// By keyboard alone: past the header, and open the failing condition.
	b.do(chromedp.KeyEvent(kb.Tab), chromedp.KeyEvent(kb.Enter), chromedp.KeyEvent(kb.Tab), chromedp.KeyEvent(kb.Tab), chromedp.KeyEvent(kb.Enter))
	if got := evaluate[string](b, `document.querySelector("#conditions details[open] .findings")?.innerText ?? document.activeElement.outerHTML`); !strings.Contains(got, "To pass:") {
		t.Errorf("the keyboard reached %s", got)
	}

	b.arrive(open("/waiting"), http.StatusUnauthorized)
	b.inspect("sign-in")
	w.BrowseAs(maintainer)
	b.arrive(click("#sign-in"), http.StatusOK, "Add a table of fees")
	b.inspect("waiting")
	for name, path := range map[string]string{
		"home": "/", "organisation": "/orgs/acme", "checkpoints": "/repos/acme/ledger/checkpoints", "task": "/repos/acme/payments/tasks/REQ-142",
		"accepted": "/runs/" + idOf(made["other-names"]), "escalated": "/runs/" + idOf(escalated.Check()),
		"hostile-run": hostileRun, "hostile-organisation": "/orgs/other", "hostile-runs": "/repos/other/" + strings.Repeat("long", 25),
	} {
		b.arrive(open(path), http.StatusOK)
		b.inspect(name)
	}
	b.arrive(open("/repos/acme/payments"), http.StatusOK, "Accepted")
	b.inspect("runs")
	b.do(chromedp.SetValue(chromedp.CSS("select"), "reject"))
	b.arrive(click(".filters button"), http.StatusOK, "Rejected: 1 of 7")
	if others := evaluate[int](b, `document.querySelectorAll(".item > .icon:not(.reject)").length`); others > 0 {
		t.Errorf("the filter leaves %d other runs", others)
	}

	b.arrive(click(".account button"), http.StatusUnauthorized, "Sign in with GitHub")
	w.BrowseAs("reader")
	b.arrive(click("#sign-in"), http.StatusOK, "ledger")
	if shown := evaluate[string](b, "document.documentElement.outerHTML + document.cookie"); strings.Contains(shown, "payments") || strings.Contains(shown, "exitcheck-session") {
		t.Errorf("someone who cannot read payments sees:\n%s", shown)
	}
	b.arrive(open("/repos/acme/payments"), http.StatusNotFound, "Not found")
	b.inspect("not-found")
	done()
}

func TestSetUpInChromium(t *testing.T) {
	t.Parallel()
	gh := githubtest.New(t)
	repo := gh.Repo("acme/payments").Grant("read", githubtest.DefaultUser)
	repo.Push("main", githubtest.Commit{Files: files{layerFile: scoped}})
	gh.Repo("acme/ledger").Grant("read", githubtest.DefaultUser).Push("main", githubtest.Commit{Files: files{layerFile: tested + "mode: observe"}})
	s, proxy := startBare(t, server.Config{DataDir: t.TempDir()}), startFront(t, "/gate")
	proxy.leadTo(t, s)
	link := proxy.URL + strings.TrimPrefix(s.link, s.URL)
	b := openTab(t)
	done := b.watchPolicy()
	fill := func(field, value string) { b.do(chromedp.SetValue(chromedp.CSS(field), value)) }

	b.arrive(chromedp.Navigate(link), http.StatusOK, "Set up Exitcheck")
	b.inspect("setup")
	// Under another name GitHub is another site, as the real one is, so the cookie must outlast a round trip through it.
	fill("#github", strings.Replace(gh.URL, "127.0.0.1", "localhost", 1))
	fill("#public", proxy.URL+"/webhook")
	b.arrive(click("main button"), http.StatusBadRequest, "ends in /webhook")
	b.inspect("setup-fault")
	fill("#public", strings.TrimSuffix(proxy.URL, "/gate"))
	b.arrive(click("main button"), http.StatusOK, "did not reach itself", "You named no organisation")
	b.inspect("register-doubt")
	b.arrive(click("#edit"), http.StatusOK)
	fill("#organisation", "acme")
	fill("#public", proxy.URL)
	b.arrive(click("main button"), http.StatusOK, "leads to this server")
	b.inspect("register")
	b.arrive(click("main button"), http.StatusOK, "Create GitHub App for acme")
	b.arrive(chromedp.NavigateBack(), http.StatusOK, "Register the App")
	b.arrive(click("main button"), http.StatusOK, "Create GitHub App for acme")

	returning := evaluate[string](b, `document.querySelector("#create").href`)
	b.arrive(chromedp.Navigate(strings.Replace(returning, "code=", "code=old", 1)), http.StatusBadRequest, "left behind")
	b.inspect("left-behind")
	b.arrive(chromedp.Navigate(returning), http.StatusOK, "Install the App")
	b.inspect("start")
	b.arrive(click("#install"), http.StatusOK, "latest delivery was answered")

	check := repo.Open(proposal{By: agent, Files: files{"Makefile": ""}}).WaitCheck("failure")
	b.arrive(chromedp.Navigate(check.DetailsURL), http.StatusUnauthorized, "Sign in to see this run")
	b.inspect("private-run")
	b.arrive(click("#sign-in"), http.StatusOK, "Rejected", "Sign out")
	b.arrive(click(`.bar a[href$="/start"]`), http.StatusOK, "latest delivery was answered", "acme/ledger")
	b.do(click("#step-deliveries summary"))
	b.inspect("start-signed-in")
	b.arrive(click(`a[href$="/ledger/start"]`), http.StatusOK, "Steps done: 2 of 5")
	b.inspect("checklist")
	b.arrive(chromedp.Navigate(link), http.StatusGone, "set up already")
	done()
}
