package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"exitcheck/artifacts"
	"exitcheck/cmd/app/internal/heap"
	"exitcheck/internal/judge/address"
	"exitcheck/internal/server"
	"exitcheck/internal/server/web"
)

// dataFlag is in every command that is run on the server.
type dataFlag struct {
	DataDir string `env:"EXITCHECK_DATA_DIR" default:"exitcheck-data" placeholder:"DIR" help:"For the SQLite database, the keys and the git mirrors (default: ${default})."`
}

// BeforeReset, which kong calls before it reads variables, makes a blank one mean its default.
// An empty address would otherwise mean any port of every interface.
func (dataFlag) BeforeReset() (err error) {
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "EXITCHECK_") && strings.TrimSpace(value) == "" {
			err = errors.Join(err, os.Unsetenv(name))
		}
	}
	return err
}

// storageFlags say where the server keeps its records.
type storageFlags struct {
	dataFlag
	DatabaseURL string `env:"EXITCHECK_DATABASE_URL" placeholder:"URL" help:"postgres://… for several replicas (default: SQLite in the data folder)."`
}

// appFlags say which App this is.
type appFlags struct {
	GithubURL      string `env:"EXITCHECK_GITHUB_URL" name:"github-url" placeholder:"URL" help:"The address of GitHub Enterprise (default: github.com)."`
	AppID          int64  `env:"EXITCHECK_APP_ID" placeholder:"ID" help:"The id of an App registered by hand (default: the App that the set-up link registered)."`
	PrivateKeyFile string `env:"EXITCHECK_PRIVATE_KEY_FILE" placeholder:"FILE" help:"The App's private key, as GitHub issued it."`
}

type serveCommand struct {
	Listen    string `env:"EXITCHECK_LISTEN" default:"127.0.0.1:8080" placeholder:"ADDRESS" help:"Where to listen (default: ${default})."`
	PublicURL string `env:"EXITCHECK_PUBLIC_URL" placeholder:"URL" help:"The address at which GitHub and people reach this server."`
	storageFlags
	appFlags
	WebhookSecretFile string `env:"EXITCHECK_WEBHOOK_SECRET_FILE" placeholder:"FILE" help:"The webhook's secret; during a rotation, one on each line. Or set EXITCHECK_WEBHOOK_SECRET."`
	ClientID          string `env:"EXITCHECK_CLIENT_ID" placeholder:"ID" help:"The App's client id, for people to sign in to the pages."`
	ClientSecretFile  string `env:"EXITCHECK_CLIENT_SECRET_FILE" placeholder:"FILE" help:"The App's client secret, likewise."`
	SigningKeyFile    string `env:"EXITCHECK_SIGNING_KEY_FILE" placeholder:"FILE" help:"The Ed25519 key that signs run artifacts (default: made on the first start)."`

	EvidenceTimeout   time.Duration `env:"EXITCHECK_EVIDENCE_TIMEOUT" default:"6h" placeholder:"DURATION" help:"How long a check waits before it fails (default: ${default})."`
	EscalationTimeout time.Duration `env:"EXITCHECK_ESCALATION_TIMEOUT" default:"72h" placeholder:"DURATION" help:"How long a person has to decide (default: ${default})."`
	SweepInterval     time.Duration `env:"EXITCHECK_SWEEP_INTERVAL" default:"10m" placeholder:"DURATION" help:"How often to look for what deliveries did not tell (default: ${default})."`
	RetentionDays     int           `env:"EXITCHECK_RETENTION_DAYS" placeholder:"DAYS" help:"Delete runs and evidence older than this, but none that a checkpoint or an open pull request needs (default: keep all)."`
	MirrorBudget      string        `env:"EXITCHECK_MIRROR_BUDGET" default:"20GB" placeholder:"SIZE" help:"Disk for git mirrors; idle ones are evicted past it (default: ${default})."`
	RunLinks          web.RunLinks  `env:"EXITCHECK_RUN_LINKS" default:"signed-in" enum:"signed-in,open" placeholder:"signed-in|open" help:"Whether a private repository's run page and artifact need a sign-in or a token, or open to anyone with the link (default: ${default})."`
	LogLevel          slog.Level    `env:"EXITCHECK_LOG_LEVEL" default:"info" placeholder:"LEVEL" help:"debug, info, warn or error (default: ${default})."`
}

func (c serveCommand) Run(ctx context.Context) error {
	heap.ForServer()
	config, err := c.config()
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", c.Listen)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	return server.Run(ctx, config, listener)
}

func (c serveCommand) config() (server.Config, error) {
	config := server.Config{
		PublicURL: c.PublicURL, DataDir: c.DataDir, DatabaseURL: c.DatabaseURL, Release: release(), Invite: invite, RunLinks: c.RunLinks,
		EvidenceTimeout: c.EvidenceTimeout, EscalationTimeout: c.EscalationTimeout, SweepInterval: c.SweepInterval,
		Retention: time.Duration(c.RetentionDays) * 24 * time.Hour,
		Log:       server.NewLog(os.Stderr, c.LogLevel),
	}
	if min(c.EvidenceTimeout, c.EscalationTimeout, c.SweepInterval) < time.Second {
		return config, errors.New("--evidence-timeout, --escalation-timeout and --sweep-interval must each be a second or more")
	}
	if c.RetentionDays < 0 || c.RetentionDays > 36500 {
		return config, errors.New("--retention-days takes 1 to 36500, or 0 to keep everything")
	}
	if c.PublicURL != "" {
		public, err := address.Parse(c.PublicURL)
		if config.PublicURL = string(public); err != nil {
			return config, fmt.Errorf("--public-url %w", err)
		}
	}
	budget, err := humanize.ParseBytes(c.MirrorBudget)
	if config.MirrorBudget = int64(budget); err != nil || config.MirrorBudget < 0 {
		return config, fmt.Errorf("--mirror-budget takes a size such as 20GB, not %q", c.MirrorBudget)
	}
	if c.SigningKeyFile != "" {
		data, err := readFile(c.SigningKeyFile, maxKeyFile)
		if err == nil {
			config.SigningKey, err = artifacts.ParsePrivateKey(data)
		}
		if err != nil {
			return config, fmt.Errorf("--signing-key-file: %w", err)
		}
	}
	config.Credentials, err = c.credentials()
	return config, err
}

func invite(link string) {
	fmt.Printf("\nExitcheck is not set up yet. To register its GitHub App, open this link, which works until that is done:\n\n    %s\n\n", link)
}

// credentials returns those of an App registered by hand. With none at all, the server turns to those that set-up stored.
func (c serveCommand) credentials() (credentials server.Credentials, err error) {
	credentials = server.Credentials{GitHubURL: c.GithubURL, AppID: c.AppID, ClientID: c.ClientID}
	secret := strings.TrimSpace(os.Getenv("EXITCHECK_WEBHOOK_SECRET"))
	switch {
	case c.AppID == 0 && c.PrivateKeyFile+c.WebhookSecretFile+secret+c.ClientID+c.ClientSecretFile == "":
		return credentials, nil
	case c.AppID == 0 || c.PrivateKeyFile == "":
		return credentials, errors.New("an App registered by hand needs both --app-id and --private-key-file; " +
			"to use the set-up link, or the App that it registered, give no id, key or secret at all")
	case (c.ClientID == "") != (c.ClientSecretFile == ""):
		return credentials, errors.New("signing in needs both --client-id and --client-secret-file; give both, or neither")
	case c.WebhookSecretFile != "":
		if credentials.Secrets, err = server.SecretsIn(c.WebhookSecretFile); err != nil {
			return credentials, fmt.Errorf("--webhook-secret-file: %w", err)
		}
	case secret != "":
		credentials.Secrets = func() [][]byte { return [][]byte{[]byte(secret)} }
	default:
		return credentials, errors.New("no delivery is accepted without a secret; give --webhook-secret-file, or set EXITCHECK_WEBHOOK_SECRET")
	}
	if credentials.PrivateKey, err = readFile(c.PrivateKeyFile, maxKeyFile); err != nil {
		return credentials, fmt.Errorf("--private-key-file: %w", err)
	}
	if c.ClientSecretFile != "" {
		if credentials.ClientSecret, err = server.ClientSecretIn(c.ClientSecretFile); err != nil {
			return credentials, fmt.Errorf("--client-secret-file: %w", err)
		}
	}
	return credentials, nil
}
