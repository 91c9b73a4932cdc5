package adopt

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"exitcheck/change"
	"exitcheck/internal/git"
)

// maxSettings is how much is read of a workflow, or of a file that says how tests are run.
const maxSettings = 1 << 20

var (
	// foreign folders hold other people's code, samples for tests, or templates. The last also
	// keeps "${{" out of a workflow, where Actions would evaluate it even between quotes.
	foreign = regexp.MustCompile(`(?i)(^|/)(vendor|vendored|third[-_]?party|node_modules|bower_components|site-packages|\.?venv|\.tox|\.yarn|` +
		`test[-_]?data|(test[-_]?)?fixtures?|__(test)?fixtures__|src/test/resources|src/it|[^/]*\{\{[^/]*)/`)
	// aside folders hold the repository's own code, but not its product.
	aside = regexp.MustCompile(`(?i)(^|/)(_?examples?|samples?|demos?|templates?|playgrounds?|tests?|__tests__|e2e|bench(es|marks?)?|fuzz)/`)
)

// A Survey is what a working tree holds. The caller must close it.
type Survey struct {
	repo     *git.Local
	root     *os.Root
	snapshot string
	entries  map[string]change.Entry // files that are not ignored, and not in foreign folders
	paths    []string                // theirs, in order
	notes    []string                // what was left out, or needs the admin's eye
}

// Look lists the working tree, untracked files included.
func Look(ctx context.Context, repo *git.Local) (*Survey, error) {
	if repo.Checkout() == "" {
		return nil, errors.New("this is not a working tree, so there is nowhere to write; run init in a checkout")
	}
	snapshot, err := repo.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	entries, err := repo.List(ctx, snapshot, nil, true)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(entries, func(name string, entry change.Entry) bool { return !entry.IsFile() || foreign.MatchString(name) })
	root, err := os.OpenRoot(repo.Checkout())
	if err != nil {
		return nil, err
	}
	return &Survey{repo: repo, root: root, snapshot: snapshot, entries: entries, paths: slices.Sorted(maps.Keys(entries))}, nil
}

// Close lets go of the working tree.
func (s *Survey) Close() error { return s.root.Close() }

func (s *Survey) has(elements ...string) bool { return s.entries[path.Join(elements...)].Exists() }

// text returns the start of a file, and nothing for one that is not there.
func (s *Survey) text(name string, limit int64) string {
	if !s.has(name) {
		return ""
	}
	file, err := s.root.Open(name)
	if err != nil {
		s.unreadable(name, err)
		return ""
	}
	defer file.Close()
	data, err := io.ReadAll(transform.NewReader(io.LimitReader(file, limit), unicode.BOMOverride(transform.Nop)))
	if err != nil {
		s.unreadable(name, err)
	}
	return string(data)
}

func (s *Survey) unreadable(name string, err error) {
	if errors.Is(err, fs.ErrNotExist) {
		s.note("This checkout is sparse. What is not on disk is left out.")
	} else {
		s.note(fmt.Sprintf("%s cannot be read, and is left out: %v", name, err))
	}
}

func (s *Survey) note(text string) {
	if !slices.Contains(s.notes, text) {
		s.notes = append(s.notes, text)
	}
}

// nearest returns the first of a folder and those above it that holds one of the files.
func (s *Survey) nearest(folder string, names ...string) (found string, ok bool) {
	for ; ; folder = path.Dir(folder) {
		if slices.ContainsFunc(names, func(name string) bool { return s.has(folder, name) }) {
			return folder, true
		}
		if folder == "." {
			return folder, false
		}
	}
}

// some names the first few of a list.
func some(names []string) string {
	const most = 3
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
