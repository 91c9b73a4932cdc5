package server

import (
	"bytes"
	"crypto/ed25519"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"

	"exitcheck/artifacts"
	"exitcheck/text"
)

// SigningKeyFile is the name, in the data folder, of the key that the server makes itself.
const SigningKeyFile = "signing-key.pem"

// loadOrCreateKey reads the signing key in the data folder, or makes it on the first start.
func loadOrCreateKey(name string) (ed25519.PrivateKey, error) {
	data, err := os.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		_, key, err := ed25519.GenerateKey(nil)
		if err != nil {
			return nil, err
		}
		return key, writePrivate(name, artifacts.MarshalPrivateKey(key))
	} else if err != nil {
		return nil, err
	}
	key, err := artifacts.ParsePrivateKey(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return key, nil
}

// writePrivate writes a file that only its owner can read, whole or not at all. The standard library has no such call.
func writePrivate(name string, data []byte) error {
	file, err := os.CreateTemp(filepath.Dir(name), ".new")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(data)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), name)
}

// SecretsIn returns the webhook secrets in a file, one on each line. The file is read for each
// delivery, so a secret can be added and another removed while the server runs.
func SecretsIn(name string) (func() [][]byte, error) {
	read := func() ([][]byte, error) { return linesOf(name, "webhook secret") }
	first, err := read()
	var last atomic.Pointer[[][]byte]
	last.Store(&first)
	return func() [][]byte {
		// A file that is being replaced may be absent or empty for a moment.
		if secrets, err := read(); err == nil {
			last.Store(&secrets)
		}
		return *last.Load()
	}, err
}

// ClientSecretIn returns the client secret in a file.
func ClientSecretIn(name string) (string, error) {
	lines, err := linesOf(name, "client secret")
	if err != nil {
		return "", err
	}
	if len(lines) > 1 {
		return "", fmt.Errorf("%s has %d lines; put only the App's client secret in it", name, len(lines))
	}
	return string(lines[0]), nil
}

// linesOf returns the lines of a secret's file that are not blank, of which there must be one.
func linesOf(name, secret string) ([][]byte, error) {
	data, err := readText(name)
	var lines [][]byte
	for line := range bytes.Lines(data) {
		if line = bytes.TrimSpace(line); len(line) > 0 {
			lines = append(lines, line)
		}
	}
	if err == nil && len(lines) == 0 {
		err = fmt.Errorf("%s is empty; put the App's %s in it", name, secret)
	}
	return lines, err
}

func readText(name string) ([]byte, error) {
	data, err := os.ReadFile(name)
	return text.Decode(data), err
}
