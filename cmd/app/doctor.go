package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"exitcheck/internal/server"
	"exitcheck/internal/server/doctor"
	"exitcheck/internal/server/github"
)

type doctorCommand struct {
	Target    string `arg:"" optional:"" help:"OWNER/NAME for one repository, OWNER for one installation (default: all)."`
	Format    string `enum:"text,json" default:"text" help:"One of: ${enum}."`
	PublicURL string `env:"EXITCHECK_PUBLIC_URL" placeholder:"URL" help:"The server's address, to compare the webhook's with (default: the one with which it last started)."`
	appFlags
	dataFlag
}

func (doctorCommand) Help() string {
	return `It only reads, and needs no running server. It takes the App's credentials as serve does: from the flags, or else from the data folder. Exit status: 1 if there is a problem; else 2 if a fault kept it from looking at something; else 0.

Example:

	exitcheck doctor acme/payments`
}

func (c doctorCommand) Run(ctx context.Context, out io.Writer) error {
	credentials, err := c.credentials()
	if err != nil {
		return err
	}
	app, err := github.NewApp(github.Config{URL: credentials.GitHubURL, AppID: credentials.AppID, PrivateKey: credentials.PrivateKey})
	if err != nil {
		return err
	}
	found, err := doctor.Examine(ctx, doctor.Request{App: app, Target: c.Target, PublicURL: cmp.Or(c.PublicURL, server.AddressInUse(c.DataDir, credentials))})
	if err != nil {
		return err
	}
	if c.Format == "json" {
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		err = encoder.Encode(found)
	} else {
		_, err = io.WriteString(out, found.Text())
	}
	switch {
	case err != nil:
		return err
	case found.Count(doctor.Problem) > 0:
		return exitStatus(1)
	case found.Incomplete():
		return errors.New("a fault kept some things from being looked at: see the lines that are unknown")
	}
	return nil
}

// credentials are found as by serve, but need no secret.
func (c doctorCommand) credentials() (credentials server.Credentials, err error) {
	switch {
	case c.AppID == 0 && c.PrivateKeyFile == "":
		if credentials, err = server.StoredCredentials(c.DataDir, c.GithubURL); errors.Is(err, fs.ErrNotExist) {
			err = fmt.Errorf("%s holds no App; give the server's --data-dir, or --app-id and --private-key-file", c.DataDir)
		}
		return credentials, err
	case c.AppID == 0 || c.PrivateKeyFile == "":
		return credentials, errors.New("an App registered by hand needs both --app-id and --private-key-file")
	}
	credentials = server.Credentials{GitHubURL: c.GithubURL, AppID: c.AppID}
	if credentials.PrivateKey, err = readFile(c.PrivateKeyFile, maxKeyFile); err != nil {
		return credentials, fmt.Errorf("--private-key-file: %w", err)
	}
	return credentials, nil
}
