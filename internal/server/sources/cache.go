package sources

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"time"

	"golang.org/x/sync/singleflight"

	"exitcheck/artifacts"
	"exitcheck/checks"
	"exitcheck/internal/judge/evidence"
	"exitcheck/internal/judge/git"
	"exitcheck/internal/server/github"
	"exitcheck/internal/server/store"
	"exitcheck/text"
)

const (
	// cacheVersion rises when a reader changes what it makes of a report, so that none is taken from the cache.
	cacheVersion = 6

	// maxStored bounds a report that is kept for audits, once compressed. A larger one is known by its digest alone.
	maxStored = 64 << 20

	// listingDelay is how long GitHub may take to list the artifacts of a run that has ended.
	listingDelay = time.Minute
)

// A Cache downloads and parses each report once, for all judgements of a process.
type Cache struct {
	store   *store.Store
	scratch string
	flights singleflight.Group
}

// NewCache returns a cache that downloads into the scratch folder, which it empties.
// Without a database it keeps nothing, and serves only [Reader.TryRun] and [Reader.TryAnalysis].
func NewCache(db *store.Store, scratch string) (*Cache, error) {
	err := errors.Join(os.RemoveAll(scratch), os.MkdirAll(scratch, 0o700))
	return &Cache{store: db, scratch: scratch}, err
}

// A Reader reads one repository's reports through the cache.
type Reader struct {
	*Cache
	Repo       *github.Repo
	Repository int64
	Git        *git.Mirror // whose turn among the heavy ones the reports count for
}

// admit waits until the process can spare some memory.
func (s Reader) admit(ctx context.Context, more evidence.Memory) error {
	return s.Git.AdmitMemory(ctx, int64(more))
}

// keyOf identifies what a need reads, whatever it is called.
func keyOf(need checks.Need) string { return keyInVersion(need, cacheVersion) }

func keyInVersion(need checks.Need, form int) string {
	return artifacts.Digest(fmt.Appendf(nil, "%d %q %q %q %q %d %q", form, need.Format, need.Workflow, need.Artifact, need.Files, need.Expect, need.CodeScanning))
}

// read returns the reports of a completed run. Branch is that of which they are a baseline, if any.
func (s Reader) read(ctx context.Context, need checks.Need, run github.WorkflowRun, branch string) (runReports, error) {
	entry := store.Evidence{
		Repository: s.Repository, Need: keyOf(need), Run: run.ID, Attempt: run.Attempt,
		SHA: run.HeadSHA, Branch: branch, URL: run.URL, RunAt: run.CreatedAt,
	}
	return s.cached(ctx, entry, func() (parsed, bool, error) {
		reports, err := s.download(ctx, need, run)
		return reports, reports.Missing == "" || time.Since(run.UpdatedAt) > listingDelay, err
	})
}

// missing is evidence that cannot be had. The reason continues its name.
func missing(reason string) parsed { return parsed{Reports: evidence.Reports{Missing: reason}} }

// A runReports is evidence, with how its run failed, if it did.
type runReports struct {
	checks.Evidence
	failure *failure
}

// cached returns the entry's reports, loading them if they were not kept. Load also says whether its answer will last.
func (s Reader) cached(ctx context.Context, entry store.Evidence, load func() (reports parsed, lasting bool, err error)) (runReports, error) {
	var reports parsed
	got := false
	get := func() (_ any, err error) {
		got = true
		stored, err := s.store.Parsed(ctx, entry)
		if err == nil {
			return nil, reports.decode(stored, func(more evidence.Memory) error { return s.admit(ctx, more) })
		} else if !errors.Is(err, store.ErrNotFound) {
			return nil, err
		}
		lasting := false
		if reports, lasting, err = load(); err == nil && lasting {
			err = s.store.SaveEvidence(ctx, entry, reports.encode)
		}
		return nil, err
	}
	// One downloads, and the others then read what it stored. A heavy one does not wait, since the first may be waiting for its turn.
	var err error
	if !s.Git.IsHeavy() {
		_, err, _ = s.flights.Do(fmt.Sprint(entry.Repository, entry.Need, entry.Run, entry.Attempt), get)
	}
	if !got {
		_, err = get()
	}
	return runReports{reports.Evidence(checks.Origin{Commit: entry.SHA, URL: entry.URL, Run: entry.Run, Attempt: entry.Attempt}), reports.Failure}, err
}

func (s Reader) download(ctx context.Context, need checks.Need, run github.WorkflowRun) (parsed, error) {
	listed, err := s.Repo.Artifacts(ctx, run.ID)
	if errors.Is(err, github.ErrNotFound) {
		return missing("is missing: the run of " + text.Code(need.Workflow) + " was deleted, so push a commit to start another"), nil
	} else if err != nil {
		return parsed{}, err
	}
	// After a re-run of failed jobs, two artifacts can share a name.
	newest := map[string]github.Artifact{}
	var names []string
	for _, a := range listed {
		names = append(names, a.Name)
		if old, ok := newest[a.Name]; need.Artifact.MatchName(a.Name) && (!ok || a.CreatedAt.After(old.CreatedAt) || a.CreatedAt.Equal(old.CreatedAt) && a.ID > old.ID) {
			newest[a.Name] = a
		}
	}
	if len(newest) == 0 {
		reason := fmt.Sprintf("is missing: the run of %s has no artifact that matches %s", text.Code(need.Workflow), text.List(need.Artifact))
		if len(names) > 0 {
			reason += ", only " + text.List(slices.Compact(slices.Sorted(slices.Values(names))))
		}
		return missing(reason), nil
	}

	var wanted []remote
	for _, name := range slices.Sorted(maps.Keys(newest)) {
		a := newest[name]
		wanted = append(wanted, remote{name, a.Size, func(w io.Writer, limit int64) error { return s.Repo.Download(ctx, a, w, limit) }})
	}
	reports, err := s.fetch(ctx, need, wanted)
	if err == nil && reports.Missing == "" && run.Conclusion == "failure" {
		reports.Failure, err = s.failureOf(ctx, need, run, newest)
	}
	return reports, err
}

// A remote is an artifact, or an analysis, that can be downloaded.
type remote struct {
	name string
	size int64 // if known
	save func(w io.Writer, limit int64) error
}

func (s Reader) fetch(ctx context.Context, need checks.Need, wanted []remote) (parsed, error) {
	var all evidence.Artifacts
	defer all.Close()
	room := int64(evidence.MaxBytes)
	for _, r := range wanted {
		temporary, err := os.CreateTemp(s.scratch, "artifact")
		if err != nil {
			return parsed{}, err
		}
		defer os.Remove(temporary.Name())
		if err = (&github.TooLarge{Limit: room}); r.size <= room {
			err = r.save(temporary, room)
		}
		written, _ := temporary.Seek(0, io.SeekCurrent)
		room -= written
		err = errors.Join(err, temporary.Close())
		switch _, tooLarge := errors.AsType[*github.TooLarge](err); {
		case errors.Is(err, github.ErrExpired), errors.Is(err, github.ErrNotFound):
			return missing("is missing: " + text.Code(r.name) + " has expired or was deleted, so run its workflow again"), nil
		case tooLarge:
			return missing(fmt.Sprintf("is larger than the limit of %d MiB", evidence.MaxBytes>>20)), nil
		case err != nil:
			return parsed{}, err
		}

		if err := all.Open(r.name, temporary.Name()); err != nil {
			return missing(err.Error()), nil
		}
	}

	var failed error
	reports := all.Read(need, evidence.Watcher{
		Keep: func(digest string, open func() (io.ReadCloser, error)) {
			failed = errors.Join(failed, s.saveReport(ctx, digest, open))
		},
		Admit: func(more evidence.Memory) error {
			err := s.admit(ctx, more)
			failed = errors.Join(failed, err)
			return err
		},
	})
	return parsed{Reports: reports}, failed
}

func (s Reader) saveReport(ctx context.Context, digest string, open func() (io.ReadCloser, error)) error {
	if s.store == nil {
		return nil
	}
	content, err := open()
	if err != nil {
		return err
	}
	defer content.Close()
	return s.store.SaveFile(ctx, digest, content, maxStored)
}
