package manifest

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"exitcheck/text/lazy"
)

// Limits on filling in the variables of one file.
const (
	maxScriptSize  = 2 << 20
	maxScriptSteps = 5_000_000
	maxAlternates  = 64 // values of one text
	maxReferences  = 16 // variables that lead to each other
)

// A Script is the part of a Gradle or MSBuild file that rests on variables, which other files may set.
//
// Nothing is run. Every condition is taken as true, so a variable has each value that it is given anywhere.
type Script struct {
	literal   File                   // what holds whatever the variables are
	variables map[string][]*variable // by the first part of their names
	templates []template
	names     func(source string) []string // the variables that source text may read
	mentioned map[string]mentions          // by source text, since many files inherit one statement
}

// A variable is one place where a name gets a value.
type variable struct {
	name     string
	value    string   // with ${name} for other variables
	source   []string // in the place of a value, the code that computes it
	isHidden bool     // from other files
	isBound  bool     // it is a parameter, whose value comes from the code around it
	digest   string
}

// A template is a statement that may decide what is installed.
type template struct {
	source []string // the code around it, and last its own
	line   int
	text   string // with ${name} for variables
	// fill records what one value of the text says, and reports whether it made sense. It is nil for code that is not understood.
	fill  func(f *File, text string, line int) bool
	quiet bool // it only looks like a dependency, so it need not make sense
}

var reference = lazy.Regexp(`\$\{([^${}]*)\}`)

func newScript(names func(string) []string) *Script {
	return &Script{variables: map[string][]*variable{}, names: names, mentioned: map[string]mentions{}}
}

func (s *Script) define(v variable) {
	first, _, _ := strings.Cut(v.name, ".")
	s.variables[first] = append(s.variables[first], &v)
}

func (s *Script) notRead(line int, source ...string) {
	s.templates = append(s.templates, template{source: slices.Clone(source), line: line})
}

// alone gives f what the file says with no variables but its own.
func (s *Script) alone(f *File) error {
	file, _, err := s.Expand(nil, nil)
	if err == nil {
		*f = *file
	}
	return err
}

// HasTemplates reports whether variables can change what the file says.
func (s *Script) HasTemplates() bool { return s != nil && len(s.templates) > 0 }

// SharesTheSame reports whether two files give others the same variables. Either may be nil.
func (s *Script) SharesTheSame(other *Script) bool {
	shared := func(s *Script) map[string]bool {
		all := map[string]bool{}
		if s == nil {
			return all
		}
		for _, named := range s.variables {
			for _, v := range named {
				if !v.isHidden {
					all[v.identity()] = true
				}
			}
		}
		return all
	}
	return maps.Equal(shared(s), shared(other))
}

func (v *variable) identity() string {
	if v.digest == "" {
		v.digest = digestOf(append([]string{v.name, v.value}, v.source...))
	}
	return v.digest
}

// digestOf ignores how code is spaced.
func digestOf(texts []string) string {
	hash := sha256.New()
	for _, text := range texts {
		fmt.Fprintf(hash, "%q", strings.Fields(text))
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:12])
}

// Expand returns what the file says with the variables of the files around it, and the steps that this took.
// The inherited files are those among them whose statements also run for this one, with its variables.
func (s *Script) Expand(around, inherited []*Script) (*File, int, error) {
	file := s.literal
	file.Script = s
	file.Packages, file.Registries = slices.Clone(file.Packages), slices.Clone(file.Registries)
	file.Unread, file.Runs = slices.Clone(file.Unread), slices.Clone(file.Runs)
	own := &scope{own: s, scripts: append([]*Script{s}, around...)}
	for _, t := range s.templates {
		own.apply(&file, t)
	}
	for _, parent := range inherited {
		theirs := &scope{own: parent, scripts: own.scripts, steps: own.steps}
		for _, t := range parent.templates {
			if !t.quiet && theirs.inputs(t).from[s] {
				t.line = 0
				theirs.apply(&file, t)
			}
		}
		own.steps = theirs.steps
	}
	if own.steps > maxScriptSteps {
		return nil, own.steps, fmt.Errorf("filling in its variables takes more than the limit of %d steps", maxScriptSteps)
	}
	return &file, own.steps, file.checkLimits()
}

// A scope is the variables that one file's statements see.
type scope struct {
	own     *Script
	scripts []*Script // its own too
	steps   int
}

// each visits the variables that a name stands for: itself, the table that it is in, and its entries.
func (sc *scope) each(name string, visit func(*variable, *Script)) {
	first, _, _ := strings.Cut(name, ".")
	for _, s := range sc.scripts {
		if sc.steps += 1 + len(s.variables[first]); sc.steps > maxScriptSteps {
			return
		}
		for _, v := range s.variables[first] {
			if (s == sc.own || !v.isHidden) && (v.name == name || strings.HasPrefix(name, v.name+".") || strings.HasPrefix(v.name, name+".")) {
				visit(v, s)
			}
		}
	}
}

// values returns every value that a text may have, within the variables that are open.
// A variable whose values are not all known also stays as it is.
func (sc *scope) values(text string, open []string) []string {
	at := reference.Compiled().FindStringSubmatchIndex(text)
	if at == nil || len(open) > maxReferences || len(text) > maxExpansion || sc.steps > maxScriptSteps {
		return []string{text}
	}
	name, unknown := text[at[2]:at[3]], text[at[0]:at[1]]
	var given []string
	sc.each(name, func(v *variable, _ *Script) {
		switch {
		case len(given) > maxAlternates:
		case v.name == name && v.source == nil && !slices.Contains(open, name):
			given = append(given, sc.values(v.value, append(slices.Clip(open), name))...)
		case len(v.name) <= len(name) && (v.source != nil || strings.Contains(v.value, "${")):
			given = append(given, unknown)
		}
	})
	rest := sc.values(text[at[1]:], open)
	if len(given) == 0 || len(given)*len(rest) > maxAlternates {
		given = []string{unknown}
	}
	var all []string
	for _, value := range slices.Compact(slices.Sorted(slices.Values(given))) {
		for _, end := range rest {
			all = append(all, text[:at[0]]+value+end)
			sc.steps += len(text) + len(value) + len(end)
		}
	}
	return all
}

// inputs are all that may go into a statement, directly or not.
type inputs struct {
	variables map[*variable]bool
	from      map[*Script]bool
	files     []string // that the code names, and so may read
}

var dataFile = lazy.Regexp(`["'](?:\$\{?[\w.]+\}?/)?([\w./-]+\.(?:properties|txt|json|toml|ya?ml|xml|csv|jar|aar|dll|groovy|kts))["']`)

// mentions are the variables and the data files that some code names.
type mentions struct{ names, files []string }

func (s *Script) mentionsIn(code string) mentions {
	found, known := s.mentioned[code]
	if known {
		return found
	}
	found.names = s.names(code)
	for _, match := range reference.FindAllStringSubmatch(code, -1) {
		found.names = append(found.names, match[1])
	}
	for _, match := range dataFile.FindAllStringSubmatch(code, -1) {
		found.files = append(found.files, match[1])
	}
	s.mentioned[code] = found
	return found
}

// usesContext matches code that takes a value from the block around it without naming a parameter.
var usesContext = lazy.Regexp(`\b(it|this|delegate|useModule)\b`)

// feeding returns the part of a source whose variables may go into its value. Every condition is taken
// as true, so that is its own code, unless it takes a value from the code around it.
func feeding(source []string, isBound bool) []string {
	if last := len(source) - 1; last > 0 && !isBound && !usesContext.MatchString(source[last]) {
		return source[last:]
	}
	return source
}

func (sc *scope) inputs(t template) inputs {
	found := inputs{variables: map[*variable]bool{}, from: map[*Script]bool{}}
	seen := map[string]bool{}
	for queue := append([]string{t.text}, feeding(t.source, false)...); len(queue) > 0 && sc.steps <= maxScriptSteps; queue = queue[1:] {
		sc.steps += len(queue[0])
		mentioned := sc.own.mentionsIn(queue[0])
		found.files = append(found.files, mentioned.files...)
		for _, name := range mentioned.names {
			if seen[name] {
				continue
			}
			seen[name] = true
			sc.each(name, func(v *variable, s *Script) {
				if !found.variables[v] {
					found.variables[v], found.from[s] = true, true
					queue = append(append(queue, v.value), feeding(v.source, v.isBound)...)
				}
			})
		}
	}
	return found
}

// apply records what a template says. If that is not known in full, it records the statement with all its inputs.
func (sc *scope) apply(f *File, t template) {
	understood := t.fill != nil
	if understood {
		first, values := len(f.Packages), sc.values(t.text, nil)
		for _, value := range values {
			understood = t.fill(f, value, t.line) && !strings.Contains(value, "${") && understood
		}
		for i := first; i < len(f.Packages) && len(values) > 1; i++ {
			f.Packages[i].Overrides = true
		}
	}
	if understood || t.quiet || sc.steps > maxScriptSteps {
		return
	}
	in := sc.inputs(t)
	var identities []string
	for v := range in.variables {
		identities = append(identities, v.identity())
	}
	f.Runs = append(f.Runs, slices.Compact(slices.Sorted(slices.Values(in.files)))...)
	f.Unread = append(f.Unread, Statement{
		Text: strings.Join(strings.Fields(t.source[len(t.source)-1]), " "), Line: t.line,
		Inputs: digestOf(slices.Concat(t.source, slices.Compact(slices.Sorted(slices.Values(identities))))),
	})
}
