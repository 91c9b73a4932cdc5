package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strconv"
	"strings"
	"unicode/utf8"

	"exitcheck/artifacts"
	"exitcheck/internal/judge/report"
	"exitcheck/internal/server"
	"exitcheck/internal/server/ledger"
	"exitcheck/text"
)

type acknowledgeCommand struct {
	Repository     string   `arg:"" help:"OWNER/NAME."`
	Records        []string `arg:"" help:"The side doors, by the numbers that audit shows: 4, or 4-9."`
	By             string   `required:"" placeholder:"NAME" help:"Who has looked into them."`
	Reason         string   `required:"" placeholder:"TEXT" help:"Why they can stand."`
	Branch         string   `placeholder:"NAME" help:"The guarded branch (default: the default branch)."`
	RepositoryID   int64    `placeholder:"ID" help:"An earlier repository of that name, by the id that audit shows."`
	SigningKeyFile string   `env:"EXITCHECK_SIGNING_KEY_FILE" placeholder:"FILE" help:"The server's signing key (default: the one in the data folder)."`
	storageFlags
}

func (acknowledgeCommand) Help() string {
	return `It adds a signed record to the chain, so it needs the server's signing key. The side doors stay on the record, but audit no longer exits 1 for them. It may run while the server does.

Example:

	exitcheck acknowledge acme/payments 4 --by dana --reason "Hotfix for INC-212, reviewed afterwards"`
}

// maxAcknowledgement is in bytes, for the name and for the reason.
const maxAcknowledgement = 2000

func (c acknowledgeCommand) Run(ctx context.Context, out io.Writer) error {
	for _, value := range []string{c.By, c.Reason} {
		if strings.TrimSpace(value) == "" || len(value) > maxAcknowledgement || !utf8.ValidString(value) {
			return fmt.Errorf("--by and --reason each need from 1 to %d bytes of text in UTF-8", maxAcknowledgement)
		}
	}
	request := ledger.Acknowledgement{Repository: c.Repository, RepositoryID: c.RepositoryID, Branch: c.Branch, By: c.By, Reason: c.Reason}
	for _, records := range c.Records {
		span, err := spanOf(records)
		if err != nil {
			return err
		}
		request.Records = append(request.Records, span)
	}
	db, err := c.openExisting(ctx)
	if err != nil {
		return err
	}
	defer db.Close()
	name := cmp.Or(c.SigningKeyFile, filepath.Join(c.DataDir, server.SigningKeyFile))
	data, err := readFile(name, maxKeyFile)
	if err != nil {
		return fmt.Errorf("%w; give the server's signing key with --signing-key-file", err)
	}
	key, err := artifacts.ParsePrivateKey(data)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	entry, err := ledger.Acknowledge(ctx, db, key, request)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(out, report.Visible(fmt.Sprintf("Record %d of %s %s acknowledges %s.",
		entry.Sequence, entry.Repository, entry.Branch, text.Count(len(entry.Acknowledges), "side door"))))
	return err
}

func spanOf(records string) (ledger.Span, error) {
	first, last, isRange := strings.Cut(records, "-")
	if !isRange {
		last = first
	}
	from, errFrom := strconv.Atoi(first)
	to, errTo := strconv.Atoi(last)
	if errors.Join(errFrom, errTo) != nil || from < 1 || to < from {
		return ledger.Span{}, fmt.Errorf("%q is no record's number; give it as audit shows it, such as 4, or a range such as 4-9", records)
	}
	return ledger.Span{From: from, To: to}, nil
}
