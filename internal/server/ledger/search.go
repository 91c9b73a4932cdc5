package ledger

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"exitcheck/artifacts"
	"exitcheck/change"
	"exitcheck/internal/judge/git"
	"exitcheck/internal/server/github"
	"exitcheck/internal/server/store"
	"exitcheck/text/lazy"
)

const (
	// mergeWait is how long GitHub may take to show that a commit is a pull request's merge.
	mergeWait = 2 * time.Minute

	// closedLookback is how long before a chain's last record a pull request may have closed and still be unrecorded.
	closedLookback = 24 * time.Hour

	// maxLookups bounds the calls for a push of many commits. Only a pull request that was
	// never judged needs one, so past the limit the worst result is that a bypass is called a direct push.
	maxLookups = 20
)

// A mergeSearch finds the pull requests that merged a line of commits.
type mergeSearch struct {
	*extender
	line   []git.Commit // oldest first
	merges []*merge     // of each commit, once found

	known  []store.Pull
	asked  map[int]bool
	closed map[int]bool // GitHub shows them closed
}

// draftRecords drafts the records of a line of commits, as far as that is safe yet. It returns when to look at the rest.
func (e *extender) draftRecords(ctx context.Context, line []git.Commit) (drafts []draft, next time.Time, err error) {
	s := &mergeSearch{extender: e, line: line, merges: make([]*merge, len(line)), asked: map[int]bool{}, closed: map[int]bool{}}
	if s.known, err = e.unrecordedPulls(ctx); err != nil {
		return nil, next, err
	}
	if err := s.find(ctx); err != nil {
		return nil, next, err
	}
	ready, next, err := s.recordable(ctx)
	if err != nil {
		return nil, next, err
	}
	for i, commit := range line[:ready] {
		if m := s.merges[i]; m != nil {
			drafts = append(drafts, m.draft(commit))
		} else {
			drafts = append(drafts, draftOf(commit, artifacts.SideDoor, artifacts.DirectPush, "no pull request merged it"))
		}
	}
	return drafts, next, nil
}

func (e *extender) unrecordedPulls(ctx context.Context) (pulls []store.Pull, err error) {
	var since time.Time // a chain may start at a commit of any age
	if e.last.Sequence > 1 {
		if since, err = e.Store.LastRecorded(ctx, e.ID, e.branch); err != nil {
			return nil, err
		}
		since = since.Add(-closedLookback)
	}
	for _, name := range e.names {
		more, err := e.Store.UnrecordedPulls(ctx, e.ID, name, since)
		if err != nil {
			return nil, err
		}
		pulls = append(pulls, more...)
	}
	return pulls, nil
}

// find asks about likely pull requests, the likeliest first, until every commit has its own. GitHub's list of a
// commit's pull requests lags, and misses forks and merge queues, so it is only one source among several.
func (s *mergeSearch) find(ctx context.Context) error {
	closed := s.numbers(func(p store.Pull) bool { return !p.Open })
	for _, source := range []func() error{
		func() error { return s.tryRunsAndTitles(ctx) },
		func() error { return s.readPulls(ctx, closed[:min(len(closed), 1)]...) },
		func() error { return s.tryPullsOfCommits(ctx) },
		func() error { return s.tryNoLongerOpen(ctx) },
		func() error { return s.readPulls(ctx, closed...) },
	} {
		if s.done() {
			break
		}
		if err := source(); err != nil {
			return err
		}
	}
	return s.coverQueueEntries(ctx)
}

func (s *mergeSearch) done() bool { return !slices.Contains(s.merges, nil) }

func (s *mergeSearch) numbers(keep func(store.Pull) bool) []int {
	var numbers []int
	for _, p := range s.known {
		if keep(p) {
			numbers = append(numbers, p.Number)
		}
	}
	return numbers
}

var titleNumber = lazy.Regexp(`^Merge pull request #(\d+) |\(#(\d+)\)$`)

// tryRunsAndTitles follows merge groups, and the numbers in commits' titles. Anyone can write a title, so it is only a guess.
func (s *mergeSearch) tryRunsAndTitles(ctx context.Context) error {
	for _, commit := range s.line {
		runs, err := s.Store.RunsOfHead(ctx, s.ID, commit.ID)
		if err != nil {
			return err
		}
		var guess int
		if len(runs) > 0 {
			guess = runs[0].Number
		} else if parts := titleNumber.FindStringSubmatch(title(commit)); parts != nil {
			guess, _ = strconv.Atoi(parts[1] + parts[2])
		}
		if err := s.readPulls(ctx, s.numbers(func(p store.Pull) bool { return p.Number == guess })...); err != nil {
			return err
		}
	}
	return nil
}

func title(commit git.Commit) string {
	first, _, _ := strings.Cut(commit.Message, "\n")
	return strings.TrimSpace(first)
}

func (s *mergeSearch) tryPullsOfCommits(ctx context.Context) error {
	for i, lookups := len(s.line)-1, 0; i >= 0 && lookups < maxLookups; i-- {
		if s.merges[i] != nil {
			continue
		}
		lookups++
		pulls, err := s.api.PullsOfCommit(ctx, s.line[i].ID)
		if errors.Is(err, github.ErrNotFound) || errors.Is(err, github.ErrInvalid) {
			continue // the API does not know the commit yet
		}
		for _, p := range pulls {
			if p.Merged && slices.Contains(s.names, p.BaseRef) {
				err = errors.Join(err, s.readPulls(ctx, p.Number))
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// tryNoLongerOpen asks about the pull requests that are stored as open, but that GitHub no longer lists as open.
func (s *mergeSearch) tryNoLongerOpen(ctx context.Context) error {
	unaccounted := s.numbers(func(p store.Pull) bool { return p.Open && !s.asked[p.Number] })
	if len(unaccounted) == 0 {
		return nil
	}
	open, err := s.api.OpenPulls(ctx)
	if err != nil {
		return err
	}
	return s.readPulls(ctx, slices.DeleteFunc(unaccounted, func(number int) bool {
		return slices.ContainsFunc(open, func(p github.Pull) bool { return p.Number == number })
	})...)
}

// readPulls reads pull requests, and notes which commits each one merged.
func (s *mergeSearch) readPulls(ctx context.Context, numbers ...int) error {
	for _, number := range numbers {
		if s.asked[number] || s.done() {
			continue
		}
		s.asked[number] = true
		p, err := s.api.Pull(ctx, number)
		if err != nil && !errors.Is(err, github.ErrNotFound) {
			return err
		}
		s.closed[number] = !p.Open
		at := slices.IndexFunc(s.line, func(c git.Commit) bool { return c.ID == p.MergeCommit })
		if !p.Merged || !slices.Contains(s.names, p.BaseRef) || at < 0 || s.merges[at] != nil {
			continue
		}
		// GitHub also calls a pull request merged when its head arrives within another's.
		if commit := s.line[at]; len(commit.Parents) > 1 && commit.Parents[1] != p.HeadSHA && commit.ID != p.HeadSHA {
			continue
		}
		from := at
		for from > 0 && s.merges[from-1] == nil {
			from--
		}
		m, err := s.examineMerge(ctx, p, s.line[from:at+1])
		if err != nil {
			return fmt.Errorf("pull request %d: %w", number, err)
		}
		for i := range m.commits {
			s.merges[at-i] = m
		}
	}
	return nil
}

// recordable returns how many of the commits can be recorded now, and when to look at the rest.
func (s *mergeSearch) recordable(ctx context.Context) (int, time.Time, error) {
	if s.done() {
		return len(s.line), time.Time{}, nil
	}
	// The wait is stored, so that neither a restart nor further pushes prolong it.
	setting := waitSetting(s.ID, s.branch)
	stored, err := s.Store.Setting(ctx, setting)
	if err != nil {
		return 0, time.Time{}, err
	}
	tip, at, _ := strings.Cut(stored, " ")
	since, _ := time.Parse(time.RFC3339, at)
	covered := slices.IndexFunc(s.line, func(c git.Commit) bool { return c.ID == tip }) + 1
	ready := 0
	if time.Since(since) >= mergeWait {
		ready = covered
	}
	first := slices.Index(s.merges[ready:], nil)
	if first < 0 {
		return len(s.line), time.Time{}, nil
	}
	ready += first

	if may, err := s.mayHaveMerged(ctx); err != nil || !may {
		return len(s.line), time.Time{}, err
	}
	if ready >= covered {
		since = time.Now()
		err = s.Store.SaveSetting(ctx, setting, s.line[len(s.line)-1].ID+" "+since.UTC().Format(time.RFC3339))
	}
	return ready, time.Now().Add(min(max(time.Since(since), time.Second), mergeWait/4)), err
}

func waitSetting(repository int64, branch string) string {
	return fmt.Sprintf("ledger waits %d %q", repository, branch)
}

// mayHaveMerged reports whether a pull request that GitHub still shows as open could have been merged: the branch
// has since changed a path that it changes. One that was never judged cannot have been merged honestly.
func (s *mergeSearch) mayHaveMerged(ctx context.Context) (bool, error) {
	changedSince := map[string][]change.File{}
	for _, p := range s.known {
		if s.closed[p.Number] {
			continue
		}
		runs, err := s.Store.Attempts(ctx, s.ID, p.Number, "")
		if err != nil {
			return false, err
		} else if len(runs) == 0 {
			continue
		}
		run, err := s.openRun(ctx, runs[len(runs)-1])
		if err != nil {
			return false, err
		}
		base := run.Input.Base
		if _, compared := changedSince[base]; !compared {
			if present, err := s.fetchCommit(ctx, base); !present {
				return true, err
			}
			changedSince[base], err = s.git.Changes(ctx, base, s.line[len(s.line)-1].ID)
			if errors.Is(err, git.ErrTooLarge) {
				return true, nil
			} else if err != nil {
				return false, err
			}
		}
		if len(run.Projection.Changes) == 0 || overlap(changedSince[base], run.Projection.Changes) {
			return true, nil
		}
	}
	return false, nil
}

func overlap(a, b []change.File) bool {
	paths := map[string]bool{}
	for _, file := range b {
		paths[file.Path] = true
	}
	return slices.ContainsFunc(a, func(file change.File) bool { return paths[file.Path] })
}
