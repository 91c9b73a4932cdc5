package acs

import (
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"exitcheck/text/lazy"
)

const (
	version   = "0.1.0"
	algorithm = "HMAC-SHA256"
)

// The codes of errors: JSON-RPC's, and then the standard's.
const (
	parseError     = -32700
	invalidRequest = -32600
	noSuchMethod   = -32601
	invalidParams  = -32602

	sessionRefused     = -32000
	unsupportedVersion = -32001
	notNegotiated      = -32003
	invalidSignature   = -32004
	replayed           = -32005
	outOfWindow        = -32006
)

type request struct {
	JSONRPC string         `json:"jsonrpc"`
	ID      jsontext.Value `json:"id"`
	Method  string         `json:"method"`
	Raw     jsontext.Value `json:"params"`

	params params
}

type params struct {
	Version   string    `json:"acs_version"`
	RequestID string    `json:"request_id"`
	Timestamp time.Time `json:"timestamp"`
	Nonce     string    `json:"nonce"`
	Metadata  struct {
		Agent   *string `json:"agent_id"`
		Session string  `json:"session_id"`
		User    struct {
			ID string `json:"user_id"`
		} `json:"user_context"`
	} `json:"metadata"`
	Payload   jsontext.Value `json:"payload"`
	Signature signature      `json:"signature"`
}

type signature struct {
	Algorithm string `json:"algorithm"`
	Value     string `json:"value"`
	KeyID     string `json:"key_id"`
}

var (
	uuid   = lazy.Regexp(`^(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
	semver = lazy.Regexp(`^\d+\.\d+\.\d+$`)
)

func (r request) hasID() bool { return r.ID.Kind() == '"' || r.ID.Kind() == '0' }

func (r *request) readParams() error {
	p := &r.params
	switch err := json.Unmarshal(r.Raw, p); {
	case err != nil:
		return err
	case !semver.MatchString(p.Version):
		return errors.New("acs_version must be like " + version)
	case !uuid.MatchString(p.RequestID) || !uuid.MatchString(p.Metadata.Session):
		return errors.New("request_id and metadata.session_id must be UUIDs")
	case p.Timestamp.IsZero() || p.Metadata.Agent == nil || p.Payload.Kind() != '{':
		return errors.New("timestamp, metadata.agent_id and the object payload are required")
	case p.Nonce != "" && (len([]rune(p.Nonce)) < 16 || len([]rune(p.Nonce)) > 64):
		return errors.New("nonce must have 16 to 64 characters")
	}
	return nil
}

type response struct {
	JSONRPC string         `json:"jsonrpc"`
	ID      jsontext.Value `json:"id"`
	Result  *result        `json:"result,omitzero"`
	Error   *failure       `json:"error,omitzero"`
}

// A result is either a decision or the answer to a handshake.
type result struct {
	Type        string      `json:"type,omitzero"`
	Version     string      `json:"acs_version,omitzero"`
	RequestID   string      `json:"request_id,omitzero"`
	Decision    string      `json:"decision,omitzero"`
	Reasoning   string      `json:"reasoning,omitzero"`
	ReasonCodes []string    `json:"reason_codes,omitzero"`
	Ask         askDetails  `json:"ask_details,omitzero"`
	Pong        pong        `json:"payload,omitzero"`
	ChainHash   string      `json:"chain_hash,omitzero"`
	Metadata    evaluatedBy `json:"metadata,omitzero"`

	serverHello
	Signature signature `json:"signature,omitzero"`
}

type evaluatedBy struct {
	Evaluator string `json:"evaluator"`
}

type askDetails struct {
	Approver  approver `json:"approver"`
	Question  string   `json:"question"`
	Seconds   int      `json:"timeout_seconds"`
	OnTimeout string   `json:"timeout_disposition"`
}

type approver struct {
	Type string `json:"type"`
	ID   string `json:"id"`
}

type pong struct {
	Status string    `json:"status"`
	Echo   *string   `json:"echo,omitzero"`
	Time   time.Time `json:"server_timestamp"`
}

type failure struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
	Data    struct {
		Versions []string `json:"supported_versions,omitzero"`
		Method   string   `json:"method,omitzero"`
		Skew     int64    `json:"skew_window_ms,omitzero"`
		Reason   string   `json:"reason,omitzero"`
	} `json:"data,omitzero"`
	Signature signature `json:"signature,omitzero"`
}

func (r request) succeed(with result) response {
	return response{JSONRPC: "2.0", ID: r.ID, Result: &with}
}

func (r request) fail(code int, message string) response {
	f := &failure{Code: code, Message: message}
	switch code {
	case sessionRefused:
		f.Data.Reason = "transport_unsupported"
	case unsupportedVersion:
		f.Data.Versions = []string{version}
	case notNegotiated:
		f.Data.Method = r.Method
	case outOfWindow:
		f.Data.Skew = maxSkew.Milliseconds()
	}
	if !r.hasID() {
		r.ID = jsontext.Value("null")
	}
	return response{JSONRPC: "2.0", ID: r.ID, Error: f}
}

// canonical gives a value's form under RFC 8785.
func canonical[T any](value T) ([]byte, error) {
	data, err := json.Marshal(value)
	if err == nil {
		err = (*jsontext.Value)(&data).Canonicalize()
	}
	return data, err
}

// mac signs an envelope that has no signature. The standard leaves open how the session enters
// the key. Its reference adapters use no salt, and the session's id as the info.
func mac[T any](secret []byte, session string, envelope T) ([]byte, error) {
	key, keyErr := hkdf.Key(sha256.New, secret, nil, session, sha256.Size)
	data, err := canonical(envelope)
	h := hmac.New(sha256.New, key)
	h.Write(data)
	return h.Sum(nil), errors.Join(keyErr, err)
}

// unsigned returns a request as it was signed, with every field that this guardian does not know.
func unsigned(message jsontext.Value) (envelope map[string]jsontext.Value, err error) {
	var inner map[string]jsontext.Value
	if err = json.Unmarshal(message, &envelope); err == nil {
		err = json.Unmarshal(envelope["params"], &inner)
	}
	if delete(inner, "signature"); err == nil {
		envelope["params"], err = json.Marshal(inner)
	}
	return envelope, err
}
