package allowlist

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"exitcheck/allowlist/internal/manifest"
	"exitcheck/text/lazy"
)

// maxScripts is how many build scripts are read to find those that use a variable or a package.
const maxScripts = 2000

// A Searcher is a tree that finds files faster than a walk through its folders does.
type Searcher interface {
	// Search returns the paths of the wanted files in and below a folder, in order. They are about to be read, unless there are more than the limit.
	Search(folder string, wanted func(path string) bool, limit int) ([]string, error)
}

// scriptsBelow returns the paths of Gradle's or MSBuild's files in and below a folder.
func (t *tree) scriptsBelow(at place) []string {
	if names, ok := t.scripts[at]; ok || t.stopped() || len(t.list(at.folder)) == 0 {
		return names
	}
	wanted := func(name string) bool {
		return manifest.ScriptOf(name) == at.ecosystem && !inFixture(name) && !inVendor(name)
	}
	var names []string
	if searcher, ok := t.files.(Searcher); ok {
		names, t.fault = searcher.Search(at.folder, wanted, maxScripts)
	} else {
		t.fault = fs.WalkDir(t.files, at.folder, func(name string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() && (entry.Name() == ".git" || inVendor(name+"/")) {
				return fs.SkipDir
			} else if err == nil && !entry.IsDir() && wanted(name) {
				names = append(names, name)
			}
			return err
		})
	}
	t.scripts[at] = names
	return names
}

// findUpward gives the includes whose folder a script does not state the nearest file that fits.
func (t *tree) findUpward(s *sheet) {
	for i, include := range s.Includes {
		for up := ""; include.Upward && !outside(s.locate(up)); up += "../" {
			if t.has(s.locate(up + include.Path)) {
				s.Includes[i].Path = up + include.Path
				break
			}
		}
	}
}

// expand fills in a script's variables from the files around it.
func (t *tree) expand(s *sheet) {
	var around, inherited []*manifest.Script
	itself := t.parse(s.path)
	for _, other := range t.above(s.place()) {
		if other == itself || other.Script == nil || slices.Contains(around, other.Script) {
			continue
		}
		around = append(around, other.Script)
		// A file that sees this one's variables is judged with them itself.
		if other.Script.HasTemplates() && !slices.Contains(t.above(other.place()), itself) {
			inherited = append(inherited, other.Script)
		}
	}
	file, steps, err := s.Script.Expand(around, inherited)
	if t.budget.spend(s.path, steps+len(around)*len(inherited)); err != nil {
		s.File, s.err = manifest.File{}, err
		return
	}
	s.File = *file
}

// ownsFolder matches the scripts whose variables reach no further than their own folder and those below it.
var ownsFolder = lazy.Regexp(`^((build|settings)\.gradle(\.kts)?|gradle\.properties|(?i:Directory\.(Build|Packages)\.(props|targets))|.*\.(cs|fs|vb)proj)$`)

// followVariables adds the scripts that may use the variables of one that changed.
func (c *comparison) followVariables(p pair) {
	if _, changed := c.changed[p.after.path]; !changed || !p.after.Scripted ||
		p.before.Script.SharesTheSame(p.after.Script) && slices.EqualFunc(p.before.Includes, p.after.Includes, func(a, b manifest.Include) bool { return a.Path == b.Path }) {
		return
	}
	at := p.after.place()
	if !ownsFolder.MatchString(path.Base(p.after.path)) {
		at.folder = "."
	}
	names := c.head.scriptsBelow(at)
	if len(names) > maxScripts {
		c.unread(p.after.path, 0, fmt.Sprintf("more than the limit of %d build scripts may use its variables", maxScripts))
		return
	}
	for _, name := range names {
		if c.paired[name] || c.head.parse(name).Script == nil {
			continue
		}
		before, after := c.base.resolve(name), c.head.resolve(name)
		if !slices.Equal(before.Unread, after.Unread) || !slices.Equal(before.Registries, after.Registries) || (before.err == nil) != (after.err == nil) ||
			!slices.EqualFunc(before.Packages, after.Packages, func(a, b manifest.Package) bool { return a.Name == b.Name && a.Version == b.Version }) {
			c.pair(name, true)
		}
	}
}

// startsBuild matches the files that make the projects below them one build.
var startsBuild = map[string]*lazy.Expression{
	manifest.Maven: lazy.Regexp(`^settings\.gradle(\.kts)?$`),
	manifest.NuGet: lazy.Regexp(`\.slnx?$`),
}

// projectsBeside returns what the base's scripts say in the outermost Gradle build or .NET solution that a manifest is in.
func (c *comparison) projectsBeside(s *sheet) *stock {
	root := place{ecosystem: s.Ecosystem}
	for folder := s.place().folder; s.Scripted; folder = path.Dir(folder) {
		if slices.ContainsFunc(c.base.list(folder), func(e fs.DirEntry) bool { return startsBuild[s.Ecosystem].MatchString(e.Name()) }) {
			root.folder = folder
		}
		if folder == "." {
			break
		}
	}
	if c.projects[root] == nil {
		c.projects[root] = newStock()
		if root.folder != "" && len(c.base.scriptsBelow(root)) <= maxScripts {
			for _, name := range c.base.scriptsBelow(root) {
				c.projects[root].beneath = append(c.projects[root].beneath, c.base.resolve(name).stockOf())
			}
		}
	}
	return c.projects[root]
}

// compareUnread records the statements that are not understood and are new, or whose inputs changed.
func (c *comparison) compareUnread(p pair) {
	had := map[manifest.Statement]bool{}
	for _, statement := range p.before.Unread {
		had[manifest.Statement{Text: statement.Text}] = true
		had[manifest.Statement{Text: statement.Text, Inputs: statement.Inputs}] = true
	}
	for _, statement := range p.after.Unread {
		text := strings.TrimSpace(statement.Text)
		if had[manifest.Statement{Text: statement.Text}] {
			text = "something changes that goes into " + text
		}
		if !had[manifest.Statement{Text: statement.Text, Inputs: statement.Inputs}] {
			c.unread(p.after.path, statement.Line, shorten(text))
		}
	}
}
