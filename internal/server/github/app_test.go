package github

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

func TestAddresses(t *testing.T) {
	for want, forms := range map[[2]string][]string{
		{"https://github.com", "https://api.github.com/"}: {
			"", "https://github.com", " https://GitHub.com/\n", "https://api.github.com", "https://www.github.com", "https://github.com/api/v3"},
		{"https://acme.ghe.com", "https://api.acme.ghe.com/"}: {"https://acme.ghe.com", "https://api.acme.ghe.com/"},
		{"https://git.example.com", "https://git.example.com/api/v3/"}: {
			"https://git.example.com", "https://git.example.com/api/v3", "https://git.example.com/api/v3/"},
		{"https://api.example.com", "https://api.example.com/api/v3/"}:         {"https://api.example.com"},
		{"http://example.com:8080/git", "http://example.com:8080/git/api/v3/"}: {"http://example.com:8080/git/"},
	} {
		for _, form := range forms {
			app, err := NewApp(Config{URL: form, AppID: 42, PrivateKey: testKey()})
			succeeds(t, err)
			equal(t, [2]string{app.WebURL(), app.apiURL.String()}, want)
			equal(t, app.Installation(1).Repo("acme", ".github").CloneURL(), want[0]+"/acme/.github.git")
		}
	}
}

func TestBadConfigurations(t *testing.T) {
	for _, test := range []struct {
		config Config
		words  string
	}{
		{Config{URL: "git.example.com"}, "write it like https://"},
		{Config{URL: "ssh://git.example.com"}, "write it like https://"},
		{Config{URL: "https://me:ghs_1@git.example.com"}, "password: remove it"},
		{Config{URL: "https://me:ghs_1@git.example.com:port"}, "write it like https://"},
		{Config{PrivateKey: testKey()}, "App ID"},
		{Config{AppID: 42}, ".pem file"},
		{Config{AppID: 42, PrivateKey: testKey()[:200]}, ".pem file"},
	} {
		fails(t, errorOf(NewApp(test.config)), nil, test.words)
	}
}

func TestAKeyAsWindowsSavesIt(t *testing.T) {
	crlf := bytes.ReplaceAll(testKey(), []byte("\n"), []byte("\r\n"))
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(crlf)
	succeeds(t, err)
	for _, key := range [][]byte{crlf, append([]byte("\uFEFF"), crlf...), wide} {
		succeeds(t, errorOf(NewApp(Config{AppID: 42, PrivateKey: key})))
	}
}

func TestDeliveriesStopAtTheTimeGiven(t *testing.T) {
	page := func(minutes ...int) string {
		var rows []string
		for _, minute := range minutes {
			rows = append(rows, fmt.Sprintf(`{"id": %d, "guid": "g", "status_code": 500, "event": "push", "delivered_at": "2026-03-04T12:0%d:00Z"}`, 1<<60+minute, minute))
		}
		return "[" + strings.Join(rows, ",") + "]"
	}
	s := script(t, reply(200, page(4, 3), "Link", next("cursor=v1_2")), reply(200, page(2, 1), "Link", next("cursor=v1_0")), reply(202, "{}"))
	deliveries, err := s.app.Deliveries(t.Context(), noon.Add(2*time.Minute+time.Millisecond), 100)
	succeeds(t, err)
	equal(t, deliveries[2:], []Delivery{{ID: 1<<60 + 2, GUID: "g", StatusCode: 500, Event: "push", DeliveredAt: noon.Add(2 * time.Minute)}})
	succeeds(t, s.app.Redeliver(t.Context(), 5))
	equal(t, s.lines(), []string{
		"GET /app/hook/deliveries?per_page=100",
		"GET /app/hook/deliveries?cursor=v1_2&per_page=100",
		"POST /app/hook/deliveries/5/attempts",
	})
}

func TestInstallations(t *testing.T) {
	s := script(t, reply(200, `[{"id": 1, "account": {"login": "acme"}, "suspended_at": null}, {"id": 2, "suspended_at": "2026-03-04T12:00:00Z"}]`))
	installations, err := s.app.Installations(t.Context())
	succeeds(t, err)
	equal(t, installations, []InstallationInfo{{ID: 1, Account: "acme"}, {ID: 2, Suspended: true}})
	equal(t, strings.HasPrefix(s.seen()[0].header.Get("Authorization"), "Bearer eyJ"), true)
	equal(t, s.tokens.Load(), 0)
}

func TestAnEndlessListOfDeliveriesIsCut(t *testing.T) {
	s := script(t, reply(200, items(100), "Link", next("cursor=more")))
	equal(t, len(got(s.app.Deliveries(t.Context(), time.Time{}, 250))(t)), 250)
	equal(t, len(s.lines()), 3)
}
