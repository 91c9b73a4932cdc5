package artifacts

import (
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	strictjson "github.com/go-json-experiment/json"
	"github.com/gowebpki/jcs"
	"github.com/secure-systems-lab/go-securesystemslib/dsse"

	"exitcheck/text"
)

const (
	payloadType   = "application/vnd.in-toto+json"
	statementType = "https://in-toto.io/Statement/v1"
)

type statement[P any] struct {
	Type          string    `json:"_type"`
	Subject       []subject `json:"subject"`
	PredicateType string    `json:"predicateType"`
	Predicate     P         `json:"predicate"`
}

func (s *statement[P]) commit() string { return s.Subject[0].Digest.GitCommit }

type subject struct {
	Name   string `json:"name,omitempty"`
	Digest struct {
		GitCommit string `json:"gitCommit"`
	} `json:"digest"`
}

// seal signs a statement about one commit.
func seal[P any](key ed25519.PrivateKey, predicateType, repository, commit string, predicate P) ([]byte, error) {
	about := subject{Name: repository}
	about.Digest.GitCommit = commit
	payload, err := json.Marshal(statement[P]{statementType, []subject{about}, predicateType, predicate})
	if err != nil {
		return nil, err
	}
	if payload, err = jcs.Transform(payload); err != nil {
		return nil, err
	}
	return signEnvelope(key, payloadType, payload)
}

func signEnvelope(key ed25519.PrivateKey, payloadType string, payload []byte) ([]byte, error) {
	envelope, err := json.Marshal(dsse.Envelope{
		PayloadType: payloadType,
		Payload:     base64.StdEncoding.EncodeToString(payload),
		Signatures: []dsse.Signature{{
			KeyID: Digest(key.Public().(ed25519.PublicKey)),
			Sig:   base64.StdEncoding.EncodeToString(ed25519.Sign(key, dsse.PAE(payloadType, payload))),
		}},
	})
	return append(envelope, '\n'), err
}

// unseal reverses seal. Given no keys, it takes the one that signer finds in the predicate.
// If only the signature is at fault, it returns the statement with the error.
func unseal[P any](data []byte, predicateType string, keys []ed25519.PublicKey, signer func(P) string) (*statement[P], error) {
	envelope, payload, err := openEnvelope(data)
	if err != nil {
		return nil, err
	}
	if envelope.PayloadType != payloadType {
		return nil, fmt.Errorf("the payload's type is %q, not that of an in-toto statement", envelope.PayloadType)
	}

	// The strict reader refuses a repeated key and does not take "Verdict" for "verdict",
	// so what it finds is what any other reader of the statement finds.
	var s statement[P]
	err = strictjson.Unmarshal(payload, &s)
	switch {
	case s.PredicateType != "" && s.PredicateType != predicateType:
		return nil, fmt.Errorf("the predicate's type is %q, and this needs %q; a newer release of Exitcheck may read it", s.PredicateType, predicateType)
	case err != nil:
		return nil, fmt.Errorf("the payload is damaged: %w", err)
	case s.Type != statementType || s.PredicateType == "" || len(s.Subject) != 1:
		return nil, errors.New("the payload is not an in-toto statement about one commit")
	}

	if len(keys) == 0 {
		if keys, err = ParsePublicKeys([]byte(signer(s.Predicate))); err != nil {
			return &s, fmt.Errorf("the key in the artifact: %w", err)
		}
	}
	if !signedBy(envelope, payload, keys) {
		return &s, errors.New("the signature does not hold: the artifact was altered, or signed with another key")
	}
	return &s, nil
}

func openEnvelope(data []byte) (envelope dsse.Envelope, payload []byte, err error) {
	if err := strictjson.Unmarshal(text.Decode(data), &envelope); err != nil {
		return envelope, nil, fmt.Errorf("this is not a DSSE envelope: %w", err)
	}
	if payload, err = envelope.DecodeB64Payload(); err != nil {
		return envelope, nil, fmt.Errorf("the payload is damaged: %w", err)
	}
	return envelope, payload, nil
}

func signedBy(envelope dsse.Envelope, payload []byte, keys []ed25519.PublicKey) bool {
	message := dsse.PAE(envelope.PayloadType, payload)
	return slices.ContainsFunc(envelope.Signatures, func(signature dsse.Signature) bool {
		sig, err := base64.StdEncoding.DecodeString(signature.Sig)
		return err == nil && slices.ContainsFunc(keys, func(key ed25519.PublicKey) bool { return ed25519.Verify(key, message, sig) })
	})
}
