package githubtest

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"hash"
	"net/http"
	"slices"
	"strconv"
	"time"
)

const deliveryTimeout = 10 * time.Second

// hook is the App's webhook.
type hook struct {
	client  *http.Client
	urls    []string
	turn    int
	secret  string
	faults  DeliveryFaults
	holding bool
	held    []*message
	delayed []*message // until a later one has gone
	outbox  []*message // to send once the lock is released
	log     []Delivery

	insecure bool
}

func newHook() hook {
	return hook{secret: rand.Text(), client: &http.Client{
		Timeout:       deliveryTimeout,
		Transport:     &http.Transport{DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// message is an event on its way to the App.
type message struct {
	guid, event, action      string
	installation, repository int64
	body                     []byte
	created                  time.Time
	redelivery               bool
}

// Delivery is one attempt to send an event to the App.
type Delivery struct {
	ID         int64
	GUID       string
	Event      string
	Action     string
	Body       []byte
	Redelivery bool
	Status     int // 0 if the receiver was not reached

	message *message
	at      time.Time
}

// DeliverTo sets the App's webhook URL. Several take turns, as behind a load
// balancer. With none, as at first, events leave no trace.
func (s *Server) DeliverTo(urls ...string) {
	defer s.edit()()
	s.hook.urls = slices.Clone(urls)
}

// WebhookSecret returns the secret that signs deliveries.
func (s *Server) WebhookSecret() string {
	defer s.look()()
	return s.hook.secret
}

// SetWebhookSecret changes the secret, for redeliveries too. With an empty
// one, deliveries are unsigned.
func (s *Server) SetWebhookSecret(secret string) {
	defer s.edit()()
	s.hook.secret = secret
}

// Deliveries returns every attempt that has ended, oldest first.
func (s *Server) Deliveries() []Delivery {
	defer s.look()()
	return slices.Clone(s.hook.log)
}

// announce tells the App of an event in a repository, if it is to hear of it.
func (r *Repo) announce(event, action string, sender *account, payload func() object) {
	s, i := r.server, r.installation()
	if len(s.hook.urls) == 0 || i == nil || !i.suspended.IsZero() || !slices.Contains(s.manifest.Events, event) {
		return
	}
	whole := object{
		"repository": r.json(), "sender": s.accountJSON(sender),
		"installation": object{"id": i.ID, "node_id": nodeID("I", i.ID)},
	}
	if r.owner.kind == organisation {
		url := s.APIURL() + "/orgs/" + r.owner.login
		whole["organization"] = object{
			"login": r.owner.login, "id": r.owner.id, "node_id": nodeID("O", r.owner.id), "description": "", "url": url,
		}.withURLs(url, "avatar", "events", "hooks", "issues", "members", "public_members", "repos")
	}
	s.post(message{event: event, action: action, installation: i.ID, repository: r.ID}, whole.with(payload()))
}

func (s *Server) post(m message, payload object) {
	if m.action != "" {
		payload["action"] = m.action
	}
	id := make([]byte, 16)
	rand.Read(id)
	m.guid = fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
	m.body, m.created = encode(payload), s.clock.now()
	s.dispatch(&m)
}

func (s *Server) send(due []*message) {
	for _, m := range due {
		if request := s.address(m); request != nil {
			s.attempt(m, request)
		}
	}
}

// address makes the signed request for a message, or nil if the webhook is off.
func (s *Server) address(m *message) *http.Request {
	defer s.look()()
	h := &s.hook
	if len(h.urls) == 0 {
		return nil
	}
	request, err := http.NewRequestWithContext(s.closing, http.MethodPost, h.urls[h.turn%len(h.urls)], bytes.NewReader(m.body))
	must(err)
	h.turn++
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "GitHub-Hookshot/stand-in")
	request.Header.Set("X-GitHub-Event", m.event)
	request.Header.Set("X-GitHub-Delivery", m.guid)
	request.Header.Set("X-GitHub-Hook-Installation-Target-Type", "integration")
	request.Header.Set("X-GitHub-Hook-Installation-Target-ID", strconv.FormatInt(AppID, 10))
	if h.secret != "" {
		request.Header.Set("X-Hub-Signature-256", "sha256="+sign(sha256.New, h.secret, m.body))
		request.Header.Set("X-Hub-Signature", "sha1="+sign(sha1.New, h.secret, m.body))
	}
	return request
}

func sign(algorithm func() hash.Hash, secret string, body []byte) string {
	mac := hmac.New(algorithm, []byte(secret))
	mac.Write(body)
	return fmt.Sprintf("%x", mac.Sum(nil))
}

func (s *Server) attempt(m *message, request *http.Request) {
	status := 0
	if response, err := s.hook.client.Do(request); err == nil {
		status = response.StatusCode
		response.Body.Close()
	}
	defer s.edit()()
	s.logAttempt(m, status)
}

func (s *Server) logAttempt(m *message, status int) {
	s.hook.log = append(s.hook.log, Delivery{
		ID: s.newID(), GUID: m.guid, Event: m.event, Action: m.action, Body: m.body,
		Redelivery: m.redelivery, Status: status, message: m, at: s.clock.now(),
	})
}
