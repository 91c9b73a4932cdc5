package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"exitcheck/internal/github"
)

const moment = "2006-01-02 15:04 UTC"

func (e *examination) webhook(ctx context.Context, say pen) {
	const setURL = "In the App's settings, make the webhook active, with the server's --public-url and /webhook as its URL."
	hook, err := e.App.Hook(ctx)
	if err != nil && !errors.Is(err, github.ErrNotFound) {
		say.failed("the webhook's settings", err)
		return
	}
	address, err := url.Parse(hook.URL)
	if err != nil || address.Host == "" {
		say.problem("the App has no active webhook", setURL)
		return
	}
	// The user and the query may hold credentials.
	shown := (&url.URL{Scheme: address.Scheme, Host: address.Host, Path: address.Path}).String()
	goesTo, before := "deliveries go to "+code(shown), len(say.sheet.lines)
	switch expected := strings.TrimRight(e.PublicURL, "/") + "/webhook"; {
	case e.PublicURL != "" && !strings.EqualFold(shown, expected):
		say.warning(goesTo+", not to "+code(expected), "Unless a relay passes them on: "+setURL)
	case !strings.HasSuffix(address.Path, "/webhook"):
		say.warning(goesTo+", which does not end in /webhook", "Unless a relay passes them on: "+setURL)
	}
	if address.Scheme != "https" && !net.ParseIP(address.Hostname()).IsLoopback() {
		say.warning(goesTo+", unencrypted", "Serve it over HTTPS: deliveries hold the text of private pull requests.")
	}
	if hook.Insecure {
		say.warning("GitHub does not verify the server's certificate", "Enable SSL verification in the App's settings.")
	}
	if !hook.HasSecret {
		say.problem("the webhook has no secret, and the server refuses what is not signed", "Set one in the App's settings, and give the server the same.")
	}
	if len(say.sheet.lines) == before {
		say.ok(goesTo + ", signed")
	}
}

func (e *examination) deliveries(ctx context.Context, say pen) {
	const latest = 100
	attempts, err := e.App.Deliveries(ctx, time.Time{}, latest)
	switch {
	case err != nil:
		say.failed("the latest deliveries", err)
		return
	case len(attempts) == 0:
		say.unknown("GitHub lists no delivery of the last three days", "Push to a repository that the App covers, and run this again.")
		return
	}
	arrived := map[string]bool{} // by GUID, at any attempt
	for _, attempt := range attempts {
		arrived[attempt.GUID] = arrived[attempt.GUID] || succeeded(attempt)
	}
	total, lost := len(arrived), map[int]int{} // by the status of the last attempt
	for _, attempt := range attempts {
		if !arrived[attempt.GUID] {
			lost[attempt.StatusCode]++
			arrived[attempt.GUID] = true
		}
	}

	newest := attempts[0]
	if len(lost) == 0 {
		say.ok(fmt.Sprintf("%d of the latest %[1]d arrived, the last at %s", total, newest.DeliveredAt.UTC().Format(moment)))
	}
	for _, status := range slices.Sorted(maps.Keys(lost)) {
		answer := fmt.Sprintf("were answered %d", status)
		if status == 0 {
			answer = "got no answer"
		}
		message := fmt.Sprintf("%d of the latest %d %s", lost[status], total, answer)
		if succeeded(newest) {
			say.warning(message+"; the newest arrived", "The server asks for those again at its next sweep. If more fail: "+mendForStatus(status))
		} else {
			say.problem(message+"; the newest failed at "+newest.DeliveredAt.UTC().Format(moment), mendForStatus(status))
		}
	}
}

func succeeded(d github.Delivery) bool { return d.StatusCode/100 == 2 }

func mendForStatus(status int) string {
	switch {
	case status == 0:
		return "Start the server, and check that GitHub can reach it: the name, the firewall and the certificate."
	case status == http.StatusUnauthorized:
		return "Give the server the webhook secret that the App's settings have."
	case status == http.StatusRequestEntityTooLarge:
		return "Let the proxy in front of the server pass bodies of 25 MB."
	case status == http.StatusNotFound, status == http.StatusMethodNotAllowed, status/100 == 3:
		return "Make the webhook's URL the server's --public-url and /webhook. GitHub follows no redirect."
	case status >= http.StatusInternalServerError:
		return "See whether the server is running, and read its log."
	}
	return "Let the proxy in front of the server pass GitHub's requests on, unchanged."
}
