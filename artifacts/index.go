package artifacts

import (
	"bytes"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	strictjson "github.com/go-json-experiment/json"
)

// These differ from the type of every statement, so no kind of signature can pass for another.
const (
	indexType    = "application/vnd.exitcheck.bundle-index+json"
	indexKeyType = "application/vnd.exitcheck.bundle-index-key+pem"
)

// An IndexSigner signs the indexes of audit bundles. Its key can sign nothing else,
// so whoever exports a bundle needs no key that could sign a verdict.
type IndexSigner struct {
	Key          ed25519.PrivateKey
	Endorsements []json.RawMessage // of Key, from [Endorse]
}

type indexSignature struct {
	Index        json.RawMessage   `json:"index"`
	Endorsements []json.RawMessage `json:"endorsements"`
}

// Endorse returns a DSSE envelope in which a signing key lets another key sign indexes.
func Endorse(indexKey ed25519.PublicKey, key ed25519.PrivateKey) ([]byte, error) {
	return signEnvelope(key, indexKeyType, MarshalPublicKey(indexKey))
}

// Sign returns a DSSE envelope around an index, together with the endorsements.
func (s IndexSigner) Sign(index []byte) ([]byte, error) {
	envelope, err := signEnvelope(s.Key, indexType, index)
	if err != nil {
		return nil, err
	}
	return json.Marshal(indexSignature{envelope, s.Endorsements})
}

// VerifyIndex checks that a signature is of this very index, by a key that one of the trusted keys has endorsed.
func VerifyIndex(index, signature []byte, trusted ...ed25519.PublicKey) error {
	var parts indexSignature
	if err := strictjson.Unmarshal(signature, &parts); err != nil {
		return fmt.Errorf("its signature is damaged: %w", err)
	}
	var endorsed []ed25519.PublicKey
	for _, endorsement := range parts.Endorsements {
		if envelope, pem, err := openEnvelope(endorsement); err == nil && envelope.PayloadType == indexKeyType && signedBy(envelope, pem, trusted) {
			keys, _ := ParsePublicKeys(pem) // then it endorses none
			endorsed = slices.Concat(endorsed, keys)
		}
	}
	envelope, payload, err := openEnvelope(parts.Index)
	switch {
	case err != nil:
		return fmt.Errorf("its signature is damaged: %w", err)
	case envelope.PayloadType != indexType || !signedBy(envelope, payload, endorsed):
		return errors.New("the signature does not hold by any trusted key")
	case !bytes.Equal(payload, index):
		return errors.New("it was altered after it was signed")
	}
	return nil
}
