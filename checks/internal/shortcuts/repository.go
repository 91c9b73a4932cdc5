package shortcuts

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"exitcheck/change"
	"exitcheck/formats/document"
)

// A Repository gives [Scan] the files that a change leaves alone, such as a script
// that a changed Makefile calls. It is asked only when commands or lists of paths change,
// or when product code singles out a new value that a test may have.
type Repository interface {
	// Files returns every file after the change, by its path.
	Files() map[string]change.Entry
	// Read returns the content of each entry, or nil for one that is too large.
	Read(entries []change.Entry) [][]byte
}

// A comparison is the repository before and after a change, for judging commands and settings.
type comparison struct {
	survey
	base, head   *snapshot
	moved        map[string]string // where each changed file of the base went; "" if it is removed
	changed      map[string]bool
	arrived      map[string]bool // the files of the head that the base has too, here or elsewhere
	repository   Repository
	contents     map[string][]byte  // by id
	parsed       map[string]*script // by text
	rulesOfKey   map[string][]int
	budget       int
	deselectedIn map[string]map[string]bool // by folder
	unread       map[string]Hit             // by the path of a changed file
}

// A snapshot is the repository on one side of the change.
type snapshot struct {
	*comparison
	files     func() map[string]change.Entry
	paths     func() []string // sorted
	taskFiles map[string]*taskFile
	settings  map[string][]setting
}

// Past these limits, scripts and settings count as not read.
const (
	maxScriptBytes = 512 << 10 // of one file; a parser may take 200 times as much while it works
	// Whatever is kept or repeated is charged to one budget for the whole change, at about the bytes that it takes.
	// So variables that double, and targets that call each other, cost no more than a long file.
	maxBudget = 160 << 20
)

var (
	errTooLarge = errors.New("it is larger than 512 KiB")
	errTooDeep  = errors.New("it is nested too deeply")
	errTooMany  = errors.New("it has too many values, with its aliases expanded")
	errTooMuch  = errors.New("the commands and settings of this change are too many to follow")
	errSyntax   = errors.New("its syntax has an error")
)

// scanTooling finds the settings and commands that the change weakens, and those that cannot be read.
func (c *comparison) scanTooling(files []File) []Hit {
	hits := slices.Concat(c.scanSettings(files), c.scanCommands(files))
	if c.budget <= 0 {
		// What was found once the budget ran out rests on half a reading.
		hits = nil
		for _, f := range files {
			if root, _ := settingsOf(f.path()); root != "" || mayHoldTasks(f.From, f.Before) || mayHoldTasks(f.To, f.After) {
				c.giveUp(place{f.path(), 0}, errTooMuch)
			}
		}
	}
	return slices.AppendSeq(hits, maps.Values(c.unread))
}

// giveUp reports a changed file as not read.
func (c *comparison) giveUp(at place, why error) {
	signal := fileNotRead
	if errors.Is(why, errSyntax) {
		signal = settingsUnreadable
	}
	if c.changed[at.path] && !c.isUnread(at.path) {
		c.unread[at.path] = hit(signal, at.path, at.line, "is not read, because "+why.Error())
	}
}

// spend charges the budget, and reports whether any is left.
func (c *comparison) spend(bytes int) bool {
	c.budget -= bytes
	return c.budget > 0
}

func newComparison(files []File, whole survey, repository Repository) *comparison {
	c := &comparison{
		survey: whole, repository: repository, budget: maxBudget,
		moved: map[string]string{}, changed: map[string]bool{}, arrived: map[string]bool{},
		contents: map[string][]byte{}, parsed: map[string]*script{}, rulesOfKey: map[string][]int{}, unread: map[string]Hit{},
	}
	for _, f := range files {
		if f.From != f.To || f.Before != f.After {
			c.moved[f.From], c.changed[f.From], c.changed[f.To] = f.To, f.From != "", f.To != ""
			c.arrived[f.To] = f.From != ""
		}
		if f.Old != nil {
			c.contents[f.Before.ID] = f.Old
		}
		if f.New != nil {
			c.contents[f.After.ID] = f.New
		}
	}
	unchanged := sync.OnceValue(func() map[string]change.Entry {
		entries := map[string]change.Entry{}
		if repository != nil {
			maps.Copy(entries, repository.Files())
		}
		for _, f := range files {
			delete(entries, f.To)
		}
		return entries
	})
	snapshotOf := func(entryOf func(File) (string, change.Entry)) *snapshot {
		s := &snapshot{comparison: c, taskFiles: map[string]*taskFile{}, settings: map[string][]setting{}}
		s.files = sync.OnceValue(func() map[string]change.Entry {
			entries := maps.Clone(unchanged())
			for _, f := range files {
				if path, entry := entryOf(f); path != "" {
					entries[path] = entry
				}
			}
			return entries
		})
		s.paths = sync.OnceValue(func() []string { return slices.Sorted(maps.Keys(s.files())) })
		return s
	}
	c.base = snapshotOf(func(f File) (string, change.Entry) { return f.From, f.Before })
	c.head = snapshotOf(func(f File) (string, change.Entry) { return f.To, f.After })
	return c
}

// reader returns the side that reads a file. One that the change leaves alone is read once, for both.
func (s *snapshot) reader(path string) *snapshot {
	if s.changed[path] {
		return s
	}
	return s.base
}

// destination returns where a file of the base is after the change, or "" if it is removed.
func (c *comparison) destination(path string) string {
	if to, changed := c.moved[path]; changed {
		return to
	}
	return path
}

func (s *snapshot) has(path string) bool { return s.files()[path].IsFile() }

// below returns the paths in a folder and its subfolders.
func (s *snapshot) below(folder string) []string {
	if folder == "." {
		return s.paths()
	}
	first, _ := slices.BinarySearch(s.paths(), folder+"/")
	end, _ := slices.BinarySearch(s.paths(), folder+"0") // the character after the slash
	return s.paths()[first:end]
}

// load reads files in one batch.
func (s *snapshot) load(paths ...string) {
	var entries []change.Entry
	for _, path := range paths {
		if entry := s.files()[path]; entry.IsFile() && s.contents[entry.ID] == nil {
			entries = append(entries, entry)
		}
	}
	if len(entries) > 0 && s.repository != nil {
		for i, content := range s.repository.Read(entries) {
			s.contents[entries[i].ID] = content
		}
	}
}

// content returns a file's bytes, or nil if it is absent or git declined it.
func (s *snapshot) content(path string) []byte {
	s.load(path)
	return s.contents[s.files()[path].ID]
}

// read returns the text of a file for a parser, within the limits.
func (s *snapshot) read(path string, content []byte) (text string, ok bool) {
	if len(content) > maxScriptBytes {
		s.giveUp(place{cmp.Or(s.destination(path), path), 0}, errTooLarge)
		return "", false
	} else if !s.spend(4 * len(content)) {
		return "", false
	}
	return decode(content), true
}

// flatten returns the settings in a file, or none if it cannot be read.
func (s *snapshot) flatten(path string, content []byte) []setting {
	s = s.reader(path)
	root, flatten := settingsOf(path)
	if settings, known := s.settings[path]; known || flatten == nil {
		return settings
	}
	s.settings[path] = nil
	text, ok := s.read(path, content)
	if !ok {
		return nil
	}
	settings, err := flatten(root, text)
	if errors.Is(err, errTooDeep) || errors.Is(err, errTooMany) || errors.Is(err, document.ErrLimit) {
		s.spend(costOfNode * len(settings))
		s.giveUp(place{cmp.Or(s.destination(path), path), 0}, err)
	} else if err != nil && s == s.head { // No tool could read it in the base either, so it checked nothing there.
		s.giveUp(place{path, 0}, fmt.Errorf("%w: %s", errSyntax, quote(err.Error())))
	}
	settings = slices.DeleteFunc(settings, func(one setting) bool {
		return err != nil || root == "npm" && strings.Contains(one.key, "dependencies ") || !s.spend(costOfNode+len(one.key)+len(one.value))
	})
	s.settings[path] = slices.Clone(settings)
	return settings
}

func (c *comparison) isUnread(path string) bool { return c.unread[path].Signal != "" }
