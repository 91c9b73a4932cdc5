package manifest

import (
	"path"
	"slices"
	"sort"
	"strings"

	"exitcheck/text/lazy"
)

// A Gradle script is a program. In the blocks that declare dependencies, plugins and repositories, each
// statement is understood or else reported as not read. Elsewhere a statement is reported only if it
// names one of these, which are the ways to reach those blocks or to run code that the file does not show.
var reachesDependencies = lazy.Regexp(`^(?:(?:get)?(?:[dD]ependencies|[rR]epositories|[rR]esolutionStrategy|[dD]ependencyFactory|[dD]ependencyConstraints)|` +
	`(?:default|with|all)Dependencies|detachedConfiguration|dependencySubstitution|dependencyManagement|versionCatalogs|sourceControl|includeBuild|` +
	`(?:Dependency|Repository|DependencyConstraint)Handler(?:Scope)?|DependencySet|DefaultExternalModuleDependency|` +
	`evaluate|Eval|GroovyShell|GroovyClassLoader|URLClassLoader|ScriptEngineManager|Grab|Grape|GrabResolver|` +
	`invokeMethod|withGroovyBuilder|metaClass|getMethod|getDeclaredMethod)$`)

var (
	asciiEscape   = lazy.Regexp(`(?m)^.*\\u+00[0-7][0-9a-fA-F].*$`)
	mayBeVariable = lazy.Regexp(`["'][\w.-]+["']|\bversion(?::|\s*=[^=])|[\pL_][\pL\d_]*(?:\??\.[\pL_][\pL\d_]*)*`)
	mutation      = lazy.Regexp(`^(.+)\.(add\w*|put\w*|set\w*|load|push|append|plus\w*|leftShift|replace\w*|compute\w*|merge|with|tap|apply|also|run)$`)
	setsProperty  = lazy.Regexp(`^(set|setProperty|put|putAt)$`)
)

func gradleNames(source string) []string {
	names := mayBeVariable.FindAllString(source, -1)
	for i, name := range names {
		names[i] = propertyName(strings.ReplaceAll(strings.Trim(name, `"'`), "?", ""))
	}
	return names
}

// callsOf names a variable that stands for every call of a function, so that new arguments are new inputs to its body.
func callsOf(function string) string { return "callsOf_" + function }

type gradleReader struct {
	*Script
	file, source string
	lineEnds     [][]int
	parameters   map[string]bool // of closures and loops
}

// A block is where a statement stands.
type block struct {
	// read takes a statement of a block that declares things, and reports whether it understood it.
	read   func(code tokens, in block) bool
	name   string   // of the call that opens it
	around []string // the code that leads into it
	owner  string   // the object or class that it is in, with a dot
}

func gradleScript(file string) Format {
	return Format{Ecosystem: Maven, Scripted: true, read: func(f *File, text []byte) error {
		script := newScript(gradleNames)
		r := &gradleReader{Script: script, file: path.Base(file), source: strings.Join(splitLines(text), "\n"), parameters: map[string]bool{}}
		r.lineEnds = lineEnd.Compiled().FindAllStringIndex(r.source, -1)
		l := lexer{source: r.source, kotlin: strings.HasPrefix(path.Ext(file), ".kt")}
		if code := l.until(0); l.err == nil {
			r.statements(code, block{})
		} else {
			r.notRead(r.lineAt(l.at), r.source, l.err.Error())
		}
		// Groovy and Java decode these before all else, so one can end a comment or a string.
		if escape := asciiEscape.FindStringIndex(r.source); escape != nil && !l.kotlin {
			r.notRead(r.lineAt(escape[0]), append(asciiEscape.FindAllString(r.source, -1), r.source[escape[0]:escape[1]])...)
		}
		return r.alone(f)
	}}
}

func (r *gradleReader) lineAt(offset int) int {
	return 1 + sort.Search(len(r.lineEnds), func(i int) bool { return r.lineEnds[i][0] >= offset })
}

func (r *gradleReader) text(code tokens) string {
	if len(code) == 0 {
		return ""
	}
	return r.source[code[0].start:code[len(code)-1].end]
}

// within returns the code that leads to some more, and then that.
func (in block) within(code ...string) []string { return append(slices.Clip(in.around), code...) }

func (r *gradleReader) unknown(code tokens, in block) {
	r.notRead(r.lineAt(code[0].start), in.within(r.text(code))...)
}

func (r *gradleReader) template(code tokens, in block, text string, fill func(*File, string, int) bool) {
	r.templates = append(r.templates, template{source: in.within(r.text(code)), line: r.lineAt(code[0].start), text: r.qualified(text, in), fill: fill})
}

// qualified gives the members of an object their full names.
func (r *gradleReader) qualified(text string, in block) string {
	first, _, _ := strings.Cut(in.owner, ".")
	return reference.ReplaceAllStringFunc(text, func(bare string) string {
		if name := in.owner + bare[2:len(bare)-1]; slices.ContainsFunc(r.variables[first], func(v *variable) bool { return v.name == name }) {
			return "${" + name + "}"
		}
		return bare
	})
}

func (r *gradleReader) statements(code tokens, in block) {
	for _, statement := range code.statements() {
		for len(statement) > 0 {
			statement = r.statement(statement, in)
		}
	}
}

// statement reads the start of some code, and returns what is left.
func (r *gradleReader) statement(code tokens, in block) tokens {
	if arrow := code.index("->"); arrow >= 0 {
		r.bind(code[:arrow], in.within(r.text(code[:arrow+1])))
		r.other(code[:arrow], block{around: in.around})
		return code[arrow+1:]
	}
	if code[0].is("if", "else", "for", "while", "when", "switch", "try", "catch", "finally", "do") {
		return r.control(code, in)
	}
	understood := r.opens(code, in) || in.read != nil && in.read(code, in) || in.read == nil && (r.applies(code, in) || r.includes(code, in))
	if !understood && !r.defines(code, in) {
		r.other(code, in)
	}
	return nil
}

// control reads a branch or a loop as if it always ran.
func (r *gradleReader) control(code tokens, in block) tokens {
	head := code[:1]
	if code.at(1).kind == '(' {
		head = code[:2]
		r.other(head, block{around: in.around})
	}
	if code[0].is("for") && len(head) == 2 {
		r.bind(head[1].inner[:max(0, head[1].inner.index("in", ":", "="))], in.within(r.text(head)))
	}
	in.around, code = in.within(r.text(head)), code[len(head):]
	if code.at(0).kind == '{' {
		r.statements(code[0].inner, in)
		return code[1:]
	}
	end := code.index("else")
	if end < 0 {
		end = len(code)
	}
	if len(in.around) > maxDepth { // as in a long chain of "if (a) if (b)"
		r.notRead(r.lineAt(head[0].start), r.text(code))
		return nil
	}
	r.statements(code[:end], in)
	return code[end:]
}

// bind notes names whose values come from the code around them.
func (r *gradleReader) bind(names tokens, source []string) {
	for _, name := range names {
		if r.bind(name.inner, source); name.kind == word {
			r.parameters[name.text] = true
			r.define(variable{name: name.text, source: source, isHidden: true, isBound: true})
		}
	}
}

// other takes a statement that has no meaning of its own here, and reads the blocks within it.
func (r *gradleReader) other(code tokens, in block) {
	if len(code) == 0 {
		return
	}
	in.around = in.within(r.declares(code, in)...)
	if code[0].is("eachPlugin", "resolutionStrategy.eachPlugin") { // it may give any plugin a version
		in.around = in.within(callsOf("eachPlugin"))
	}
	if in.read != nil || reaches(code) {
		r.unknown(code, in)
	}
	if head := code[0]; head.kind == word {
		first, _, _ := strings.Cut(propertyName(head.text), ".")
		r.define(variable{name: callsOf(first), source: in.within(r.text(code))})
		if changed := mutation.FindStringSubmatch(propertyName(head.text)); changed != nil {
			r.define(variable{name: changed[1], source: in.within(r.text(code))})
		}
	}
	inner := block{name: code[0].text, around: in.around, owner: in.owner}
	if at := code.index("object", "class", "interface"); at >= 0 && code.at(at+1).kind == word {
		inner.owner += code[at+1].text + "."
	}
	r.descend(code, inner)
}

// declares notes a function and its parameters, and returns the variable that stands for its calls.
func (r *gradleReader) declares(code tokens, in block) []string {
	at := slices.IndexFunc(code, func(t token) bool { return t.kind == '(' })
	if at < 2 || code[at-1].kind != word || code.at(at-2).is(".", "=", "new") || code.index("fun") < 0 && (code[len(code)-1].kind != '{' || code[0].is("task")) {
		return nil
	}
	name := lastPart(code[at-1].text)
	if understoodCalls.MatchString(name) {
		r.unknown(code, in) // it would give that call another meaning
	}
	r.define(variable{name: in.owner + name, source: []string{r.text(code)}})
	if property, ok := strings.CutPrefix(name, "get"); ok && property != "" {
		r.define(variable{name: in.owner + strings.ToLower(property[:1]) + property[1:], source: []string{r.text(code)}})
	}
	r.bind(code[at].inner, []string{r.text(code[:at+1]), callsOf(name)})
	return []string{callsOf(name)}
}

func lastPart(name string) string { return name[strings.LastIndex(name, ".")+1:] }

// reaches reports whether code, outside its blocks, may get at the dependencies or set a property that it does not name.
func reaches(code tokens) bool {
	for i, t := range code {
		next, last := code.at(i+1), lastPart(t.text)
		switch t.kind {
		case word:
			dynamic := next.kind == '[' && next.inner.at(0).kind != quoted && code.at(i+2).is("=") || next.is("<<", "+=")
			if slices.ContainsFunc(strings.Split(t.text, "."), reachesDependencies.MatchString) ||
				last == "apply" && mayApplyScript(code.at(i-1), t, next) ||
				dynamic && propertyName(t.text) == "" || setsAnyProperty(t, next) {
				return true
			}
		case quoted:
			if before := code.at(i - 1); before.is(".", "&") || next.kind == '(' && len(t.inner) > 0 || reaches(t.inner) {
				return true
			}
		case '[':
			if code.at(i-1).kind == word && reachesDependencies.MatchString(t.inner.at(0).text) || reaches(t.inner) {
				return true
			}
		case '(':
			if propertyGetter.MatchString(code.at(i-1).text) && reachesDependencies.MatchString(t.inner.at(0).text) || reaches(t.inner) {
				return true
			}
		}
	}
	return false
}

// mayApplyScript tells a project's apply from Kotlin's, from a plugin's own, and from that of the plugins, which takes an id.
func mayApplyScript(before, apply, after token) bool {
	takesBlock := after.kind == '{' || before.is(".") && len(after.inner) == 1 && after.inner[0].kind == word
	return !takesBlock && !before.is("void", "fun") && !strings.HasSuffix(apply.text, "plugins.apply") && !strings.HasSuffix(apply.text, "pluginManager.apply")
}

var (
	propertyGetter = lazy.Regexp(`(^|\.)(property|findProperty|getProperty|getAt)$`)
	propertySetter = lazy.Regexp(`(^|\.)(ext|extra|extraProperties)\.(set|put\w*|setProperty)$|^((project|rootProject|this)\.)?setProperty$`)
)

func setsAnyProperty(call, arguments token) bool {
	key := arguments
	if arguments.kind == '(' {
		key = arguments.inner.at(0)
	}
	return propertySetter.MatchString(call.text) && (key.kind != quoted || len(key.inner) > 0)
}

// descend reads the blocks within code, and notes its calls and the strings that name an artifact.
func (r *gradleReader) descend(code tokens, in block) {
	for i, t := range code {
		switch {
		case t.kind == '{':
			inner := in
			inner.around = in.within(r.text(code[:i]))
			r.statements(t.inner, inner)
			continue
		case t.kind == quoted && mavenCoordinates.MatchString(t.text):
			r.template(code[i:i+1], in, t.text, artifact(Package{Unlisted: true}))
			r.templates[len(r.templates)-1].quiet = true
		case t.kind == word && code.at(i+1).kind == '(' && !code.at(i-1).is("def", "fun", "void"):
			r.define(variable{name: callsOf(lastPart(t.text)), source: in.within(r.text(code[i : i+2]))})
		}
		r.descend(t.inner, in)
	}
}

// defines reads a statement that gives a variable its value.
func (r *gradleReader) defines(code tokens, in block) bool {
	v, value, ok := r.assignment(code, in)
	if !ok {
		return false
	}
	// A variable that is named like a part of the build would pass for that part.
	isNew := v.isHidden || in.name == "ext" || strings.Contains(code[0].text, "ext")
	if reaches(value) || isNew && ownNotation.MatchString(v.name) {
		r.unknown(code, block{around: in.within(callsOf(v.name))})
	}
	r.assign(v, value, in)
	// A closure's parameter may be a project.
	if first, rest, _ := strings.Cut(v.name, "."); rest != "" && (first == "it" || r.parameters[first]) {
		r.assign(variable{name: rest}, value, in)
	}
	r.descend(value, block{around: in.within(callsOf(v.name)), owner: in.owner})
	return true
}

// assignment divides a statement into a variable and the code of its value.
func (r *gradleReader) assignment(code tokens, in block) (v variable, value tokens, ok bool) {
	if code[0].is("import") && code.at(1).kind == word {
		return r.imported(code)
	}
	if c, ok := callOf(code); ok && setsProperty.MatchString(propertyName(c.name)) && len(c.positional) == 2 {
		name, _ := valueOf(c.positional[0])
		if strings.Contains(name, "${") {
			r.unknown(code, in)
		}
		return variable{name: name}, c.positional[1], true
	}
	at := code.index("=", "+=", "<<", "?=", "by")
	if at < 1 || at == len(code)-1 || code.index("fun") >= 0 {
		return v, nil, false
	}
	target, value := code[:at], code[at+1:]
	if colon := target.index(":"); colon > 0 {
		target = target[:colon]
	}
	last := target[len(target)-1]
	declared := len(target) > 1 && target[len(target)-2].kind != '(' && !target[len(target)-2].is(".")
	switch key, _ := valueOf(last.inner); {
	case in.read != nil && target.index(".") >= 0: // as in mavenCentral().url = ...
		return v, nil, false
	case last.kind == '(':
		r.bind(last.inner, in.within(r.text(code)))
		return v, nil, false
	case last.kind == '[' && len(target) == 2 && !strings.Contains(key, "${"):
		v.name = strings.TrimPrefix(propertyName(target[0].text)+"."+key, ".")
	case last.kind == '[':
		r.define(variable{name: propertyName(target[0].text), source: in.within(r.text(code))})
		return v, nil, false
	case last.kind != word || reaches(target[:len(target)-1]) || !declared && reachesMember(last.text) || propertyName(last.text) == "" ||
		code[at].is("+=", "<<") && reaches(target):
		return v, nil, false
	case declared:
		v.name, v.isHidden = in.owner+last.text, in.owner == "" && strings.Contains(r.file, ".gradle")
	default:
		v.name = propertyName(last.text)
	}
	switch {
	case code[at].is("by") && propertyName(value[0].text) == "" && len(value) == 2: // by extra("1.0")
		v.isHidden, value = false, value[1].inner
	case code[at].is("by") && len(value) == 1: // by project, which reads a property of the same name
		return v, nil, value[0].is("project", "settings") || propertyName(value[0].text) == ""
	case !code[at].is("="):
		v.source = in.within(r.text(code))
	}
	return v, value, true
}

// reachesMember reports whether a name is a member of something that holds dependencies, and no extra property.
func reachesMember(name string) bool {
	parts := strings.Split(name, ".")
	return !slices.Contains(parts, "ext") && slices.ContainsFunc(parts[:len(parts)-1], reachesDependencies.MatchString)
}

// imported reads an import as another name for the member of an object.
func (r *gradleReader) imported(code tokens) (variable, tokens, bool) {
	if code[1].is("static") && len(code) > 2 {
		code = code[1:]
	}
	name := code[1].text
	member := objectMember.FindString(name)
	switch {
	case member != "" && code.at(3).is("*"):
		r.unknown(code, block{around: []string{member}})
	case code.at(2).is("as") && len(code) == 4:
		if reachesDependencies.MatchString(lastPart(name)) {
			r.unknown(code, block{})
		}
		r.define(variable{name: code[3].text, value: "${" + member + "}", isHidden: true})
	case strings.Contains(member, "."):
		r.define(variable{name: lastPart(name), value: "${" + member + "}", isHidden: true})
	}
	return variable{}, nil, true
}

var objectMember = lazy.Regexp(`\b\p{Lu}.*`)

// assign gives a variable a value. Each item of a list is one, and each entry of a table is a variable of its own.
func (r *gradleReader) assign(v variable, value tokens, in block) {
	if len(value) == 0 {
		return
	}
	items := value[len(value)-1]
	isCollection := len(value) == 1 && items.kind == '[' || len(value) == 2 && items.kind == '(' && value[0].is("mapOf", "mutableMapOf", "listOf", "setOf", "arrayOf")
	text, known := valueOf(value)
	switch {
	case v.source != nil:
	case known:
		v.value = r.qualified(text, in)
		if strings.Contains(text, computed) {
			v.source = in.within(r.text(value))
		}
	case isCollection && !slices.ContainsFunc(items.inner.split(","), hasComputedKey):
		for _, item := range items.inner.split(",") {
			entry := v
			if item.at(1).is(":", "to") {
				entry.name, item = v.name+"."+item[0].text, item[2:]
			}
			r.assign(entry, item, in)
		}
		return
	default:
		v.source = in.within(r.text(value))
	}
	r.define(v)
}

func hasComputedKey(item tokens) bool {
	return item.at(1).is(":", "to") && (len(item[0].inner) > 0 || item[0].kind == word && item[1].is("to")) ||
		item.index(":", "to") > 1 && item.index("?") < 0 || item[0].is("*")
}
