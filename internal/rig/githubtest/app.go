package githubtest

import (
	"cmp"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"sync"
	"time"

	"go.yaml.in/yaml/v3"

	"exitcheck"
)

// The App as it is registered with every stand-in.
const (
	AppID     int64 = 4242
	AppSlug         = "exitcheck"
	AppLogin        = AppSlug + "[bot]"
	CheckName       = "exitcheck" // the required check
)

const actionsSlug = "github-actions"

var knownAppIDs = map[string]int64{AppSlug: AppID, actionsSlug: 15368}

// appKey is shared by all stand-ins of a process, because making one is slow.
var appKey = sync.OnceValue(func() *rsa.PrivateKey {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	must(err)
	return key
})

// PrivateKey returns the App's key as GitHub issues it: PKCS #1 in PEM.
func (s *Server) PrivateKey() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(appKey())})
}

// permissions maps a permission's name to "read" or "write".
type permissions map[string]string

// need is a permission that a call requires.
type need struct{ name, level string }

func read(name string) need  { return need{name, "read"} }
func write(name string) need { return need{name, "write"} }

func (p permissions) allow(n need) bool {
	return n == need{} || p[n.name] == "write" || p[n.name] == n.level
}

type manifest struct {
	Permissions permissions `yaml:"default_permissions"`
	Events      []string    `yaml:"default_events"`
}

func parseManifest(text string) (manifest, error) {
	parsed := manifest{Permissions: permissions{}, Events: []string{}}
	if err := yaml.Unmarshal([]byte(cmp.Or(text, exitcheck.Manifest())), &parsed); err != nil {
		return manifest{}, fmt.Errorf("reading the App's manifest: %w", err)
	}
	return parsed, nil
}

// app is a GitHub App: this one, or another that posts check runs.
type app struct {
	id      int64
	slug    string
	bot     *account
	created time.Time
}

func (s *Server) app(slug string) *app {
	if s.apps[slug] == nil {
		id := cmp.Or(knownAppIDs[slug], int64(100_000+len(s.apps)))
		s.apps[slug] = &app{id: id, slug: slug, bot: s.person(slug + "[bot]"), created: s.clock.now()}
	}
	return s.apps[slug]
}

func (s *Server) appJSON(a *app) object {
	owner := "app-makers"
	granted := manifest{Permissions: permissions{"checks": "write", "metadata": "read"}, Events: []string{}}
	if a == s.self {
		granted, owner = s.manifest, cmp.Or(s.browser.registered.Owner, owner)
	}
	return object{
		"id": a.id, "node_id": nodeID("A", a.id), "slug": a.slug, "name": a.slug, "description": "",
		"owner":        s.accountJSON(s.account(owner, organisation)),
		"external_url": "https://example.com", "html_url": s.URL + "/github-apps/" + a.slug,
		"created_at": a.created, "updated_at": a.created,
		"permissions": granted.Permissions, "events": granted.Events,
	}
}

func (s *Server) getApp(*request) reply {
	return jsonReply(http.StatusOK, s.appJSON(s.self))
}
