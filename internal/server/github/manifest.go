package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	gh "github.com/google/go-github/v66/github"
)

// WebURL returns the root of a GitHub's web site, given as for [Config].
func WebURL(given string) (string, error) {
	web, _, err := baseURLs(given)
	return web, err
}

// RegistrationURL returns where a browser posts a manifest, to register an App
// for an organisation or, given none, for whoever is signed in.
func RegistrationURL(webURL, organisation, state string) string {
	return AppsURL(webURL, organisation) + "/new?" + url.Values{"state": {state}}.Encode()
}

// AppsURL returns the page that lists the Apps of an organisation or, given none, of whoever is signed in.
func AppsURL(webURL, organisation string) string {
	page := route{"settings", "apps"}
	if organisation != "" {
		page = route{"organizations", organisation}.to(page...)
	}
	return webURL + "/" + page.String()
}

// Credentials are what GitHub gives for a new App, once only.
type Credentials struct {
	AppID                  int64
	PrivateKey             []byte
	WebhookSecret          string
	ClientID, ClientSecret string
}

// ConvertManifest trades the code with which a browser came back from [RegistrationURL] for the
// App's credentials. A code that is used, or over an hour old, is [ErrNotFound].
func ConvertManifest(ctx context.Context, webURL, code string) (Credentials, error) {
	_, api, err := baseURLs(webURL)
	if err != nil {
		return Credentials{}, err
	}
	nobody := &App{apiURL: api, now: time.Now, network: newNetwork()}
	defer (&http.Client{Transport: nobody.network.transport}).CloseIdleConnections()
	app, err := write(ctx, func() (*gh.AppConfig, *gh.Response, error) {
		return nobody.newClient(nobody.anonymous()).Apps.CompleteAppManifest(ctx, escape(code))
	})
	if call, ok := errors.AsType[*callError](err); ok {
		err = call.cause // the path holds the code, which is worth the App's key
	}
	if err != nil {
		return Credentials{}, fmt.Errorf("converting the manifest: %w", err)
	}
	if _, err := parseKey([]byte(app.GetPEM())); err != nil || app.GetID() == 0 || app.GetWebhookSecret() == "" {
		return Credentials{}, errors.New("converting the manifest: GitHub's reply lacks the App's id, its private key or its webhook secret")
	}
	return Credentials{app.GetID(), []byte(app.GetPEM()), app.GetWebhookSecret(), app.GetClientID(), app.GetClientSecret()}, nil
}

// anonymous sends requests with no credential, outside the App's rate limit.
func (a *App) anonymous() roundTripper {
	return withRateLimit(a.newRateLimit(), func(int, Quota) {}, a.network.buffered)
}

// AppPages are the App's own on GitHub. Their paths differ between github.com and Enterprise, and with the kind of owner.
type AppPages struct {
	Install, Settings string
	OwnerIsPerson     bool
}

// Pages returns where an owner installs the App, and where its settings are.
func (a *App) Pages(ctx context.Context) (AppPages, error) {
	app, err := read(a.client.Apps.Get(ctx, ""))
	if err != nil {
		return AppPages{}, err
	}
	organisation, person := app.GetOwner().GetLogin(), app.GetOwner().GetType() == "User"
	if person {
		organisation = ""
	}
	return AppPages{app.GetHTMLURL() + "/installations/new", AppsURL(a.webURL, organisation) + "/" + url.PathEscape(app.GetSlug()), person}, nil
}
