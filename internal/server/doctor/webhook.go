package doctor

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"exitcheck/internal/judge/address"
	"exitcheck/internal/judge/report"
	"exitcheck/internal/server/github"
)

// checkWebhook reports whether deliveries are addressed to the server.
func (d *doctor) checkWebhook(ctx context.Context, say reporter) (addressed bool) {
	const relayOrURL = "Unless a relay passes them on, set the webhook's URL in the App's settings to the server's --public-url followed by /webhook."
	if _, err := address.Parse(d.PublicURL); err != nil && d.PublicURL != "" {
		say.problem("the server's address %s", report.Text(err.Error())).fix("Start the server with the right --public-url, and correct the webhook's URL and the callback URL in the App's settings.")
	}
	hook, err := d.App.Hook(ctx)
	if err != nil && !errors.Is(err, github.ErrNotFound) {
		say.unreadable(err, "the webhook's settings")
		return false
	}
	target, err := url.Parse(hook.URL)
	if err != nil || target.Host == "" {
		say.problem("the App has no active webhook").fix("In the App's settings, make the webhook active, and set its URL to the server's --public-url followed by /webhook.")
		return false
	}
	// The user and the query may hold credentials.
	shown := (&url.URL{Scheme: target.Scheme, Host: target.Host, Path: target.Path}).String()
	linesBefore := len(say.section.added)
	switch expected := strings.TrimRight(d.PublicURL, "/") + "/webhook"; {
	case d.PublicURL != "" && !strings.EqualFold(shown, expected):
		say.warning("deliveries go to %s, not to %s", shown, expected).fix(relayOrURL)
	case !strings.HasSuffix(target.Path, "/webhook"):
		say.warning("deliveries go to %s, which does not end in /webhook", shown).fix(relayOrURL)
	default:
		addressed = true
	}
	if target.Scheme != "https" && !address.IsLoopback(shown) {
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
	return addressed
}

func (d *doctor) checkDeliveries(ctx context.Context, say reporter) {
	const latest = 100
	attempts, err := d.App.Deliveries(ctx, time.Time{}, latest)
	// GitHub pings a new App before it hands over the secret, so the server could only say that it was not set up.
	attempts = slices.DeleteFunc(attempts, func(d github.Delivery) bool {
		return d.Event == "ping" && d.StatusCode == http.StatusServiceUnavailable
	})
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
	total, lost := len(arrived), map[outcome]int{} // by that of the last attempt
	for _, attempt := range attempts {
		if !arrived[attempt.GUID] {
			lost[outcome{attempt.StatusCode, attempt.Failure}]++
			arrived[attempt.GUID] = true
		}
	}

	newest := outcome{attempts[0].StatusCode, attempts[0].Failure}
	if !succeeded(attempts[0]) {
		lost[newest] = max(lost[newest], 1) // even if an earlier attempt of it arrived
	}
	newestAt := attempts[0].DeliveredAt.UTC().Format("2006-01-02 15:04 UTC")
	if len(lost) == 0 {
		say.ok("%d of the latest %d arrived, the last at %s", total, total, newestAt)
	}
	for _, status := range slices.SortedFunc(maps.Keys(lost), outcome.compare) {
		failures := sentence("%d of the latest %d were answered %d", lost[status], total, status.code)
		if status.code == 0 {
			failures = sentence("%d of the latest %d got no answer (%s)", lost[status], total, cmp.Or(status.failure, "no reason is given"))
		}
		const again = "The server asks for those again at its next sweep. If more fail in that way: %s"
		switch {
		case status == newest:
			say.problem("%s; the newest failed at %s", failures, newestAt).fix("%s", status.fix())
		case succeeded(attempts[0]):
			say.warning("%s; the newest arrived", failures).fix(again, status.fix())
		default: // that fault may well be mended
			say.warning("%s; the newest failed in another way", failures).fix(again, status.fix())
		}
	}
}

func succeeded(d github.Delivery) bool { return d.StatusCode/100 == 2 }

// An outcome is how a delivery failed: with the code of an answer, or with GitHub's words for why there was none.
type outcome struct {
	code    int
	failure string
}

func (o outcome) compare(other outcome) int {
	return cmp.Or(o.code-other.code, strings.Compare(o.failure, other.failure))
}

func (o outcome) fix() report.Text {
	switch status, failure := o.code, strings.ToLower(o.failure); {
	case strings.Contains(failure, "certificate") || strings.Contains(failure, "tls") || strings.Contains(failure, "ssl"):
		return "Give the proxy in front of the server a certificate for this name that GitHub trusts, with its whole chain."
	case strings.Contains(failure, "timed out") || strings.Contains(failure, "timeout"):
		return "GitHub waits ten seconds. Check that no firewall drops its requests, and that the server and its database are not overloaded."
	case status == 0:
		return "GitHub did not reach the server, so its log shows nothing. Check the webhook's URL, its DNS name and the firewall, and that the proxy or tunnel is running."
	case status == http.StatusUnauthorized:
		return "Give the server the webhook secret that the App's settings have."
	case status == http.StatusRequestEntityTooLarge:
		return "Let the proxy in front of the server pass bodies of 25 MB."
	case status == http.StatusNotFound, status == http.StatusMethodNotAllowed, status/100 == 3:
		return "Set the webhook's URL to the server's --public-url followed by /webhook. GitHub follows no redirect."
	case status == http.StatusInternalServerError:
		return "Read the server's log."
	case status > http.StatusInternalServerError:
		return "See whether the server is running and the proxy in front can reach it, and read the log of each."
	}
	return "Let the proxy in front of the server pass GitHub's requests on, unchanged."
}
