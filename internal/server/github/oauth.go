package github

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	gh "github.com/google/go-github/v66/github"
)

// ErrBadToken is the error for a token that has expired, is revoked, or is not a person's.
var ErrBadToken = errors.New("GitHub does not take the token for a person's")

// A SignIn lets people prove who they are, by OAuth's web flow with PKCE.
type SignIn struct {
	App                    *App
	ClientID, ClientSecret string
	CallbackURL            string
}

// URL returns where to send a browser. Only the verifier's digest is in it.
func (s SignIn) URL(state, verifier string) string {
	challenge := sha256.Sum256([]byte(verifier))
	return s.App.webURL + "/login/oauth/authorize?" + url.Values{
		"client_id": {s.ClientID}, "redirect_uri": {s.CallbackURL}, "state": {state},
		"code_challenge": {base64.RawURLEncoding.EncodeToString(challenge[:])}, "code_challenge_method": {"S256"},
	}.Encode()
}

// Token trades the code with which the browser came back for the person's token. GitHub's refusal is [ErrInvalid].
// go-github has no call for this, and x/oauth2 would be a new dependency for one request.
func (s SignIn) Token(ctx context.Context, code, verifier string) (string, error) {
	form := url.Values{
		"client_id": {s.ClientID}, "client_secret": {s.ClientSecret}, "redirect_uri": {s.CallbackURL}, "code": {code}, "code_verifier": {verifier},
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, s.App.webURL+"/login/oauth/access_token", strings.NewReader(form.Encode()))
	if err != nil {
		return "", err
	}
	req.Header = http.Header{"Content-Type": {"application/x-www-form-urlencoded"}, "Accept": {"application/json"}, "User-Agent": {"exitcheck"}}
	resp, err := s.App.network.withRetries(s.App.anonymous())(req)
	if err != nil {
		return "", fmt.Errorf("signing in: %w", err)
	}
	defer resp.Body.Close()

	// A refusal comes with status 200.
	var reply struct {
		Token string `json:"access_token"`
		Error string `json:"error"`
	}
	if err := json.NewDecoder(resp.Body).Decode(&reply); err != nil {
		return "", fmt.Errorf("signing in: the reply is not the JSON that GitHub sends: %w", err)
	}
	if reply.Token == "" {
		return "", fmt.Errorf("%w: GitHub answered %.80q", ErrInvalid, reply.Error)
	}
	return reply.Token, nil
}

// Revoke ends a token that [SignIn.Token] gave. One that has already ended is no error.
func (s SignIn) Revoke(ctx context.Context, token string) error {
	c := s.App.clientWith("Basic " + base64.StdEncoding.EncodeToString([]byte(s.ClientID+":"+s.ClientSecret)))
	_, err := write(ctx, func() (struct{}, *gh.Response, error) {
		resp, err := c.Authorizations.Revoke(ctx, escape(s.ClientID), token)
		return struct{}{}, resp, err
	})
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	return err
}

func (a *App) clientWith(authorization string) *gh.Client {
	send := a.anonymous()
	return a.newClient(func(req *http.Request) (*http.Response, error) {
		req = req.Clone(req.Context())
		req.Header.Set("Authorization", authorization)
		return send(req)
	})
}

// A Person is the holder of a token.
type Person struct {
	Login    string
	Readable []int64 // the repositories in which they have a role, and which the token reaches
}

// Person asks whose a token is. It may come from [SignIn] or be a personal access token.
func (a *App) Person(ctx context.Context, token string) (Person, error) {
	c := a.clientWith("Bearer " + token)
	user, err := read(c.Users.Get(ctx, ""))
	person := Person{Login: user.GetLogin()}
	if err == nil {
		err = walk(func(page *gh.ListOptions) ([]*gh.Repository, *gh.Response, error) {
			return c.Repositories.ListByAuthenticatedUser(ctx, &gh.RepositoryListByAuthenticatedUserOptions{ListOptions: *page})
		}, func(repository *gh.Repository) bool {
			if repository.GetPermissions()["pull"] {
				person.Readable = append(person.Readable, repository.GetID())
			}
			return true
		})
	}
	// An installation's token is forbidden to ask who it is.
	if _, unknown := hasStatus(err, http.StatusUnauthorized); unknown || user == nil && errors.Is(err, ErrForbidden) {
		return Person{}, ErrBadToken
	} else if err != nil {
		return Person{}, err
	}
	return person, nil
}
