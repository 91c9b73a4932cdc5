package web

import (
	"encoding/json"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"exitcheck"
)

// maxAppName is GitHub's limit, in characters.
const maxAppName = 34

// A manifest is app.yml with one server's addresses.
type manifest struct {
	Name        string `yaml:"name" json:"name"`
	Description string `yaml:"description" json:"description"`
	URL         string `yaml:"url" json:"url"`
	Hook        struct {
		URL    string `yaml:"url" json:"url"`
		Active bool   `yaml:"active" json:"active"`
	} `yaml:"hook_attributes" json:"hook_attributes"`
	Public      bool              `yaml:"public" json:"public"`
	Permissions map[string]string `yaml:"default_permissions" json:"default_permissions"`
	Events      []string          `yaml:"default_events" json:"default_events"`

	RedirectURL  string   `yaml:"-" json:"redirect_url"`
	SetupURL     string   `yaml:"-" json:"setup_url"`
	CallbackURLs []string `yaml:"-" json:"callback_urls"`
}

// manifestFor returns the JSON that a browser posts to GitHub.
func manifestFor(chosen choices, redirectURL string) (string, error) {
	var m manifest
	decoder := yaml.NewDecoder(strings.NewReader(exitcheck.Manifest()))
	decoder.KnownFields(true) // or a key added to app.yml would never reach GitHub
	if err := decoder.Decode(&m); err != nil {
		return "", fmt.Errorf("app.yml: %w", err)
	}
	// A name is unique on all of GitHub, whose page lets the admin change it.
	if chosen.Organisation != "" {
		m.Name = fmt.Sprintf("%.*s", maxAppName, m.Name+" for "+chosen.Organisation)
	}
	m.URL, m.Hook.URL = chosen.PublicURL, chosen.PublicURL+webhookPath
	m.RedirectURL, m.SetupURL, m.CallbackURLs = redirectURL, chosen.PublicURL+startPath, []string{chosen.PublicURL + callbackPath}
	data, err := json.Marshal(m)
	return string(data), err
}

type permission struct{ Name, Level, Reason string }

// permissions lists those in app.yml, each with the comment above it.
func permissions() ([]permission, error) {
	var file struct {
		Permissions yaml.Node `yaml:"default_permissions"`
	}
	if err := yaml.Unmarshal([]byte(exitcheck.Manifest()), &file); err != nil {
		return nil, fmt.Errorf("app.yml: %w", err)
	}
	var list []permission
	for pairs := file.Permissions.Content; len(pairs) > 1; pairs = pairs[2:] {
		list = append(list, permission{pairs[0].Value, pairs[1].Value, strings.ReplaceAll(pairs[0].HeadComment, "# ", "")})
	}
	return list, nil
}
