// Package evidence reads the reports of CI from zips, folders and files, within limits.
//
// [Local] reads what a user names on the command line. The server finds the same
// artifacts on GitHub, and reads them through [Artifacts] too.
package evidence

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"

	"exitcheck/checks"
	"exitcheck/text"
)

// Local is evidence on a disk: files, folders and zips, by the name of the evidence.
type Local struct {
	Head, Baseline map[string][]string
}

// Evidence reads what was given for a need.
func (l Local) Evidence(_ context.Context, need checks.Need) (head, baseline checks.Evidence, err error) {
	if len(l.Head[need.Name]) == 0 {
		return checks.Evidence{Pending: "was not given: pass " + text.Code("--evidence "+need.Name+"=PATH")}, baseline, nil
	}
	var both errgroup.Group
	both.Go(func() (err error) {
		head, err = readPaths(need, l.Head[need.Name])
		return err
	})
	baseline.Missing = "was not given with " + text.Code("--baseline")
	if paths := l.Baseline[need.Name]; need.Baseline && len(paths) > 0 {
		both.Go(func() (err error) {
			baseline, err = readPaths(need, paths)
			return err
		})
	}
	err = both.Wait()
	return head, baseline, err
}

// CheckRun reports every check run as pending, since none is on a disk.
func (Local) CheckRun(context.Context, checks.CheckName) (checks.CheckRun, error) {
	return checks.UnseenCheckRun, nil
}

func readPaths(need checks.Need, paths []string) (checks.Evidence, error) {
	var all Artifacts
	defer all.Close()
	seen := map[string]bool{}
	for _, given := range paths {
		for _, at := range artifactsAt(need, given) {
			// The same path twice is still one shard.
			absolute, err := filepath.Abs(at)
			if err != nil {
				return checks.Evidence{}, err
			} else if seen[absolute] {
				continue
			}
			seen[absolute] = true

			if err := all.Open(filepath.Base(absolute), at); err != nil {
				return checks.Evidence{Missing: err.Error()}, nil
			}
		}
	}
	reports := all.Read(need, Watcher{})
	if len(all.opened) < need.Expect {
		reports.Missing += ". Repeat the flag for each, or give a folder that holds them under their names"
	}
	return reports.Evidence(checks.Origin{}), nil
}

// artifactsAt returns the entries of a folder that are named like the need's
// artifacts, as "gh run download" leaves them. Any other path is one artifact.
func artifactsAt(need checks.Need, at string) []string {
	var paths []string
	entries, _ := os.ReadDir(at) // what is not a folder has none
	for _, entry := range entries {
		name := entry.Name()
		archive := entry.IsDir() || strings.EqualFold(filepath.Ext(name), ".zip")
		shard := need.Expect > 1 && (need.Files.Match(name) || len(need.Files) == 0 && file{name: name}.endsIn(extensions[need.Format]))
		if (archive || shard) && (need.Artifact.MatchName(name) || need.Artifact.MatchName(strings.TrimSuffix(name, filepath.Ext(name)))) {
			paths = append(paths, filepath.Join(at, name))
		}
	}
	if len(paths) == 0 {
		return []string{at}
	}
	return paths
}
