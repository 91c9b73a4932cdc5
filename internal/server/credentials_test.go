package server_test

import (
	"errors"
	"io/fs"
	"log/slog"
	"maps"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"exitcheck/internal/server"
)

// firstFormat is the folder as the first release stored it. Every later one must read it.
var firstFormat = map[string]string{
	"app.json":        `{"version": 1, "github_url": "https://github.example.com", "public_url": "https://exitcheck.example.com", "app_id": 7, "client_id": "Iv1"}`,
	"private-key.pem": "the key",
	"webhook-secret":  "one\n",
	"client-secret":   "two\n",
}

// storedWith returns a data folder with that format but for some changes. A change to "-" removes the file.
func storedWith(t *testing.T, changes map[string]string) string {
	dir, contents := t.TempDir(), maps.Clone(firstFormat)
	maps.Copy(contents, changes)
	err := os.Mkdir(filepath.Join(dir, "app"), 0o700)
	for name, content := range contents {
		if content != "-" {
			err = errors.Join(err, os.WriteFile(filepath.Join(dir, "app", name), []byte(content), 0o600))
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestStoredCredentialsAreRead(t *testing.T) {
	for name, changes := range map[string]map[string]string{
		"as stored":            nil,
		"saved on Windows":     {"app.json": "\ufeff" + firstFormat["app.json"] + "\r\n", "webhook-secret": "\ufeffone\r\n", "client-secret": "\xff\xfet\x00w\x00o\x00\r\x00\n\x00"},
		"with a field to come": {"app.json": strings.Replace(firstFormat["app.json"], "{", `{"later": true, `, 1)},
	} {
		got, err := server.StoredCredentials(storedWith(t, changes), "https://github.example.com/api/v3/")
		if err != nil || got.AppID != 7 || got.GitHubURL != "https://github.example.com" || got.PublicURL != "https://exitcheck.example.com" ||
			string(got.PrivateKey) != "the key" || string(got.Secrets()[0]) != "one" || got.ClientID != "Iv1" || got.ClientSecret != "two" {
			t.Errorf("%s: %+v, %v", name, got, err)
		}
	}
}

func TestAPartOfTheCredentialsIsNotNone(t *testing.T) {
	empty := storedWith(t, map[string]string{"app.json": "-", "private-key.pem": "-", "webhook-secret": "-", "client-secret": "-"})
	for _, dir := range []string{t.TempDir(), filepath.Join(t.TempDir(), "absent"), empty} {
		if _, err := server.StoredCredentials(dir, ""); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: %v", dir, err)
		}
	}
	for want, changes := range map[string]map[string]string{
		"app.json":            {"app.json": "-"},
		"private-key.pem":     {"private-key.pem": "-"},
		"webhook-secret":      {"webhook-secret": "-"},
		"client-secret":       {"client-secret": "-"},
		"is empty":            {"webhook-secret": "\n"},
		"has 2 lines":         {"client-secret": "a\nb\n"},
		"app.json: invalid":   {"app.json": "version: 1"},
		"needs a version, an": {"app.json": "{}"},
		"a newer release":     {"app.json": `{"version": 2, "app_id": "of another type"}`},
	} {
		if _, err := server.StoredCredentials(storedWith(t, changes), ""); err == nil || errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestStoredCredentialsThatCannotBeUsedStopTheStart(t *testing.T) {
	for want, config := range map[string]server.Config{
		"webhook-secret":   {DataDir: storedWith(t, map[string]string{"webhook-secret": "-"})},
		"not an RSA key":   {DataDir: storedWith(t, nil)},
		"is registered on": {DataDir: storedWith(t, nil), Credentials: server.Credentials{GitHubURL: "https://other.example.com"}},
	} {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		config.Log, config.Invite = slog.New(slog.DiscardHandler), func(string) { t.Fatal("it offers to register another App") }
		if err := server.Run(t.Context(), config, listener); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
