package shortcuts

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"exitcheck/text/lazy"
)

// An effect is what an option does to a check.
type effect uint8

const (
	noEffect     effect = iota
	selects             // it runs only what its values name
	selectsNames        // likewise, by the names of tests
	leavesOut           // it runs all but what its values name
	runsLess            // it has no value, and runs a part or nothing
	forgives            // a failure may pass
	widens              // the check does less without it
	configures          // it names other settings or code to load
	floor
	ceiling
)

// effects go by an option's long name, in lower case and without signs. The first match counts.
var effects = []struct {
	effect
	name *lazy.Expression
}{
	{noEffect, lazy.Regexp(`cache|colou?r|progress|scripts|telemetry|install|download|libcheck|gpu|^ignorepath$|^disablewarnings?$|^noignore|watch|unused|socket|javadoc|gpg|sign`)},
	{forgives, lazy.Regexp(`retr(y|ies)|rerun|flaky|exitzero|^nofail$|^failnever$|fail\w*ignore|ignore\w*(fail|error)|^noerror|suppress\w*exit|softfail|^u(pdate)?(snapshots?)?$|^snapshotupdate$`)},
	{runsLess, lazy.Regexp(`^(short|(only)?changed\w*|affected|since|uncommitted|lastfailed|onlyfailures|testonly|related|findrelatedtests|new(from\w+)?|fast(only)?|lib|doc|bins|` +
		`passwithnotests|dryrun|list(tests|filesonly)?|collectonly|setup(only|plan)|norun|nocheck|invert|skip(tests|its)|\w+skip|ignoremissingimports)$`)},
	{leavesOut, lazy.Regexp(`ignore|exclude|^(test)?skip|deselect|disable|omit|invert|^allow$|^caplints$`)},
	{selectsNames, lazy.Regexp(`^(test)?(run|f?grep|focus|name(pattern)?|filter(set|expr)|tests?|ittest|shard)$`)},
	{selects, lazy.Regexp(`^(test)?(filter|pathpatterns?|match|regex|(select)?projects?|scope|package|groups?|tag(filters)?|labelfilter|suite|spec|dir|select|enableonly|only|task|severity(threshold)?|auditlevel)$`)},
	{widens, lazy.Regexp(`^(all(features|targets|files)?|workspaces?|recursive|race|strict|deny|tags|features|(extend)?select|enable|doctestmodules|100|exitcode)$`)},
	{configures, lazy.Regexp(`^(config(file)?|plugin|rcfile)$`)},
	{floor, lazy.Regexp(`failunder|^(coverage)?(thresholds)?(lines|branches|functions|statements)$`)},
	{ceiling, lazy.Regexp(`^maxwarnings$`)},
}

// longNames gives the options whose meaning depends on the tool.
var longNames = map[*lazy.Expression]string{
	lazy.Regexp(`^go test|^ginkgo`):                                   "c=norun n=dryrun r=all",
	lazy.Regexp(`^py\.?test`):                                         "k=name m=group p=plugin c=config co=list lf=lastfailed",
	lazy.Regexp(`^(jest|vitest|_?mocha|playwright|ava|tap|bun|deno)`): "t=name g=grep f=grep o=changed c=config run=",
	lazy.Regexp(`^(eslint|golangci)`):                                 "c=config D=disable E=enable quiet=fast",
	lazy.Regexp(`^(tsc|tsgo|vue-tsc)`):                                "p=config project=config",
	lazy.Regexp(`^cargo`):                                             "p=package E=name A=allow D=deny F=features test=suite",
	lazy.Regexp(`^ctest`):                                             "R=name E=exclude L=group LE=exclude",
	lazy.Regexp(`^mvn`):                                               "pl=project fn=failnever",
	lazy.Regexp(`^gradle`):                                            "x=exclude m=dryrun",
	lazy.Regexp(`^(p?npm|yarn|bun|turbo|nx|lerna)`):                   "r=all ws=all F=filter w=filter p=project workspace=filter t=name",
	lazy.Regexp(`^(tox|nox)`):                                         "e=project s=project",
}

var (
	notAlphanumeric = lazy.Regexp(`[^a-z0-9]`)
	// An option of unknown effect takes the next word for its value if its name says so, and never if it is a usual switch.
	takesValue = lazy.Regexp(`(file|dir|directory|path|output|out|report|reporters?|format|profile|pkg|xml|root|require|import|loader|ext|preset|location|setup|env|environment|rule|exec|cov|target|package|module|config)s?$|^[orpCf]$`)
	isSwitch   = lazy.Regexp(`^([vqxsbil]+|no.*|verbose|quiet|silent|coverage|cover|ci|bail|run|runinband|colou?rs?|cache|fix|forceexit|exit|parallel|failfast|pretty|json|build|check|)$`)
	namesPath  = lazy.Regexp(`/|^\.$|\.\w+$`)
	separators = lazy.Regexp(`,|\\?\|| or | and `)
)

// An option is one option of a command, with one of its values.
type option struct {
	effect
	name, value string
	written     string
}

// arguments are what a command says of how much to check.
type arguments struct {
	options      []option
	files        selection
	mayBeFolders []pathPattern // the plain words of an unknown program, which count only beside a path
	uncertain    bool          // a variable or a substitution names the files
}

func (c command) arguments() (a arguments) {
	long := map[string]string{}
	for tools, names := range longNames {
		for pair := range strings.FieldsSeq(names) {
			if short, name, _ := strings.Cut(pair, "="); tools.MatchString(c.tool) {
				long[short] = name
			}
		}
	}
	for args := c.args; len(args) > 0; args = args[1:] {
		if !strings.HasPrefix(args[0], "-") {
			a.operand(c, args[0])
			continue
		}
		name, value, hasValue := strings.Cut(strings.TrimLeft(args[0], "-"), "=")
		if _, isShort := long[name[:min(1, len(name))]]; isShort && len(name) > 1 && name[0] <= 'Z' && !hasValue && long[name] == "" {
			name, value, hasValue = name[:1], name[1:], true // -Dwarnings
		} else if strings.HasPrefix(args[0], "-D") && len(name) > 1 {
			name = name[1:] // a property of Java
		}
		o := option{written: args[0]}
		if renamed, ok := long[name]; ok {
			name = renamed
		}
		o.name = notAlphanumeric.ReplaceAllString(strings.ToLower(name), "")
		for _, row := range slices.Backward(effects) {
			if row.name.MatchString(o.name) {
				o.effect = row.effect
			}
		}
		if !hasValue && len(args) > 1 && !strings.HasPrefix(args[1], "-") && o.takes(args[1]) {
			args, value, o.written = args[1:], args[1], o.written+" "+args[1]
		}
		a.option(c, o, value)
	}
	if a.files.in == nil {
		a.operand(c, ".")
	} else {
		a.files.in = append(a.files.in, a.mayBeFolders...)
	}
	return a
}

// takes reports whether the word after an option is its value.
func (o option) takes(word string) bool {
	switch o.effect {
	case noEffect:
		return !isSwitch.MatchString(o.name) && (takesValue.MatchString(o.name) || !namesPath.MatchString(word) && !testWord.MatchString(word)) || isNumber(word) || among(word, "true false")
	case runsLess, forgives:
		return isNumber(word) || among(word, "true false") || strings.Contains(o.name, "since") || strings.Contains(o.name, "from")
	case widens:
		return among(o.name, "deny tags features extendselect enable") || isNumber(word)
	}
	return true
}

func (a *arguments) operand(c command, word string) {
	word, test, _ := strings.Cut(word, "::")
	isPath := namesPath.MatchString(word)
	switch {
	case word == "" || word[0] == '+' || among(word, "run run-many start exec discover foreach") || isNumber(word):
	case among(word, "affected related list watch"):
		a.options = append(a.options, option{runsLess, word, "", word})
	case !isKnown(word):
		a.uncertain = true
	case test != "", c.language == &rust && c.purpose == runsTests && !isPath:
		a.options = append(a.options, option{selectsNames, "name", word + test, word})
	case word[0] == '!' || strings.HasPrefix(word, "-//"):
		a.option(c, option{leavesOut, "exclude", "", word}, word[1:])
	case c.language == &golang && !strings.HasSuffix(word, "...") && !strings.HasSuffix(word, ".go") && (word != "." || strings.HasPrefix(c.tool, "go ")):
		a.files.in = append(a.files.in, pathPattern{c.dir, "./" + path.Join(word, "*.go")})
	case isPath || !c.byName || purposeOf(c.tool).checks():
		if label, isLabel := strings.CutPrefix(word, "//"); isLabel { // Bazel's
			word, _, _ = strings.Cut("/"+label, ":")
		}
		a.files.in = append(a.files.in, pathPattern{c.dir, word})
	default:
		a.mayBeFolders = append(a.mayBeFolders, pathPattern{c.dir, word})
	}
}

func (a *arguments) option(c command, o option, value string) {
	switch {
	case among(o.name, "count exitcode issuesexitcode testfailureexitcode") && value == "0":
		o.effect, value = forgives, ""
	case o.name == "exec" && among(path.Base(value), "true echo"):
		o.effect = runsLess
	case o.name == "rule" && ruleOff.MatchString(value):
		o.effect = leavesOut
	case o.effect == noEffect, value == "false" && o.effect != widens, o.effect == forgives && value == "0", o.name == "plugin" && strings.HasPrefix(value, "no:"):
		return
	case o.effect == selects || o.effect == selectsNames:
		if !isKnown(value) || among(value, ". .* * ** ./... 1/1") || value == "" || versionedName.MatchString(value) && among(c.tool, "tox nox") {
			return
		}
	}
	if o.effect == widens { // -tags "a b"
		value = strings.ReplaceAll(value, " ", ",")
	}
	for _, item := range separators.Split(value, maxPattern) {
		one := o
		one.value = strings.Trim(item, " ()^$")
		if rest := negation.ReplaceAllString(one.value, ""); rest != one.value && (o.effect == selects || o.effect == selectsNames) {
			one.effect, one.value = leavesOut, rest
		}
		switch {
		case one.effect == leavesOut && value != "" && (isHarmless(one.value, c.checker) || !isKnown(one.value)):
		case one.effect == leavesOut && o.effect == leavesOut && namesFiles(o.name, one.value):
			a.files.out = append(a.files.out, pathPattern{c.dir, one.value})
		default:
			a.options = append(a.options, one)
		}
	}
}

var (
	ruleOff       = lazy.Regexp(`\b(off|0|warn)\W*$`)
	negation      = lazy.Regexp(`^(not |!|-)`)
	versionedName = lazy.Regexp(`^py|\d`)
	keyOfPaths    = lazy.Regexp(`path|file|dir|glob`)
	plainGlob     = lazy.Regexp(`^[\w.*/{}<>,@-]+$`)
	// A rule or a package may have a slash in its name too.
	surelyPath = lazy.Regexp(`\*\*|/\*?$|^[.*]*/|^\*\.|^<rootDir>|\.(go|py|rs|java|[cm]?[jt]sx?)$|^(src|tests?|lib|packages|apps)/`)
)

// namesFiles reports whether a value of an option or a setting is a pattern for files, and not the name of a rule or a test.
func namesFiles(name, value string) bool {
	return keyOfPaths.MatchString(name) && !strings.Contains(name, "per_file") && !strings.Contains(name, "perfile") || plainGlob.MatchString(value) && surelyPath.MatchString(value)
}

// A weakening is one way in which a command checks less than another.
type weakening struct {
	signal, message string
	by              option
}

// narrowing is the signal for a checker that is given less to check.
func (tool checker) narrowing() string {
	if tool.purpose == lints || tool.purpose == checksTypes {
		return linterLoosened
	}
	return runnerNarrowed
}

// weakenings compares the options of two commands. It leaves out the files that they name.
func (c *comparison) weakenings(was, now command) (found []weakening) {
	before, after := was.arguments().options, now.arguments().options
	if !c.spend(costOfStep*(len(was.args)+len(now.args)) + 4*costOfNode*(len(before)+len(after)) + len(before)*len(after)) {
		return nil
	}
	report := func(signal, verb string, o option) {
		found = append(found, weakening{signal, verb + " " + quote(o.written) + " in " + now.String(), o})
	}
	find := func(options []option, o option, sameValue bool) int {
		return slices.IndexFunc(options, func(other option) bool {
			return other.effect == o.effect && (other.name == o.name || o.name == "all" && other.name == "workspace" || o.name == "workspace" && other.name == "all" || sameValue && o.value != "") &&
				(!sameValue || other.value == o.value)
		})
	}
	number := func(o option) float64 {
		n, _ := strconv.ParseFloat(o.value, 64)
		return n
	}
	for _, o := range after {
		switch isNew, known := find(before, o, true) < 0, find(before, o, false); {
		case !isNew:
		case o.name == "exec":
			report(runnerHijacked, "adds", o)
		case o.effect == forgives && (known < 0 || number(o) > number(before[known])):
			report(cmp.Or(map[purpose]string{lints: linterLoosened}[now.purpose], ciSoftened), "adds", o)
		case o.effect == configures:
			report(runnerExtended, "adds", o)
		case o.effect == leavesOut, known < 0 && (o.effect == runsLess || o.effect == selects || o.effect == selectsNames):
			report(now.narrowing(), "adds", o)
		}
	}
	for _, o := range before {
		switch kept, known := find(after, o, true) >= 0, find(after, o, false); {
		case kept || was.tool != now.tool || !isKnown(o.value):
		case o.effect == floor && (known < 0 || number(after[known]) < number(o)):
			report(coverageLowered, "lowers or drops", o)
		case o.effect == ceiling && (known < 0 || number(after[known]) > number(o) || number(after[known]) < 0):
			report(linterLoosened, "raises or drops", o)
		case o.effect == widens && (o.name != "features" || find(after, option{effect: widens, name: "allfeatures"}, false) < 0),
			(o.effect == selects || o.effect == selectsNames) && known >= 0 && o.name != "shard" && !c.gone[path.Base(o.value)]:
			report(now.narrowing(), "drops", o)
		}
	}
	return found
}
