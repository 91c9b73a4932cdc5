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
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"exitcheck/change"
	"exitcheck/internal/judge/address"
	"exitcheck/internal/judge/git"
	"exitcheck/text"
	"exitcheck/text/lazy"
)

// maxSettings is how much is read of a workflow, or of a file that says how tests are run.
const maxSettings = 1 << 20

// maxNamed is how many items a note names.
const maxNamed = 3

var (
	// notOwnCode matches folders with other people's code, samples for tests, or templates. The last also
	// keeps "${{" out of a workflow, where Actions would evaluate it even between quotes.
	notOwnCode = lazy.Regexp(`(?i)(^|/)(vendor|vendored|third[-_]?party|node_modules|bower_components|site-packages|\.?venv|\.tox|\.yarn|` +
		`test[-_]?data|(test[-_]?)?fixtures?|__(test)?fixtures__|src/test/resources|src/it|[^/]*\{\{[^/]*)/`)
	// notProduct matches folders with the repository's own code, but not its product.
	notProduct = lazy.Regexp(`(?i)(^|/)(_?examples?|samples?|demos?|templates?|playgrounds?|tests?|__tests__|e2e|bench(es|marks?)?|fuzz)/`)
)

// A Survey is what a working tree holds. The caller must close it.
type Survey struct {
	// Server is where CI and agents get the binary. Without it, no job that needs the binary is added.
	Server address.Server
	// EnterpriseServer says whether workflows are for GitHub Enterprise Server. If it is nil, the origin's host decides.
	EnterpriseServer *bool

	repo       *git.Local
	root       *os.Root
	snapshot   string
	entries    map[string]change.Entry // files that are not ignored, and are the repository's own
	paths      []string                // theirs, in order
	byName     map[string][]string     // what named has found
	packageIn  map[string]nodePackage  // by folder, once read
	unread     []string                // the manifests that allowed found not to be read
	partlyRead []string                // and those that it found to be read only in part
	notes      []string                // what was left out, or the admin should check
	dialect    dialect
}

// NewSurvey lists the working tree, untracked files included.
func NewSurvey(ctx context.Context, repo *git.Local) (*Survey, error) {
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
	maps.DeleteFunc(entries, func(name string, entry change.Entry) bool { return !entry.IsFile() || notOwnCode.MatchString(name) })
	root, err := os.OpenRoot(repo.Checkout())
	if err != nil {
		return nil, err
	}
	return &Survey{repo: repo, root: root, snapshot: snapshot, entries: entries, paths: slices.Sorted(maps.Keys(entries)),
		byName: map[string][]string{}, packageIn: map[string]nodePackage{}}, nil
}

// Close releases the working tree.
func (s *Survey) Close() error { return s.root.Close() }

func (s *Survey) has(elements ...string) bool { return s.entries[path.Join(elements...)].Exists() }

// named returns the files whose own names match one of the patterns.
func (s *Survey) named(patterns ...string) []string {
	key := strings.Join(patterns, "/")
	if _, ok := s.byName[key]; !ok {
		s.byName[key] = slices.DeleteFunc(slices.Clone(s.paths), func(name string) bool {
			return !slices.ContainsFunc(patterns, func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, path.Base(name)) })
		})
	}
	return s.byName[key]
}

// text returns the start of a file, decoded, and nothing for one that is not there.
func (s *Survey) text(name string, limit int64) string {
	return string(text.Decode([]byte(s.bytes(name, limit))))
}

func (s *Survey) bytes(name string, limit int64) string {
	if !s.has(name) {
		return ""
	}
	file, err := s.root.Open(name)
	if err != nil {
		s.unreadable(name, err)
		return ""
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, limit))
	if err != nil {
		s.unreadable(name, err)
	}
	return string(data)
}

func (s *Survey) unreadable(name string, err error) {
	if errors.Is(err, fs.ErrNotExist) {
		s.note("This checkout is sparse. What is not on disk is left out.")
	} else {
		s.note("%s cannot be read, and is left out: %v", name, err)
	}
}

func (s *Survey) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(s.notes, note) {
		s.notes = append(s.notes, note)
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
