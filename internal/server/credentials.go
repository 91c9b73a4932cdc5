package server

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"exitcheck/internal/server/github"
	"exitcheck/internal/server/web"
)

// Set-up stores the App in one folder within the data folder, and every later release reads it.
// The key and the secrets are the very files that the flags for them take.
const (
	appFolder         = "app"
	appFile           = "app.json"
	privateKeyFile    = "private-key.pem"
	webhookSecretFile = "webhook-secret"
	clientSecretFile  = "client-secret"

	appFileVersion = 1
)

// Credentials are what makes the server one particular App.
type Credentials struct {
	GitHubURL  string
	AppID      int64
	PrivateKey []byte
	Secrets    func() [][]byte // of the webhook

	ClientID, ClientSecret string // for people to sign in; without them only runs' own links open

	PublicURL string // that set-up registered the App with
}

// storedApp is appFile. Fields are only ever added.
type storedApp struct {
	Version   int    `json:"version"`
	GitHubURL string `json:"github_url"`
	PublicURL string `json:"public_url"`
	AppID     int64  `json:"app_id"`
	ClientID  string `json:"client_id"`
}

// StoredCredentials returns those that set-up stored in a data folder. They must be for githubURL, if
// that is given. The error is [fs.ErrNotExist] only if there are none: a part of them is another error.
func StoredCredentials(dataDir, githubURL string) (Credentials, error) {
	folder := filepath.Join(dataDir, appFolder)
	if entries, err := os.ReadDir(folder); err != nil {
		return Credentials{}, err
	} else if len(entries) == 0 {
		return Credentials{}, fmt.Errorf("%s is empty: %w", folder, fs.ErrNotExist)
	}
	credentials, err := readCredentials(folder)
	if err != nil {
		return Credentials{}, fmt.Errorf("the App's stored credentials: %s; restore %s, or remove it to register a new App", err.Error(), folder)
	}
	if githubURL != "" {
		given, err := github.WebURL(githubURL)
		if err != nil {
			return Credentials{}, err
		}
		if registered, _ := github.WebURL(credentials.GitHubURL); given != registered {
			return Credentials{}, fmt.Errorf("--github-url is %s, but the App in %s is registered on %s; leave the setting out, or use another data folder", given, dataDir, registered)
		}
	}
	return credentials, nil
}

func readCredentials(folder string) (Credentials, error) {
	var app storedApp
	data, err := readText(filepath.Join(folder, appFile))
	if err != nil {
		return Credentials{}, err
	}
	switch err := json.Unmarshal(data, &app); {
	case app.Version > appFileVersion:
		return Credentials{}, fmt.Errorf("%s is of version %d, which needs a newer release", appFile, app.Version)
	case err != nil:
		return Credentials{}, fmt.Errorf("%s: %w", appFile, err)
	case app.Version < 1 || app.AppID < 1 || app.GitHubURL == "":
		return Credentials{}, fmt.Errorf("%s needs a version, an app_id and a github_url", appFile)
	}

	credentials := Credentials{GitHubURL: app.GitHubURL, PublicURL: app.PublicURL, AppID: app.AppID, ClientID: app.ClientID}
	if credentials.PrivateKey, err = os.ReadFile(filepath.Join(folder, privateKeyFile)); err != nil {
		return Credentials{}, err
	}
	if credentials.Secrets, err = SecretsIn(filepath.Join(folder, webhookSecretFile)); err != nil || app.ClientID == "" {
		return credentials, err
	}
	credentials.ClientSecret, err = ClientSecretIn(filepath.Join(folder, clientSecretFile))
	return credentials, err
}

// storeCredentials writes the whole folder or none of it, and never replaces one that holds anything.
func storeCredentials(dataDir string, app web.Registered) error {
	described, err := json.MarshalIndent(storedApp{appFileVersion, app.GitHubURL, app.PublicURL, app.AppID, app.ClientID}, "", "  ")
	if err != nil {
		return err
	}
	draft, err := os.MkdirTemp(dataDir, ".new")
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	for name, content := range map[string]string{
		appFile: string(described) + "\n", privateKeyFile: string(app.PrivateKey),
		webhookSecretFile: app.WebhookSecret + "\n", clientSecretFile: app.ClientSecret + "\n",
	} {
		if err := writePrivate(filepath.Join(draft, name), []byte(content)); err != nil {
			return err
		}
	}
	folder := filepath.Join(dataDir, appFolder)
	if err := os.Remove(folder); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.Rename(draft, folder)
}
