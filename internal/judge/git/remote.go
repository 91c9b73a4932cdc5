package git

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"exitcheck/text/lazy"
)

// maxBlobsPerFetch is the batch size that git backfill uses. GitHub states no limit, so after a failure a fetch asks for few.
const maxBlobsPerFetch, fewBlobs = 50_000, 1000

// tokenUser is the user whose password a token is.
const tokenUser = "x-access-token"

// A Remote is a repository that is served over HTTP or HTTPS.
type Remote struct {
	URL string
	// Token is called before each fetch. It may be nil for a public repository.
	Token func(context.Context) (string, error)
}

func (r Remote) check() error {
	// The URL is not echoed: it may hold a password.
	parsed, err := url.Parse(r.URL)
	if err != nil || parsed.Scheme != "https" && parsed.Scheme != "http" || parsed.Host == "" {
		return errors.New("the URL of a remote must start with https:// or http:// and a host")
	}
	if parsed.User != nil || strings.ContainsAny(r.URL, "?#") {
		return errors.New("the URL of a remote may not hold credentials, a query or a fragment")
	}
	return nil
}

// A remoteError is a failure whose cause is not on this disk.
type remoteError struct{ error }

func (e remoteError) Unwrap() error { return e.error }

// A request asks either for history or for blobs.
type request struct{ branches, commits, blobs []string }

// download runs one git fetch in a repository of its own, and adopts what it brings.
func (m *Mirror) download(ctx context.Context, want request) (tips map[string]string, err error) {
	seen := m.store.view()
	err = m.inQuarantine(func(w workspace) error {
		cmd, err := m.fetchCommand(ctx, w, want)
		if err != nil {
			return err
		}
		if len(want.blobs) == 0 {
			if err := writeTips(w, seen.Tips); err != nil {
				return err
			}
		}
		if err := cmd.run(ctx); err != nil {
			return m.explain(err, want)
		}
		if len(want.blobs) == 0 {
			if tips, err = readFetched(w, want); err != nil {
				return err
			}
		}
		return m.store.adopt(w, seen, slices.AppendSeq(slices.Clone(want.commits), maps.Values(tips)), nil)
	})
	if err != nil {
		return nil, err
	}
	m.mirrors.keepBudget()
	return tips, m.compact(ctx)
}

func (m *Mirror) fetchCommand(ctx context.Context, w workspace, want request) (command, error) {
	// With --progress the remote keeps talking while it packs, so is not taken for stalled.
	cmd := w.git("fetch", "--progress", "--filter=blob:none", "--no-tags", "--no-recurse-submodules", "--no-auto-gc", "--stdin", "origin")
	refspecs := slices.Concat(want.commits, want.blobs)
	for _, branch := range want.branches {
		refspecs = append(refspecs, localBranches+branch)
	}
	cmd.stdin, cmd.tethered = terminated(refspecs, "\n"), true
	// Only this command knows of a remote, so no other can fetch, whether or not
	// this git honours GIT_NO_LAZY_FETCH.
	cmd.settings = []setting{
		{"remote.origin.url", m.remote.URL},
		{"remote.origin.promisor", "true"},
		{"remote.origin.partialCloneFilter", "blob:none"},
		{"protocol.version", "2"},
		{"fetch.unpackLimit", "1"},
		{"http.followRedirects", "false"},
		{"http.lowSpeedLimit", "1"},
		{"http.lowSpeedTime", strconv.Itoa(int(m.mirrors.stall.Seconds()))},
	}
	if len(want.blobs) > 0 {
		cmd.settings = append(cmd.settings, setting{"fetch.negotiationAlgorithm", "noop"})
	}
	// Another home keeps curl from the user's .netrc.
	cmd.variables = append(cmd.variables, "GIT_ALLOW_PROTOCOL=http:https", "HOME="+w.dir)
	if file := os.Getenv("SSL_CERT_FILE"); file != "" {
		cmd.variables = append(cmd.variables, "GIT_SSL_CAINFO="+file) // what Go trusts, git trusts
	}
	cmd.variables = append(cmd.variables, inherit("GIT_SSL_CAINFO", "GIT_SSL_CAPATH", "GIT_PROXY_SSL_CAINFO")...)

	if m.remote.Token == nil {
		return cmd, nil
	}
	token, err := m.remote.Token(ctx)
	if err != nil {
		return command{}, remoteError{fmt.Errorf("getting a token for %s: %w", m.remote.URL, err)}
	}
	if token != "" {
		basic := base64.StdEncoding.EncodeToString([]byte(tokenUser + ":" + token))
		cmd.settings = append(cmd.settings, setting{"http." + m.remote.URL + ".extraHeader", "Authorization: Basic " + basic})
		cmd.secrets = []string{basic, token}
	}
	return cmd, nil
}

// writeTips gives a repository refs, from which git tells the remote what to leave out.
func writeTips(w workspace, tips []string) error {
	var refs []byte
	for _, tip := range tips {
		refs = fmt.Appendf(refs, "%s refs/tips/%[1]s\n", tip)
	}
	return writeFile(filepath.Join(w.dir, "packed-refs"), refs)
}

// readFetched takes the tips from FETCH_HEAD, whose lines also say what each one
// is. That matters: for a branch that is gone, git settles for a tag named
// refs/heads/BRANCH. Only a commit is left unmarked by "not-for-merge".
func readFetched(w workspace, want request) (map[string]string, error) {
	data, err := os.ReadFile(filepath.Join(w.dir, "FETCH_HEAD"))
	if err != nil {
		return nil, err
	}
	fetched := map[string]string{}
	for line := range strings.Lines(string(data)) {
		id, description, _ := strings.Cut(line, "\t\t")
		if what, _, ok := strings.Cut(description, "' of "); ok {
			fetched[what+"'"] = id
		}
	}
	tips := map[string]string{}
	for _, branch := range want.branches {
		if tips[branch] = fetched["branch '"+branch+"'"]; tips[branch] == "" {
			return nil, fmt.Errorf("%w: %q", ErrNoBranch, branch)
		}
	}
	for _, commit := range want.commits {
		if fetched["'"+commit+"'"] != commit {
			return nil, fmt.Errorf("%w: %s is another kind of object", ErrNoCommit, commit)
		}
	}
	return tips, nil
}

var (
	// GitHub answers 404 to a token that may not see a repository.
	refusedWords     = lazy.Regexp(`could not read Username|Authentication failed|returned error: 40[134]|HTTP 40[134]|repository '.*' not found`)
	movedWords       = lazy.Regexp(`returned error: 30\d|HTTP 30\d`)
	noObjectWords    = lazy.Regexp(`not our ref|unadvertised object`)
	unreachableWords = lazy.Regexp(`unable to access|RPC failed`)
)

// explain says what a failed fetch means.
func (m *Mirror) explain(err error, want request) error {
	words := complaint(err)
	switch {
	case errors.Is(err, ErrDiskFull):
		return err
	case strings.Contains(words, "couldn't find remote ref"):
		return remoteError{fmt.Errorf("%w at %s: %w", ErrNoBranch, m.remote.URL, err)}
	case noObjectWords.MatchString(words) && len(want.commits) > 0:
		return remoteError{fmt.Errorf("%w at %s: %w", ErrNoCommit, m.remote.URL, err)}
	case refusedWords.MatchString(words):
		return remoteError{fmt.Errorf("%w to %s: %w", ErrAuth, m.remote.URL, err)}
	case movedWords.MatchString(words):
		return remoteError{fmt.Errorf("%s has moved, and a token follows no redirect; use its new URL: %w", m.remote.URL, err)}
	case unreachableWords.MatchString(words):
		return remoteError{fmt.Errorf("fetching from %s: %w", m.remote.URL, err)}
	}
	return fmt.Errorf("fetching from %s: %w", m.remote.URL, err)
}
