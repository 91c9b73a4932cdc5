package shortcuts

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"exitcheck/text/lazy"
)

var (
	makeAssignment = lazy.Regexp(`^(?:(?:export|override) +)*([\w.-]+)\s*([:+?!]*)=\s*(.*)$`)
	makeRule       = lazy.Regexp(`^([^\s:=#][^:=#]*)(::?)([^;]*);?(.*)$`)
	justRule       = lazy.Regexp(`^@?([\w-]+)(?:\s[^:]*)?(:)([^=].*|)()$`)
	makeComment    = lazy.Regexp(`(^|\s)#.*`)
	justVariable   = lazy.Regexp(`\{\{\s*(\w*)[^{}]*\}\}`)
)

// A makeReader reads a Makefile or a justfile, which has rules and variables of much the same form.
type makeReader struct {
	*snapshot
	*taskFile
	included map[string]bool
}

func (s *snapshot) readMakefile(file *taskFile) {
	r := makeReader{s, file, map[string]bool{}}
	file.variables = map[string]string{"MAKE": "make", "CURDIR": "/" + path.Dir(file.path)}
	r.read(file.path)
}

func (r makeReader) read(file string) {
	if len(r.included) > maxDepth {
		r.spend(maxBudget)
	}
	if r.included[file] || r.budget <= 0 {
		return
	}
	text, _ := r.snapshot.read(file, r.content(file))
	r.included[file] = true
	var rule []*task
	var replaces bool        // the next line of a recipe is the first of its rule
	var conditions []*string // each is emptied once it has an else, since then one branch always runs
	lines := strings.Split(text, "\n")
	for i := 0; i < len(lines) && r.spend(costOfStep); i++ {
		at, first := place{file, i + 1}, i
		for strings.HasSuffix(lines[i], `\`) && i+1 < len(lines) {
			i++
		}
		line := strings.ReplaceAll(strings.Join(lines[first:i+1], "\n"), "\\\n", " ")
		addStep := func(text string) {
			s := step{text: strings.TrimSpace(text), at: at}
			if len(conditions) > 0 {
				s.condition = conditions[len(conditions)-1]
			}
			for _, t := range rule {
				if replaces && len(conditions) == 0 {
					t.steps = nil
				}
				if r.spend(4 * costOfNode) {
					t.steps = append(t.steps, s)
				}
			}
			replaces = false
		}
		if rule != nil && (strings.HasPrefix(line, "\t") || r.kind == justfile && strings.HasPrefix(line, " ")) {
			addStep(line)
			continue
		}
		line = strings.TrimSpace(makeComment.ReplaceAllString(line, ""))
		keyword, rest, _ := strings.Cut(line, " ")
		switch {
		case among(keyword, "ifeq ifneq ifdef ifndef"):
			conditions = append(conditions, new(line))
		case keyword == "else" && len(conditions) > 0:
			*conditions[len(conditions)-1] = ""
		case keyword == "endif":
			conditions = conditions[:max(0, len(conditions)-1)]
		case keyword == "define":
			for first = i + 1; i+1 < len(lines) && strings.TrimSpace(lines[i]) != "endef"; {
				i++
			}
			r.variables[strings.Trim(rest, " :=")] = strings.Join(lines[min(first, i):i], "\n")
		case among(keyword, "include -include sinclude import"):
			for name := range strings.FieldsSeq(r.expandMake(rest, r.lookup, 0)) {
				r.read(resolve(path.Dir(r.path), strings.Trim(name, `"'`)))
			}
		case makeAssignment.MatchString(line):
			r.assign(r.variables, line, len(conditions) > 0)
		default:
			if rule, line, replaces = r.rule(line, at, rule); line != "" {
				addStep(line)
			}
		}
	}
}

func (r makeReader) lookup(name string) (string, bool) {
	value, isSet := r.variables[name]
	return value, isSet
}

// assign sets a variable. Options that are set under a condition add up, since any may be in force.
func (r makeReader) assign(variables map[string]string, line string, conditional bool) {
	match := makeAssignment.FindStringSubmatch(line)
	name, sign, value := match[1], match[2], match[3]
	old, isSet := r.variables[name]
	switch {
	case r.kind == justfile:
		value = strings.Trim(value, `"'`)
	case sign == "?" && isSet:
		value = old
	case sign == "+", conditional && strings.HasPrefix(old, "-"):
		value = old + " " + value
	case sign == "!":
		value = "$(shell " + value + ")"
	default:
		value = strings.Replace(value, "$("+name+")", old, 1)
	}
	if r.spend(len(value)) {
		variables[name] = value
	}
}

// rule reads the line that starts a rule, and returns its targets and any recipe on that line. Other lines leave the current rule open.
func (r makeReader) rule(line string, at place, current []*task) (targets []*task, recipe string, replaces bool) {
	pattern := makeRule
	if r.kind == justfile {
		pattern = justRule
	}
	match := pattern.FindStringSubmatch(line)
	if match == nil {
		return current, "", false
	}
	targets = []*task{}
	for name := range strings.FieldsSeq(r.expandMake(match[1], r.lookup, 0)) {
		if !r.spend(4*costOfNode + len(match[3])) {
			break
		}
		t := r.define(name, at)
		if needs := strings.TrimSpace(match[3]); makeAssignment.MatchString(needs) {
			t.variables = put(t.variables, "", "")
			r.assign(t.variables, needs, false)
		} else {
			t.needs = append(t.needs, needs)
		}
		targets = append(targets, t)
	}
	return targets, match[4], match[2] == ":"
}

// expandMake turns make's variables and functions into shell.
func (c *comparison) expandMake(text string, lookup func(string) (string, bool), depth int) string {
	var out strings.Builder
	for c.spend(costOfStep) {
		before, rest, found := strings.Cut(text, "$")
		if out.WriteString(before); !found || rest == "" || !c.spend(2*len(before)) {
			break
		}
		use, end := rest[:1], 1
		if use == "(" || use == "{" {
			for open := 1; open > 0 && end < len(rest); end++ {
				open += strings.Count("({", rest[end:end+1]) - strings.Count(")}", rest[end:end+1])
			}
			use = rest[1:max(1, end-1)]
		}
		value := "${_}"
		if depth < maxDepth/10 && c.spend(end) {
			value = c.makeValue(use, lookup, depth+1)
		}
		if text = rest[end:]; c.spend(2 * len(value)) {
			out.WriteString(value)
		}
	}
	c.spend(len(text))
	return out.String()
}

var notInName = lazy.Regexp(`\W`)

func (c *comparison) makeValue(use string, lookup func(string) (string, bool), depth int) string {
	function, rest, isCall := strings.Cut(use, " ")
	args := strings.SplitN(rest, ",", 10)
	expand := func(text string) string { return c.expandMake(text, lookup, depth) }
	switch last := args[len(args)-1]; {
	case use == "$":
		return "$"
	case !isCall:
		if value, isSet := lookup(expand(use)); isSet {
			return expand(value)
		}
		return "${" + notInName.ReplaceAllString(use, "_") + "}"
	case function == "shell":
		return "$( " + expand(rest) + ")"
	case function == "call":
		body, _ := lookup(strings.TrimSpace(args[0]))
		return c.expandMake(body, func(name string) (string, bool) {
			if n, err := strconv.Atoi(name); err == nil && 0 < n && n < len(args) {
				return strings.ReplaceAll(expand(args[n]), "$", "$$"), true
			}
			return lookup(name)
		}, depth)
	case function == "filter-out":
		return expand(last) + " --exclude=" + strings.Join(strings.Fields(strings.ReplaceAll(expand(args[0]), "%", "*")), ",")
	case among(function, "strip sort wildcard abspath realpath or"), function == "foreach" && len(args) == 3:
		return expand(last)
	case among(function, "info warning eval"):
		return ""
	}
	return "${_}"
}

var (
	makeIgnoresErrors = lazy.Regexp(`(^| )(-?[a-z]*i[a-z]*|--ignore-errors)( |$)`)
	makeRunsNothing   = lazy.Regexp(`(^| )(-[a-z]*[nt][a-z]*|--dry-run|--just-print|--touch)( |$)`)
)

// recipe returns what a target needs and runs, given the variables on make's command line.
func (t *tracer) recipe(file *taskFile, target *task, name string, f frame) (needs []string, steps []step) {
	lookup := func(variable string) (string, bool) {
		prefix, suffix, _ := strings.Cut(target.name, "%")
		for _, scope := range []map[string]string{f.overrides, target.variables, file.variables, {"@": name, "*": strings.TrimSuffix(strings.TrimPrefix(name, prefix), suffix)}} {
			if value, isSet := scope[variable]; isSet {
				return value, true
			}
		}
		return "", false
	}
	expand := func(text string) string {
		if file.kind == justfile {
			return justVariable.ReplaceAllString(text, "$${${1}_}")
		}
		return t.expandMake(text, lookup, 0)
	}
	setting := func(name string) string {
		value, _ := lookup(name)
		return expand(value)
	}
	lists := func(special string) (listed, all bool) {
		if rule := file.byName[special]; rule != nil {
			names := strings.Fields(expand(strings.Join(rule.needs, " ")))
			return slices.Contains(names, name), len(names) == 0
		}
		return false, false
	}
	needs = strings.Fields(strings.NewReplacer("(", " ", ")", " ").Replace(expand(strings.Join(target.needs, " "))))
	options := setting("SHELL") + " " + setting(".SHELLFLAGS")
	phony, _ := lists(".PHONY")
	upToDate := file.kind == makefileKind && !phony && len(needs) == 0 && len(t.below(resolve(path.Dir(file.path), name))) > 0
	if upToDate || makeRunsNothing.MatchString(setting("MAKEFLAGS")) || among(path.Base(setting("SHELL")), "true echo :") {
		return nil, nil
	}
	common := step{errexit: strings.Contains(options, " -e") || strings.Contains(options, "errexit"), pipefail: strings.Contains(options, "pipefail")}
	if listed, all := lists(".IGNORE"); listed || all || makeIgnoresErrors.MatchString(setting("MAKEFLAGS")) {
		common.lost = "`.IGNORE` or `make -i`"
	}
	for _, name := range optionVariables {
		if value := setting(name); value != "" {
			common.env = append(common.env, name+"="+value)
		}
	}
	for name, value := range file.variables {
		if file.kind == justfile && t.spend(costOfStep+len(value)) {
			common.env = append(common.env, name+"_="+value)
		}
	}
	oneShell := file.byName[".ONESHELL"] != nil || len(target.steps) > 0 && strings.HasPrefix(target.steps[0].text, "#!")
	var script []string
	for _, written := range target.steps {
		for line := range strings.Lines(strings.ReplaceAll(expand(written.text), "\\\n", " ")) {
			s := common
			s.at, s.text = written.at, strings.TrimLeft(line, "@+- \t")
			if written.condition != nil {
				s.guard = *written.condition
			}
			if strings.Contains(line[:len(line)-len(s.text)], "-") {
				s.lost = "a leading `-`"
			}
			if t.spend(4 * costOfNode) {
				steps, script = append(steps, s), append(script, s.text)
			}
		}
	}
	if oneShell && len(steps) > 0 {
		steps[0].text, steps = strings.Join(script, "\n"), steps[:1]
	}
	return needs, steps
}
