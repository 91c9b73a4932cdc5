package checks

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"exitcheck/change"
	"exitcheck/checks/internal/shortcuts"
	"exitcheck/text"
)

// generatedFiles asks the base which files a tool wrote. Anyone can write a header, so a change's own word does not count.
type generatedFiles struct {
	base       *reader
	sides      sides
	attributes map[string][]generatedRule // by folder
	entries    map[string]change.Entry
	kinds      map[string][]string // the base's files, by each of their kinds; nil until they are asked for
	generators map[string][]string // of the files of a kind, as far as they were asked for
}

// A generatedRule is a line of .gitattributes that sets or clears linguist-generated.
type generatedRule struct {
	glob string
	set  bool
}

func (r *reader) generatedFiles(ctx context.Context, s sides) *generatedFiles {
	entries, err := r.Git.List(ctx, r.Base, nil, true)
	g := &generatedFiles{r.forSourceCode(), s, map[string][]generatedRule{}, entries, nil, map[string][]string{}}
	g.base.fail(err)
	var attributes []string
	for file, entry := range entries {
		if entry.IsFile() && path.Base(file) == ".gitattributes" {
			attributes = append(attributes, file)
		}
	}
	contents, _ := g.base.files(ctx, r.Base, attributes) // the reader keeps its fault
	for file, content := range contents {
		g.attributes[path.Dir(file)] = generatedRules(content)
	}
	return g
}

func generatedRules(content []byte) (rules []generatedRule) {
	for line := range strings.Lines(string(text.Decode(content))) {
		fields := strings.Fields(line)
		if len(fields) < 2 || strings.HasPrefix(fields[0], "#") {
			continue
		}
		glob := strings.NewReplacer("{", `\{`, "}", `\}`).Replace(fields[0]) // git has no alternatives
		if !strings.Contains(glob, "/") {
			glob = "**/" + glob
		}
		for _, attribute := range fields[1:] {
			if name, _, _ := strings.Cut(strings.TrimLeft(attribute, "-!"), "="); name == "linguist-generated" {
				rules = append(rules, generatedRule{strings.TrimPrefix(glob, "/"), attribute == name || attribute == name+"=true"})
			}
		}
	}
	return rules
}

// declares reports whether the base's .gitattributes call a path generated. The nearest file's last word decides.
func (g *generatedFiles) declares(file string) bool {
	for folder := file; folder != "."; {
		folder = path.Dir(folder)
		for _, rule := range slices.Backward(g.attributes[folder]) {
			if matches, _ := doublestar.Match(rule.glob, strings.TrimPrefix(file, folder+"/")); matches {
				return rule.set
			}
		}
	}
	return false
}

// kindsOf names two groups of files that a generator may own: those of a language in a folder, and those whose names end alike, as in .pb.go or _string.go.
func kindsOf(file string) (folder, ending string) {
	name, extension := path.Base(file), path.Ext(file)
	return path.Dir(file) + "/*" + extension, name[max(0, strings.LastIndexAny(strings.TrimSuffix(name, extension), "._-")):]
}

// hasSiblings reports whether the base has only generated files of one of a new file's kinds, and that generator's among them.
// One generated file among others would let any file beside it borrow its header.
func (g *generatedFiles) hasSiblings(ctx context.Context, file, generator string) bool {
	if g.kinds == nil {
		g.kinds = map[string][]string{}
		for other, entry := range g.entries {
			if folder, ending := kindsOf(other); entry.IsFile() {
				g.kinds[folder], g.kinds[ending] = append(g.kinds[folder], other), append(g.kinds[ending], other)
			}
		}
	}
	folder, ending := kindsOf(file)
	return slices.ContainsFunc([]string{ending, folder}, func(kind string) bool {
		if g.generators[kind] == nil {
			g.generators[kind] = g.generatorsOf(ctx, slices.DeleteFunc(slices.Clone(g.kinds[kind]), func(file string) bool { return !g.sides.isSource(file) }))
		}
		return slices.Contains(g.generators[kind], generator) && !slices.Contains(g.generators[kind], "")
	})
}

// generatorsOf names a generator for each file of the base, or nothing for one that was written by hand or is too large to read.
func (g *generatedFiles) generatorsOf(ctx context.Context, files []string) (generators []string) {
	var entries []change.Entry
	for _, file := range files {
		entries = append(entries, g.entries[file])
	}
	g.base.load(ctx, entries...)
	for i, file := range files {
		generators = append(generators, shortcuts.Generator(file, g.base.blobs[entries[i].ID]))
	}
	return generators
}
