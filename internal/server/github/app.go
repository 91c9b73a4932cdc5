package github

import (
	"context"
	"crypto/rsa"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v4"
	gh "github.com/google/go-github/v66/github"

	"exitcheck/text"
)

// Config says which App this is, and on which GitHub.
type Config struct {
	URL        string // where people open GitHub; empty for github.com
	AppID      int64
	PrivateKey []byte // in PEM

	// Observe, if set, is told of every request to the API. installation is 0
	// for the App's own, and status is 0 if no reply came.
	Observe func(installation int64, status int, quota Quota)
}

// An App calls GitHub as the App itself.
type App struct {
	id      int64
	key     *rsa.PrivateKey
	webURL  string
	apiURL  *url.URL
	observe func(installation int64, status int, quota Quota)
	now     func() time.Time
	network *network
	client  *gh.Client

	mu            sync.Mutex
	installations map[int64]*Installation
}

// NewApp checks the configuration. It makes no call.
func NewApp(config Config) (*App, error) {
	web, api, err := baseURLs(config.URL)
	if err != nil {
		return nil, err
	}
	if config.AppID <= 0 {
		return nil, errors.New("the App's id is missing: it is the number shown as App ID in the App's settings")
	}
	key, err := parseKey(config.PrivateKey)
	if err != nil {
		return nil, errors.New("the App's private key is not an RSA key in PEM: use the .pem file generated in the App's settings")
	}
	a := &App{
		id: config.AppID, key: key, webURL: web, apiURL: api, observe: config.Observe,
		now: time.Now, network: newNetwork(), installations: map[int64]*Installation{},
	}
	a.client = a.newClient(a.withJWT(withRateLimit(a.newRateLimit(), a.observer(0), a.network.buffered)))
	return a, nil
}

func parseKey(file []byte) (*rsa.PrivateKey, error) {
	return jwt.ParseRSAPrivateKeyFromPEM(text.Decode(file))
}

// baseURLs derives the roots of the web site and of the API from either one.
func baseURLs(given string) (web string, api *url.URL, err error) {
	if given = strings.TrimSpace(given); given == "" {
		given = "https://github.com"
	}
	// The URL is never quoted, since it may hold a password.
	site, err := url.Parse(given)
	if err != nil || site.Scheme != "https" && site.Scheme != "http" || site.Hostname() == "" || site.RawQuery != "" || site.Fragment != "" {
		return "", nil, errors.New("the GitHub URL is not a web address: write it like https://github.example.com")
	}
	if site.User != nil {
		return "", nil, errors.New("the GitHub URL holds a user name or a password: remove it, as the App signs in with its private key")
	}
	host := strings.ToLower(site.Host)
	root := strings.TrimSuffix(strings.TrimRight(site.Path, "/"), "/api/v3")
	cloud := strings.TrimPrefix(strings.TrimPrefix(strings.TrimSuffix(host, ":443"), "www."), "api.")
	if cloud == "github.com" || strings.HasSuffix(cloud, ".ghe.com") {
		return "https://" + cloud, &url.URL{Scheme: "https", Host: "api." + cloud, Path: "/"}, nil
	}
	site = &url.URL{Scheme: site.Scheme, Host: host, Path: root}
	return site.String(), &url.URL{Scheme: site.Scheme, Host: host, Path: root + "/api/v3/"}, nil
}

func (a *App) newRateLimit() *rateLimit {
	return &rateLimit{now: func() time.Time { return a.now() }}
}

func (a *App) observer(installation int64) func(status int, quota Quota) {
	return func(status int, quota Quota) {
		if a.observe != nil {
			a.observe(installation, status, quota)
		}
	}
}

// ID returns the App's id.
func (a *App) ID() int64 { return a.id }

// WebURL returns the root of GitHub's web site, with no slash at the end.
func (a *App) WebURL() string { return a.webURL }

// An InstallationInfo describes one installation of the App.
type InstallationInfo struct {
	ID        int64
	Account   string // the owner's login
	Suspended bool
}

func toInstallation(i *gh.Installation) InstallationInfo {
	return InstallationInfo{ID: i.GetID(), Account: i.GetAccount().GetLogin(), Suspended: !i.GetSuspendedAt().IsZero()}
}

// Installations lists the App's installations.
func (a *App) Installations(ctx context.Context) ([]InstallationInfo, error) {
	return list(func(page *gh.ListOptions) ([]*gh.Installation, *gh.Response, error) {
		return a.client.Apps.ListInstallations(ctx, page)
	}, toInstallation)
}

// A Delivery is one attempt to deliver an event. Attempts at one event share a GUID.
type Delivery struct {
	ID          int64
	GUID        string
	StatusCode  int    // of the answer; 0 if there was none
	Failure     string // GitHub's words for why there was none, such as "timed out"
	DeliveredAt time.Time
	Event       string
}

func toDelivery(d *gh.HookDelivery) Delivery {
	delivery := Delivery{ID: d.GetID(), GUID: d.GetGUID(), StatusCode: d.GetStatusCode(), DeliveredAt: d.GetDeliveredAt().Time, Event: d.GetEvent()}
	// Where nobody answered, GitHub makes up a code such as 502. Only a real answer's words name its code.
	code, words := delivery.StatusCode, d.GetStatus()
	if code == 0 || code >= http.StatusInternalServerError && words != "" && !strings.Contains(words, strconv.Itoa(code)) && !strings.EqualFold(words, http.StatusText(code)) {
		delivery.StatusCode, delivery.Failure = 0, words
	}
	return delivery
}

// Deliveries lists the attempts made at or after since, newest first, and no more than most of them.
func (a *App) Deliveries(ctx context.Context, since time.Time, most int) ([]Delivery, error) {
	since = since.Truncate(time.Second) // as GitHub's times are
	var all []Delivery
	cursor := gh.ListCursorOptions{PerPage: perPage} // this list has no numbered pages, so walk cannot read it
	for range maxPages {
		page, resp, err := a.client.Apps.ListHookDeliveries(ctx, &cursor)
		if page, err = read(page, resp, err); err != nil {
			return nil, err
		}
		reachedOlder := false
		for _, d := range page {
			at := d.GetDeliveredAt().Time
			if reachedOlder = at.Before(since); !reachedOlder {
				all = append(all, toDelivery(d))
			}
		}
		if cursor.Cursor = resp.Cursor; cursor.Cursor == "" || reachedOlder || len(all) >= most {
			return all[:min(len(all), most)], nil
		}
	}
	return nil, fmt.Errorf("the list of deliveries is longer than the limit of %d pages", maxPages)
}

// Redeliver asks GitHub to send a delivery again, which it can for three days.
func (a *App) Redeliver(ctx context.Context, id int64) error {
	_, err := write(ctx, func() (*gh.HookDelivery, *gh.Response, error) {
		return a.client.Apps.RedeliverHookDelivery(ctx, id)
	})
	if _, accepted := errors.AsType[*gh.AcceptedError](err); accepted { // go-github makes an error of every 202
		return nil
	}
	return err
}
