package doctor

import (
	"context"
	"errors"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"exitcheck/internal/judge/report"
	"exitcheck/internal/server/github"
)

func (d *doctor) checkWebhook(ctx context.Context, say reporter) {
	const relayOrURL = "Unless a relay passes them on, set the webhook's URL in the App's settings to the server's --public-url followed by /webhook."
	hook, err := d.App.Hook(ctx)
	if err != nil && !errors.Is(err, github.ErrNotFound) {
		say.unreadable(err, "the webhook's settings")
		return
	}
	address, err := url.Parse(hook.URL)
	if err != nil || address.Host == "" {
		say.problem("the App has no active webhook").fix("In the App's settings, make the webhook active, and set its URL to the server's --public-url followed by /webhook.")
		return
	}
	// The user and the query may hold credentials.
	shown := (&url.URL{Scheme: address.Scheme, Host: address.Host, Path: address.Path}).String()
	linesBefore := len(say.section.added)
	switch expected := strings.TrimRight(d.PublicURL, "/") + "/webhook"; {
	case d.PublicURL != "" && !strings.EqualFold(shown, expected):
		say.warning("deliveries go to %s, not to %s", shown, expected).fix(relayOrURL)
	case !strings.HasSuffix(address.Path, "/webhook"):
		say.warning("deliveries go to %s, which does not end in /webhook", shown).fix(relayOrURL)
	}
	if address.Scheme != "https" && !net.ParseIP(address.Hostname()).IsLoopback() {
		say.warning("deliveries go to %s, unencrypted", shown).fix("Serve it over HTTPS: deliveries hold the text of private pull requests.")
	}
	if hook.Insecure {
		say.warning("GitHub does not verify the server's certificate").fix("Enable SSL verification in the App's settings.")
	}
	if !hook.HasSecret {
		say.problem("the webhook has no secret, and the server refuses unsigned deliveries").fix("Set a secret in the App's settings, and give the server the same one.")
	}
	if len(say.section.added) == linesBefore {
		say.ok("deliveries go to %s, signed", shown)
	}
}

func (d *doctor) checkDeliveries(ctx context.Context, say reporter) {
	const latest = 100
	attempts, err := d.App.Deliveries(ctx, time.Time{}, latest)
	switch {
	case err != nil:
		say.unreadable(err, "the latest deliveries")
		return
	case len(attempts) == 0:
		say.unknown("GitHub lists no delivery of the last three days").fix("Push to a repository that the App covers, and run this again.")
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

	newestAt := attempts[0].DeliveredAt.UTC().Format("2006-01-02 15:04 UTC")
	if len(lost) == 0 {
		say.ok("%d of the latest %d arrived, the last at %s", total, total, newestAt)
	}
	for _, status := range slices.Sorted(maps.Keys(lost)) {
		failures := sentence("%d of the latest %d were answered %d", lost[status], total, status)
		if status == 0 {
			failures = sentence("%d of the latest %d got no answer", lost[status], total)
		}
		if succeeded(attempts[0]) {
			say.warning("%s; the newest arrived", failures).fix("The server asks for those again at its next sweep. If more fail: %s", fixForStatus(status))
		} else {
			say.problem("%s; the newest failed at %s", failures, newestAt).fix("%s", fixForStatus(status))
		}
	}
}

func succeeded(d github.Delivery) bool { return d.StatusCode/100 == 2 }

func fixForStatus(status int) report.Text {
	switch {
	case status == 0:
		return "Start the server, and check that GitHub can reach it: the name, the firewall and the certificate."
	case status == http.StatusUnauthorized:
		return "Give the server the webhook secret that the App's settings have."
	case status == http.StatusRequestEntityTooLarge:
		return "Let the proxy in front of the server pass bodies of 25 MB."
	case status == http.StatusNotFound, status == http.StatusMethodNotAllowed, status/100 == 3:
		return "Set the webhook's URL to the server's --public-url followed by /webhook. GitHub follows no redirect."
	case status >= http.StatusInternalServerError:
		return "See whether the server is running, and read its log."
	}
	return "Let the proxy in front of the server pass GitHub's requests on, unchanged."
}
