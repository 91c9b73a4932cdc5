package main

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"exitcheck/internal/rig/githubtest"
)

// distance is a round trip to GitHub, for the row that has one. On loopback a call costs next to nothing.
const distance = 25 * time.Millisecond

func deliveryRows(b bench) []row {
	near, nearBare, calls := b.deliveries(0)
	far, farBare, _ := b.deliveries(distance)
	return []row{
		within("Delivery to completed check run, p95, on loopback", near, nearBare, 2),
		within(fmt.Sprintf("… with GitHub %d ms away", distance.Milliseconds()), far, farBare, 2),
		{work: "… calls, the comment's too", figure: calls.String(), target: "≤ 12", met: calls <= 12},
	}
}

// deliveries times the delivery that says CI has ended, and after each the same calls made bare.
func (b bench) deliveries(delay time.Duration) (ours, bare span, mostCalls count) {
	const warmUp, samples = 1, 40
	w := b.serve(testedContract)
	defer w.stop()
	r := replayer{world: w, token: w.installation.Token(), clone: b.file(fmt.Sprint("clone", delay))}
	r.git("", "clone", "--bare", "--filter=blob:none", w.repo.CloneURL(), r.clone)

	var times, bareTimes []span
	for n := 1; n <= warmUp+samples; n++ {
		pr := w.propose(n)
		run := pr.Run("ci.yml").Upload("junit", testReport(n))
		w.settle()
		w.Hold()
		run.Complete("success")
		lift := func() {}
		if delay > 0 {
			lift = w.Inject(githubtest.Fault{Kind: githubtest.Hang, For: delay}).Lift
		}

		before, start := len(w.Calls()), time.Now()
		w.Release()
		w.Wait("the check run to be written", func() bool {
			return slices.ContainsFunc(w.Calls()[before:].Writes(), func(c githubtest.Call) bool { return c.Status != 0 })
		})
		took := since(start)
		w.settle()
		requireVerdicts([]*githubtest.Pull{pr})
		calls := w.Calls()[before:]
		bareTook := r.replay(calls, pr)
		lift()
		if n > warmUp {
			times, bareTimes = append(times, took), append(bareTimes, bareTook)
			mostCalls = max(mostCalls, count(len(calls.Matching("rest"))+len(calls.Matching("graphql"))))
		}
	}
	return percentile(times, 95), percentile(bareTimes, 95), mostCalls
}

type replayer struct {
	*world
	token, clone string
}

// replay makes one git fetch and, in turn, the calls up to the check run's, and does nothing with their answers.
func (r replayer) replay(calls githubtest.Calls, pr *githubtest.Pull) span {
	body := fmt.Appendf(nil, `{"name": "replay", "head_sha": %q, "conclusion": "success", "output": {"title": "Replay", "summary": %s}}`,
		pr.Head(), must(json.Marshal(pr.Check().Summary)))
	start := time.Now()
	r.git(r.clone, "fetch", "--no-tags", "--no-auto-gc", "origin", "main")
	for _, call := range calls {
		if call.Kind == githubtest.GraphQL {
			r.send(githubtest.Call{Method: http.MethodPost, Path: "/../graphql"}, []byte(call.Query))
		}
		if call.Kind != githubtest.REST {
			continue
		} else if call.Method != http.MethodGet {
			r.send(githubtest.Call{Method: http.MethodPost, Path: "/repos/" + r.repo.FullName() + "/check-runs", Status: http.StatusCreated}, body)
			break
		}
		r.send(call, nil) // the client follows an artifact's redirect
	}
	return since(start)
}

func (r replayer) send(call githubtest.Call, body []byte) {
	request := must(http.NewRequest(call.Method, strings.Replace(r.APIURL()+call.Path, "/v3/..", "", 1), bytes.NewReader(body)))
	request.Header.Set("Authorization", "Bearer "+r.token)
	client := http.Client{CheckRedirect: func(next *http.Request, _ []*http.Request) error {
		next.Header.Del("Authorization")
		return nil
	}}
	response, err := client.Do(request)
	check(err)
	defer response.Body.Close()
	must(io.Copy(io.Discard, response.Body))
	require(response.StatusCode == http.StatusOK || response.StatusCode == call.Status, "replaying %s: %s", call, response.Status)
}

func (r replayer) git(dir string, args ...string) {
	header := "http.extraHeader=Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte("x-access-token:"+r.token))
	run(dir, append([]string{"git", "-c", header}, args...)...)
}
