package main

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"time"

	"exitcheck/internal/rig/githubtest"
)

const perSecond, floodSeconds, baselineSeconds = 200, 60, 15

// floodRows replays the deliveries of one burst after another. They were recorded beforehand,
// so every check that they tell of has ended, and each makes the server look at a commit again.
func floodRows(b bench) []row {
	w := b.serve(awaitingContract())
	defer w.stop()
	secret := w.WebhookSecret()
	bare := httptest.NewServer(http.HandlerFunc(func(answer http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil || !hmac.Equal([]byte(r.Header.Get("X-Hub-Signature-256")), []byte(signature(secret, body))) {
			answer.WriteHeader(http.StatusUnauthorized)
		}
	}))
	defer bare.Close()

	w.DeliverTo(bare.URL)
	var pulls []*githubtest.Pull
	before := len(w.Deliveries())
	for len(w.Deliveries())-before < perSecond*floodSeconds {
		pulls = append(pulls, w.burst(len(pulls)+1, ciChecks, 0, func() {})...)
	}
	recorded := w.Deliveries()[before:][:perSecond*floodSeconds]
	w.DeliverTo(w.address + "/webhook")

	bareAnswers, _ := flood(bare.URL, secret, recorded[:perSecond*baselineSeconds])
	answers, lost := flood(w.address+"/webhook", secret, recorded)
	end := time.Now()
	w.settle()
	drained := since(end)
	requireVerdicts(pulls)
	return []row{
		under("200 deliveries a second for a minute, answer at p99", percentile(answers, 99), percentile(bareAnswers, 99), span(50*time.Millisecond)),
		{work: "… lost", figure: lost.String(), target: "0", met: lost == 0},
		{work: "… the queue is empty after", figure: drained.String(), target: "drains", met: drained < span(floodSeconds*time.Second)},
	}
}

// flood sends on schedule, each on a new connection, and times an answer from when its delivery was due.
func flood(url, secret string, deliveries []githubtest.Delivery) (answers []span, lost count) {
	const githubWaits = 10 * time.Second
	client := http.Client{Timeout: githubWaits, Transport: &http.Transport{DisableKeepAlives: true}}
	answers = make([]span, len(deliveries))
	var failed atomic.Int64
	var senders sync.WaitGroup
	start := time.Now()
	for n, delivery := range deliveries {
		request := must(http.NewRequest(http.MethodPost, url, bytes.NewReader(delivery.Body)))
		request.Header.Set("Content-Type", "application/json")
		request.Header.Set("X-GitHub-Event", delivery.Event)
		request.Header.Set("X-GitHub-Delivery", delivery.GUID)
		request.Header.Set("X-Hub-Signature-256", signature(secret, delivery.Body))
		due := start.Add(time.Duration(n) * time.Second / perSecond)
		time.Sleep(time.Until(due))
		senders.Go(func() {
			response, err := client.Do(request)
			answers[n] = since(due)
			if err != nil || response.Body.Close() != nil || response.StatusCode/100 != 2 {
				failed.Add(1)
			}
		})
	}
	senders.Wait()
	return answers, count(failed.Load())
}

func signature(secret string, body []byte) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(body)
	return fmt.Sprintf("sha256=%x", mac.Sum(nil))
}
