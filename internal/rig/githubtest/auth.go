package githubtest

import (
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v4"
)

const maxJWTLife = 10 * time.Minute

// token is an installation token.
type token struct {
	text         string
	installation *Installation
	permissions  permissions
	only         []*Repo          // if narrowed
	expires      time.Time        // by the real clock
	known        bool             // the API has accepted it
	refusals     map[CallKind]int // that are left, because it is new
}

// Token returns a new token of the installation, for a test that has no App.
func (i *Installation) Token() string {
	defer i.server.edit()()
	t := i.newToken()
	t.known = true
	return t.text
}

// Tokens returns every token issued so far, to search logs and files for.
func (s *Server) Tokens() []string {
	defer s.look()()
	return slices.Sorted(maps.Keys(s.tokens))
}

// ExpireTokens ends every token that the API has accepted, before the time that its holder was told.
func (s *Server) ExpireTokens() {
	defer s.edit()()
	for _, t := range s.tokens {
		if t.known {
			t.expires = time.Time{}
		}
	}
}

// RefuseNewTokens has the API and git each refuse every later token that many times, as if they did not know it yet.
func (s *Server) RefuseNewTokens(times int) {
	defer s.edit()()
	s.newTokenRefusals = times
}

// tooNew counts one refusal of a token that is not known yet, if any is left.
func (t *token) tooNew(by CallKind) bool {
	t.refusals[by]--
	return t.refusals[by] >= 0
}

func (i *Installation) newToken() *token {
	// About 520 characters with dots and dashes, as since April 2026.
	text := fmt.Sprintf("ghs_%d_eyJhbGciOiJFUzI1NiJ9.%s.%s-%s", AppID, strings.Repeat(rand.Text()+"-_", 15), rand.Text(), rand.Text())
	t := &token{
		text: text, installation: i, permissions: maps.Clone(i.permissions),
		expires:  time.Now().Add(i.server.options.TokenLife).UTC().Truncate(time.Second),
		refusals: map[CallKind]int{REST: i.server.newTokenRefusals, Git: i.server.newTokenRefusals},
	}
	i.server.tokens[text] = t
	return t
}

func (t *token) live() bool {
	return t != nil && time.Now().Before(t.expires) && slices.Contains(t.installation.server.installations, t.installation)
}

func (t *token) covers(r *Repo) bool {
	return t.installation.covers(r) && (t.only == nil || slices.Contains(t.only, r))
}

func (t *token) allows(n need) bool {
	return t.permissions.allow(n) && t.installation.permissions.allow(n)
}

// credential is the token or JWT of a request, in whichever scheme it came.
func credential(r *http.Request) string {
	if _, password, ok := r.BasicAuth(); ok {
		return password
	}
	scheme, value, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if strings.EqualFold(scheme, "token") || strings.EqualFold(scheme, "bearer") {
		return value
	}
	return ""
}

func checkJWT(r *http.Request) error {
	text, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	if !ok {
		return errors.New("it must come as a Bearer")
	}
	var claims jwt.RegisteredClaims
	key := func(*jwt.Token) (any, error) { return &appKey().PublicKey, nil }
	_, err := jwt.ParseWithClaims(text, &claims, key, jwt.WithValidMethods([]string{"RS256"}))
	switch {
	case err != nil:
		return err
	case claims.Issuer != strconv.FormatInt(AppID, 10):
		return errors.New("'iss' is not the App's id")
	case claims.IssuedAt == nil || claims.ExpiresAt == nil:
		return errors.New("'iat' and 'exp' are required")
	case time.Until(claims.ExpiresAt.Time) > maxJWTLife:
		return errors.New("'exp' is too far in the future")
	}
	return nil
}

func (s *Server) createToken(q *request) reply {
	i := s.namedInstallation(q)
	if i == nil {
		return notFound()
	}
	if !i.suspended.IsZero() {
		return suspended()
	}
	var asked struct {
		Names       []string    `json:"repositories"`
		IDs         []int64     `json:"repository_ids"`
		Permissions permissions `json:"permissions"`
	}
	if len(q.body) > 0 && !q.decode(&asked) {
		return malformed()
	}
	for name, level := range asked.Permissions {
		if n := (need{name, level}); !s.permitted(q, n) || !i.permissions.allow(n) {
			return invalid("The permissions requested are not granted to this installation.")
		}
	}
	only := filter(i.repos(), func(r *Repo) bool {
		return slices.Contains(asked.Names, r.name) || slices.Contains(asked.IDs, r.ID)
	})
	if len(only) < len(asked.Names)+len(asked.IDs) {
		return invalid("There is at least one repository that does not exist or is not accessible to the parent installation.")
	}
	t := i.newToken()
	t.only = only
	if len(asked.Permissions) > 0 {
		t.permissions = asked.Permissions
		t.permissions["metadata"] = "read"
	}
	return jsonReply(http.StatusCreated, object{
		"token": t.text, "expires_at": t.expires, "permissions": t.permissions, "repository_selection": i.selection(),
	})
}

// permitted reports whether the manifest allows a call, and records a violation if not.
func (s *Server) permitted(q *request, n need) bool {
	allowed := s.manifest.Permissions.allow(n)
	if !allowed {
		s.violate(q, "needs %s: %s, which app.yml does not ask for", n.name, n.level)
	}
	return allowed
}
