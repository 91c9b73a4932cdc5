package checks

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"exitcheck/change"
	"exitcheck/contract"
)

// touches returns a test of whether a change touches what the patterns forbid. A link
// or a submodule in place of a folder above them does: it supplies all beneath it.
func touches(patterns contract.Patterns) func(change.File) bool {
	roots := patterns.Roots()
	return func(f change.File) bool {
		above := func(root string) bool { return strings.HasPrefix(fold(root), fold(f.Path)+"/") }
		return patterns.Guard(f.Path) || (leadsElsewhere(f.Before) || leadsElsewhere(f.After)) && slices.ContainsFunc(roots, above)
	}
}

func touchesAny(lists []contract.Patterns) func(change.File) bool {
	var tests []func(change.File) bool
	for _, list := range lists {
		tests = append(tests, touches(list))
	}
	return func(f change.File) bool {
		return slices.ContainsFunc(tests, func(touched func(change.File) bool) bool { return touched(f) })
	}
}

func leadsElsewhere(e change.Entry) bool {
	return e.Mode == change.Symlink || e.Mode == change.Submodule
}

// fold gives one spelling to all the names that macOS or Windows takes for the same.
func fold(name string) string {
	if !strings.ContainsFunc(name, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return strings.ToLower(name)
	}
	return cases.Fold().String(norm.NFC.String(name))
}

// linked finds the changed files that a guarded path of the base leads to by
// symbolic links. It maps each, quoted, to that guarded path.
func (r *reader) linked(ctx context.Context, roots []string, guarded func(path string) bool) (_ map[string]string, err error) {
	if len(r.changes) == 0 {
		return nil, nil
	}
	if r.links == nil {
		if r.links, err = r.Git.Links(ctx, r.Base); err != nil {
			return nil, err
		}
	}
	var starts []string
	var entries []change.Entry
	for _, link := range slices.Sorted(maps.Keys(r.links)) {
		before := len(starts)
		if guarded(link) || slices.ContainsFunc(roots, func(root string) bool { return strings.HasPrefix(link+"/", root+"/") }) {
			starts = append(starts, link)
		}
		for _, root := range roots {
			if strings.HasPrefix(root, link+"/") {
				starts = append(starts, root)
			}
		}
		if len(starts) > before {
			entries = append(entries, r.links[link])
		}
	}
	r.load(ctx, entries...)
	base := r.tree(ctx, r.Base)
	base.listAbove(starts)

	targets := map[string][]string{}
	for _, start := range starts {
		_, aliases, _ := base.resolve(start)
		for _, target := range aliases[1:] {
			targets[target] = append(targets[target], start)
		}
	}
	found := map[string]string{}
	for _, f := range r.changes {
		for at := f.Path; at != "." && len(targets) > 0; at = path.Dir(at) {
			for _, start := range targets[at] {
				if name := start + f.Path[len(at):]; guarded(name) {
					found[change.Quote(f.Path)] = change.Quote(name)
				}
			}
		}
	}
	return found, nil
}

// twins finds the added files that overwrite a guarded file of the base where
// letter case is ignored. It maps each, quoted, to that guarded file.
func (r *reader) twins(ctx context.Context, patterns contract.Patterns) (_ map[string]string, err error) {
	if r.overwritten == nil {
		if r.overwritten, err = r.allTwins(ctx); err != nil {
			return nil, err
		}
	}
	found := map[string]string{}
	for added, twins := range r.overwritten {
		if at := slices.IndexFunc(twins, patterns.Match); at >= 0 {
			found[change.Quote(added)] = change.Quote(twins[at])
		}
	}
	return found, nil
}

// allTwins maps added files to those of the base that differ from them only in letter case.
func (r *reader) allTwins(ctx context.Context) (map[string][]string, error) {
	found, parents := map[string][]string{}, map[string]bool{}
	for _, f := range r.changes {
		for at := path.Dir(f.Path); f.Added() && !parents[at+"/"]; at = path.Dir(at) {
			parents[at+"/"] = true
		}
	}
	if len(parents) == 0 {
		return found, nil
	}
	delete(parents, "./")
	neighbours := maps.Clone(r.folder(ctx, r.Base))
	if len(parents) > 0 && r.err() == nil {
		below, err := r.Git.List(ctx, r.Base, slices.Sorted(maps.Keys(parents)), false)
		if err != nil {
			return nil, err
		}
		maps.Copy(neighbours, below)
	}
	spellings := bySpelling(neighbours)

	base := caseBlind{r.tree(ctx, r.Base), map[string]map[string][]string{}}
	for _, f := range r.changes {
		for at := f.Path; f.Added() && at != "."; at = path.Dir(at) {
			for _, spelling := range spellings[fold(at)] {
				if spelling == at {
					continue
				}
				if twin := base.existing(spelling, f.Path[len(at):]); twin != "" {
					found[f.Path] = append(found[f.Path], twin)
				}
			}
		}
	}
	return found, nil
}

// bySpelling lists names, in order, under their folded form.
func bySpelling(entries map[string]change.Entry) map[string][]string {
	spellings := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		spellings[fold(name)] = append(spellings[fold(name)], name)
	}
	return spellings
}

// A caseBlind tree finds names in any letter case.
type caseBlind struct {
	tree
	spellings map[string]map[string][]string // by folder id
}

// existing returns the tree's own spelling of start+rest, or nothing if it has no such path.
func (t caseBlind) existing(start, rest string) string {
	entry, _, _ := t.walk(start)
	for _, segment := range strings.Split(rest, "/")[1:] {
		if entry.Mode != change.Folder {
			return ""
		}
		children := t.r.folder(t.ctx, entry.ID)
		if t.spellings[entry.ID] == nil {
			t.spellings[entry.ID] = bySpelling(children)
		}
		names := t.spellings[entry.ID][fold(segment)]
		if len(names) == 0 {
			return ""
		}
		entry, start = children[names[0]], start+"/"+names[0]
	}
	return start
}
