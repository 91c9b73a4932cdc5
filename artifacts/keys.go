package artifacts

import (
	"bytes"
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"

	"exitcheck/text"
)

const makeKey = "make one with: openssl genpkey -algorithm ed25519"

// ParsePrivateKey reads an Ed25519 key from PEM (PKCS #8).
func ParsePrivateKey(data []byte) (ed25519.PrivateKey, error) {
	for _, block := range blocks(data) {
		if block.Type == "PRIVATE KEY" {
			return privateKey(block)
		}
	}
	return nil, errors.New(`there is no "PRIVATE KEY" in PEM; ` + makeKey)
}

// ParsePublicKeys reads every Ed25519 key in PEM. Of a private key it takes the public half.
func ParsePublicKeys(data []byte) ([]ed25519.PublicKey, error) {
	var keys []ed25519.PublicKey
	for _, block := range blocks(data) {
		if block.Type == "PRIVATE KEY" {
			key, err := privateKey(block)
			if err != nil {
				return nil, err
			}
			keys = append(keys, key.Public().(ed25519.PublicKey))
			continue
		}
		parsed, _ := x509.ParsePKIXPublicKey(block.Bytes)
		key, ok := parsed.(ed25519.PublicKey)
		if !ok {
			return nil, fmt.Errorf("the %q is not an Ed25519 public key; the server gives its own at /keys", block.Type)
		}
		keys = append(keys, key)
	}
	if len(keys) == 0 {
		return nil, errors.New(`there is no "PUBLIC KEY" in PEM; the server gives its own at /keys`)
	}
	return keys, nil
}

// MarshalPrivateKey returns a key in PEM.
func MarshalPrivateKey(key ed25519.PrivateKey) []byte {
	der, _ := x509.MarshalPKCS8PrivateKey(key) // fails only for other types of key
	return pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})
}

// MarshalPublicKey returns a key in PEM.
func MarshalPublicKey(key ed25519.PublicKey) []byte {
	der, _ := x509.MarshalPKIXPublicKey(key) // fails only for other types of key
	return pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der})
}

func privateKey(block *pem.Block) (ed25519.PrivateKey, error) {
	parsed, _ := x509.ParsePKCS8PrivateKey(block.Bytes)
	key, ok := parsed.(ed25519.PrivateKey)
	if !ok {
		return nil, errors.New("the private key is not Ed25519; " + makeKey)
	}
	return key, nil
}

func blocks(data []byte) []*pem.Block {
	var all []*pem.Block
	for block, rest := pem.Decode(bytes.TrimSpace(text.Decode(data))); block != nil; block, rest = pem.Decode(rest) {
		all = append(all, block)
	}
	return all
}
