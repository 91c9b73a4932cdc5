package acs

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"exitcheck/text/lazy"
)

const (
	hello         = "handshake/hello"
	ping          = "system/ping"
	subagentStart = "steps/subagentStart"
)

var (
	judged   = []string{SessionStart, AgentTrigger, UserMessage, ToolCall, AgentResponse, Inventory}
	stepName = lazy.Regexp(`^(steps/|protocols/|agbom/|wrapped:).`)
)

// A session lasts as long as the process, so that nothing of an ended one can be replayed.
type session struct {
	version string   // empty before the handshake
	methods []string // that the agent said it would send
	seen    map[string]bool
	chain   []byte // the hash of the last entry
	parent  string // the outermost session, for a subagent's
	model   string
}

func (g Guardian) session(id string) *session {
	if g.sessions[id] == nil {
		g.sessions[id] = &session{seen: map[string]bool{}}
	}
	return g.sessions[id]
}

func (g Guardian) answer(message jsontext.Value) ([]byte, error) {
	var r request
	var reply response
	if err := json.Unmarshal(message, &r); err != nil || r.JSONRPC != "2.0" || r.Method == "" || !r.hasID() {
		reply = r.fail(invalidRequest, `a request needs "jsonrpc": "2.0", a method and an id`)
	} else if err := r.readParams(); err != nil {
		reply = r.fail(invalidParams, err.Error())
	} else {
		reply = g.respond(r, message)
	}

	if id := sessionIn(message); uuid.MatchString(id) {
		sum, err := mac(g.Secret, id, reply)
		if err != nil { // an id so large that it has no canonical form
			return json.Marshal(request{}.fail(invalidRequest, err.Error()))
		}
		signed := signature{algorithm, base64.StdEncoding.EncodeToString(sum), cmp.Or(r.params.Signature.KeyID, "default")}
		if reply.Error != nil {
			reply.Error.Signature = signed
		} else {
			reply.Result.Signature = signed
		}
	}
	return json.Marshal(reply)
}

// sessionIn finds a request's session whatever else is wrong with it, so that the error can be signed.
func sessionIn(message jsontext.Value) string {
	var named struct {
		Params struct {
			Metadata struct {
				Session string `json:"session_id"`
			} `json:"metadata"`
		} `json:"params"`
	}
	_ = json.Unmarshal(message, &named) // then it names none
	return named.Params.Metadata.Session
}

func (g Guardian) verify(r request, message jsontext.Value) bool {
	given, badText := base64.StdEncoding.DecodeString(r.params.Signature.Value)
	envelope, badShape := unsigned(message)
	want, err := mac(g.Secret, r.params.Metadata.Session, envelope)
	return errors.Join(badText, badShape, err) == nil && r.params.Signature.Algorithm == algorithm && hmac.Equal(given, want)
}

func (g Guardian) respond(r request, message jsontext.Value) response {
	p := r.params
	switch {
	case r.Method == ping:
		allowed := r.decide(version, Verdict{})
		_ = json.Unmarshal(p.Payload, &allowed.Pong) // a ping is always answered, if need be with no echo
		allowed.Pong.Status, allowed.Pong.Time = "ok", time.Now().UTC()
		return r.succeed(allowed)
	case r.Method != hello && !stepName.MatchString(r.Method):
		return r.fail(noSuchMethod, "this guardian has no such method")
	case !g.verify(r, message):
		return r.fail(invalidSignature, "the request is not signed by "+algorithm+" with this session's key")
	case time.Since(p.Timestamp).Abs() > maxSkew:
		return r.fail(outOfWindow, "the timestamp is too far from the guardian's clock")
	}

	s, id, nonce := g.session(p.Metadata.Session), strings.ToLower(p.RequestID), "nonce "+p.Nonce
	if s.seen[id] || p.Nonce != "" && s.seen[nonce] {
		return r.fail(replayed, "this session has used that request_id or nonce before")
	}
	s.seen[id], s.seen[nonce] = true, true
	switch {
	case r.Method == hello:
		return g.greet(r, s)
	case !strings.HasPrefix(p.Version, "0."):
		return r.fail(unsupportedVersion, "this guardian speaks version "+version)
	case !slices.Contains(s.methods, r.Method):
		return r.fail(notNegotiated, "no handshake of this session has named that method")
	}

	step, err := g.stepOf(r, s)
	if err == nil {
		err = s.enter(r)
	}
	if err != nil {
		return r.fail(invalidParams, err.Error())
	}
	var verdict Verdict
	if slices.Contains(judged, r.Method) {
		verdict = g.Judge(step)
	}
	decided := r.decide(s.version, verdict)
	decided.ChainHash = hex.EncodeToString(s.chain)
	return r.succeed(decided)
}

func (r request) decide(version string, v Verdict) result {
	decided := result{
		Type: "final", Version: version, RequestID: r.params.RequestID,
		Decision: cmp.Or(v.Decision, "allow"), Reasoning: strings.ToValidUTF8(v.Reasoning, "\uFFFD"), Metadata: evaluatedBy{"deterministic"},
	}
	if v.Decision == "ask" {
		decided.Ask = askDetails{approver{"human", cmp.Or(r.params.Metadata.User.ID, "user")}, decided.Reasoning + "\nAllow this call?", askSeconds, "deny"}
	} else if v.NoOneAsks {
		decided.ReasonCodes = []string{"approver_unavailable"}
	}
	return decided
}

// enter adds a step to the chain. The entry holds only what the agent knows too, so that it can compute the same hash.
func (s *session) enter(r request) error {
	sent, err := canonical(r.Raw)
	if err != nil {
		return err
	}
	digest := sha256.Sum256(sent)
	entry, err := canonical(map[string]string{
		"entry_id": r.params.RequestID, "step_id": r.params.RequestID, "step_type": r.Method, "request_hash": hex.EncodeToString(digest[:]),
	})
	head := sha256.Sum256(append(entry, s.chain...))
	s.chain = head[:]
	return err
}

type serverHello struct {
	Negotiated string   `json:"negotiated_version,omitzero"`
	Evaluated  []string `json:"methods_evaluated,omitzero"`
	Transport  string   `json:"selected_transport,omitzero"`
	Algorithms []string `json:"signature_algorithms_supported,omitzero"`
	Timeouts   timeouts `json:"timeout_config,omitzero"`
	Skew       int64    `json:"skew_window_ms,omitzero"`
	OnFailure  string   `json:"on_decision_failure,omitzero"`
	Approvers  []string `json:"approver_types_supported,omitzero"`
	Profiles   []string `json:"profiles_accepted,omitzero"`
}

type timeouts struct {
	Default   int64            `json:"default_ms"`
	PerMethod map[string]int64 `json:"per_method_ms"`
}

// greet answers a handshake. A later one in the same session changes the methods, and keeps all else.
func (g Guardian) greet(r request, s *session) response {
	var client struct {
		Versions   []string `json:"acs_versions_supported"`
		Methods    []string `json:"methods_implemented"`
		Transports []string `json:"transports_supported"`
		Provenance string   `json:"provenance_producer"`
		Profiles   []string `json:"profiles_supported"`
	}
	err := json.Unmarshal(r.params.Payload, &client)
	common := slices.IndexFunc(client.Versions, func(v string) bool { return semver.MatchString(v) && strings.HasPrefix(v, "0.1.") })
	switch {
	case err != nil:
		return r.fail(invalidParams, err.Error())
	case len(client.Versions) == 0 || client.Methods == nil || len(client.Transports) == 0 || client.Provenance == "":
		return r.fail(invalidParams, "acs_versions_supported, methods_implemented, transports_supported and provenance_producer are required")
	case common < 0:
		return r.fail(unsupportedVersion, "this guardian speaks version "+version)
	case !slices.Contains(client.Transports, "stdio"):
		return r.fail(sessionRefused, "this guardian speaks only over stdio")
	}
	s.version, s.methods = client.Versions[common], client.Methods
	greeting := serverHello{
		Negotiated: s.version, Evaluated: shared(s.methods, append(judged, subagentStart)), Transport: "stdio", Algorithms: []string{algorithm},
		Timeouts: timeouts{g.StepTimeout.Milliseconds(), map[string]int64{AgentResponse: g.ResponseTimeout.Milliseconds()}},
		Skew:     maxSkew.Milliseconds(), OnFailure: "deny", Approvers: []string{}, Profiles: shared(client.Profiles, []string{"acs-core"}),
	}
	if g.CanAsk {
		greeting.Approvers = []string{"human"}
	}
	return r.succeed(result{serverHello: greeting})
}

// shared returns a list even if it is empty, so that the reply has it.
func shared(theirs, ours []string) []string {
	return slices.DeleteFunc(append([]string{}, ours...), func(name string) bool { return !slices.Contains(theirs, name) })
}
