package shortcuts

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"exitcheck/change"
	"exitcheck/formats/shell"
	"exitcheck/text/lazy"
)

// A task is a way in to some commands: a target of a Makefile, a script of a package, a job in CI, a shell script.
type task struct {
	name      string
	at        place
	needs     []string
	steps     []step
	variables map[string]string // in a Makefile, those of this target
}

// A step is text for one shell, or the use of an action.
type step struct {
	at                place
	name, text, uses  string
	dir               string
	env               []string
	errexit, pipefail bool
	lost, guard       string  // as in a frame
	condition         *string // in a Makefile, the ifeq that holds it
	shell             string  // in CI, the command that is given its text
}

// A taskFileKind says how a file's tasks are written and called.
type taskFileKind uint8

const (
	noTasks taskFileKind = iota
	shellFile
	makefileKind
	justfile
	packageFile
	ciFile
	otherTasks
)

// A taskFile is a file that holds tasks.
type taskFile struct {
	path      string
	kind      taskFileKind
	tasks     []*task
	byName    map[string]*task
	variables map[string]string
}

func (file *taskFile) define(name string, at place) *task {
	if file.byName[name] == nil {
		file.byName = put(file.byName, name, &task{name: name, at: at})
		file.tasks = append(file.tasks, file.byName[name])
	}
	return file.byName[name]
}

// kindOf returns what kind of tasks a file's name says that it holds.
func kindOf(file string) taskFileKind {
	name := strings.ToLower(path.Base(file))
	switch root, _ := settingsOf(file); {
	case among(name, "makefile gnumakefile") || path.Ext(name) == ".mk" || strings.HasPrefix(name, "makefile.") && root == "":
		return makefileKind
	case among(name, "justfile .justfile"):
		return justfile
	case root == "npm":
		return packageFile
	case root == "ci" || name == "jenkinsfile":
		return ciFile
	case among(root, "tasks python precommit") || name == "noxfile.py":
		return otherTasks
	case among(path.Ext(name), ".sh .bash"), path.Ext(name) == "" && inFolder(file, "scripts", "script", "ci", "hack"):
		return shellFile
	}
	return noTasks
}

func isScript(file string) bool { return kindOf(file) != noTasks }

// mayHoldTasks also holds for a file that only its first line shows to be a script.
func mayHoldTasks(file string, entry change.Entry) bool {
	return entry.IsFile() && !isVendored(file) && !isFixture(file) && !isSample(file) &&
		(isScript(file) || path.Ext(file) == "" && (entry.Mode == change.Executable || purposeOf(path.Base(file)).checks()))
}

var (
	shebang      = lazy.Regexp(`^#!.*`)
	shellShebang = lazy.Regexp(`\b(?:ba|z|da|k)?sh\b(.*)`)
)

// startsShell reports whether a file without an extension may be a script, and not a compiled program.
func startsShell(content []byte) bool {
	return !slices.Contains(content[:min(len(content), maxKey)], 0)
}

// tasksOf reads a file's tasks. It finds none in a file that is absent, too large, or of no kind that is read.
func (s *snapshot) tasksOf(name string) *taskFile {
	if kindOf(name) == ciFile { // which, unlike a Makefile, includes no other file
		s = s.reader(name)
	}
	if file := s.taskFiles[name]; file != nil {
		return file
	}
	file := &taskFile{path: name, kind: kindOf(name)}
	s.taskFiles[name] = file
	if !s.has(name) || file.kind == noTasks && (path.Ext(name) != "" || !startsShell(s.content(name))) {
		return file
	}
	if _, flatten := settingsOf(name); flatten != nil && file.kind != noTasks {
		s.readTasks(file, s.flatten(name, s.content(name)))
		return file
	}
	text, ok := s.read(name, s.content(name))
	switch {
	case !ok:
	case file.kind == makefileKind || file.kind == justfile:
		s.readMakefile(file)
	case file.kind == shellFile || file.kind == noTasks:
		first := shebang.FindAllString(text, 1)
		if file.kind = noTasks; first != nil && !shellShebang.MatchString(first[0]) {
			break
		}
		whole := step{at: place{name, 1}, text: text}
		if first != nil {
			whole.errexit = strings.Contains(shellShebang.FindStringSubmatch(first[0])[1], " -e")
		}
		file.kind, file.define("", whole.at).steps = shellFile, []step{whole}
	case path.Base(name) == "noxfile.py":
		s.readCalls(file, &outline{source: lex(text, python.syntax)}, at(`\.`, "run", `\(`))
	case strings.EqualFold(path.Base(name), "jenkinsfile"):
		s.readCalls(file, &outline{source: lex(text, java.syntax)}, at("", "sh", ""))
	}
	return file
}

// readCalls reads the commands that code runs through a function, as session.run("pytest", "-q") does.
func (s *snapshot) readCalls(file *taskFile, o *outline, call pattern) {
	name := ""
	for _, i := range o.find(call, at("", "def", "")) {
		if o.token(i) == "def" {
			if o.is(i-1, newline) && o.indent(i-1) == 0 {
				name = o.token(i + 1)
			}
			continue
		}
		var words []string
		run := step{at: place{file.path, o.tokens[i].line}, errexit: true}
		for j := i + 1; j <= min(o.mate(i+1), i+reach); j++ {
			if argument := o.written(j, j); o.is(j, literal) && s.spend(2*len(argument)) {
				words = append(words, argument)
			} else if among(argument, "success_codes returnStatus") {
				run.lost = quote(argument)
			}
		}
		if run.text = strings.Join(words, " "); len(words) == 1 {
			run.text = unquote(run.text)
		}
		if t := file.define(name, run.at); s.spend(4 * costOfNode) {
			t.steps = append(t.steps, run)
		}
	}
}

var (
	// taskKey splits a setting's key into a task's name and what is said of the task.
	taskKey = lazy.Regexp(`^(?:npm (?:scripts|tasks)|(?:ci|tasks)(?: jobs| tasks| commands)?|precommit|python tool (?:(?:poe|taskipy|pixi) tasks|pdm scripts|hatch envs \S+ scripts|tox(?: env)?)|python) (\S+)(.*)$`)
	// In CI these are said of the whole file.
	fileKey = lazy.Regexp(`^(?:ci|tasks) (?:on|env|variables|vars|defaults|set)\b`)
	envKey  = lazy.Regexp(` (?:env|environment|variables|vars) \S+$`)

	template    = lazy.Regexp(`\$?\{\{\s*(?:env\.|\.)?([\w.-]*).*?\}\}`)
	toxArgument = lazy.Regexp(`\{posargs:?([^{}]*)\}`)
	neverHolds  = lazy.Regexp(`^(\$\{\{ *)?(false|0|never)( *&&.*| *\}\})?$|&& *false( *\}\})?$`)
	// Such a condition chooses among the legs of a matrix, waits for other steps, or spares forks, drafts and bots.
	usualCondition = lazy.Regexp(`\|\||\b(matrix|runner|needs|steps)\.|^(always|on_success|true)$|always\(\)|! *cancelled|success\(\)|repository|draft|'pull_request'|(actor|login) *!=`)
	// Such a condition holds for only some changes, whatever else it says.
	selectsChanges = lazy.Regexp(`^manual$|event_name *== *'(schedule|workflow_dispatch|release|push)'|event_name *!= *'pull_request'|github\.(ref|ref_name|head_ref) *==|\bvars\.|\.labels\b`)
)

// readTasks finds the tasks among a file's settings. What is said of the file, of a task
// or of one item in a list of steps holds for the commands within it.
func (s *snapshot) readTasks(file *taskFile, settings []setting) {
	type scope struct {
		task string
		item int
	}
	described, matrix := map[scope]step{}, map[string][]string{}
	var commands []setting
	var triggers []string
	for _, setting := range s.withInputs(settings) {
		match := taskKey.FindStringSubmatch(setting.key)
		if match == nil {
			continue
		}
		where, field := scope{match[1], setting.item}, setting.name()
		if fileKey.MatchString(setting.key) {
			where = scope{}
		}
		d := described[where]
		switch {
		case match[1] == "on":
			triggers = append(triggers, match[2]+" "+setting.value)
		case envKey.MatchString(setting.key) && !strings.HasPrefix(setting.key, "python"):
			d.env = append(d.env, setting.written+"="+template.ReplaceAllString(setting.value, "$$_"))
		case strings.Contains(match[2], " matrix "):
			key := match[1] + " " + field
			if matrix[key] = append(matrix[key], setting.value); strings.Contains(match[2], " include ") {
				matrix[key] = append(matrix[key], "${_}") // other legs may lack it
			}
		case strings.Contains(match[2], " with ") && !among(field, "run command args"):
		case among(field, "continue_on_error continueonerror allow_failure ignore_error ignore_outcome"):
			if !among(strings.ToLower(setting.value), "false no 0") && !strings.Contains(setting.value, "matrix.") {
				d.lost = quote(setting.written)
			}
		case field == "if" || field == "when" || field == "stages" && setting.value == "manual":
			if neverHolds.MatchString(setting.value) || !usualCondition.MatchString(setting.value) || selectsChanges.MatchString(setting.value) && !strings.Contains(setting.value, "||") {
				d.guard = setting.value
			}
		case among(field, "working_directory dir"):
			d.dir = setting.value
		case field == "name" && setting.item > 0:
			d.name = setting.value
		case field == "args" && file.kind == ciFile:
			d.text = setting.value
		case among(field, "shell set") && !strings.HasPrefix(setting.key, "python"):
			if strings.Contains(setting.value, "{0}") {
				d.shell = setting.value
			}
			d.pipefail = d.pipefail || among(setting.value, "bash pwsh") || strings.Contains(setting.value, "pipefail")
		case among(field, "run script before_script bash cmd cmds command commands shell uses task deps id entry"),
			match[2] == "" && (file.kind == packageFile || among(strings.Fields(setting.key)[1], "tool tasks")):
			commands = append(commands, setting)
		}
		described[where] = d
	}
	whole := described[scope{}]
	if len(triggers) > 0 && !slices.ContainsFunc(triggers, everyChange.MatchString) {
		whole.guard = "on:" + triggers[0]
	}
	whole.pipefail = whole.pipefail || strings.Contains(file.path, "gitlab") || strings.Contains(file.path, "circleci")
	for i, c := range commands {
		match, field := taskKey.FindStringSubmatch(c.key), c.name()
		name, run := match[1], step{at: place{file.path, c.line}, errexit: file.kind != packageFile}
		for _, d := range []step{whole, described[scope{name, 0}], described[scope{name, c.item}]} {
			run.name, run.dir, run.lost, run.guard = d.name, cmp.Or(d.dir, run.dir), cmp.Or(d.lost, run.lost), cmp.Or(d.guard, run.guard)
			if run.pipefail = run.pipefail || d.pipefail; neverHolds.MatchString(d.guard) || !s.spend(costOfStep*len(d.env)) {
				field = ""
			}
			if words := strings.Fields(d.shell[:min(len(d.shell), maxKey)]); len(words) > 0 {
				run.errexit = strings.Contains(shell.ParseInvocation(words[1:]).Letters, "e")
				if among(programName(words[0]), utilities) {
					run.guard = "shell: " + d.shell
				}
			}
			run.env, run.text = append(run.env, d.env...), d.text
		}
		if match[2] == "" {
			name = c.written
		} else if name == "testenv" {
			name += strings.TrimSuffix(match[2], " commands")
		}
		t := file.define(name, run.at)
		switch isPython := strings.HasPrefix(c.key, "python"); {
		case field == "", match[2] != "" && (field == "id" && file.kind == ciFile || field == "deps" && isPython):
			continue
		case match[2] != "" && among(field, "task deps") && file.kind != ciFile:
			run.text = "task " + c.value
		case match[2] != "" && among(field, "uses id"):
			run.uses = c.value
		case isPython && c.item > 0 && i > 0 && commands[i-1].item == c.item && len(t.steps) > 0: // a command as a list of words
			if last := &t.steps[len(t.steps)-1]; s.spend(len(last.text)) {
				last.text += ` "` + c.value + `"`
			}
			continue
		case isPython:
			if run.text = toxArgument.ReplaceAllString(strings.TrimLeft(c.value, "- "), "$1"); strings.HasPrefix(strings.TrimSpace(c.value), "-") {
				run.lost = "a leading `-`"
			}
		default:
			if run.text = c.value; file.kind == packageFile && path.Base(file.path) == "package.json" {
				t.steps = nil // of two scripts with one name, the last counts
			}
		}
		for _, text := range s.legs(run.text, func(key string) []string { return matrix[child(name, key)] }) {
			if run.text = text; s.spend(4*costOfNode + len(text)) {
				t.steps = append(t.steps, run)
			}
		}
	}
}

// withInputs writes the default of each input of an action in the place of its uses.
func (s *snapshot) withInputs(settings []setting) []setting {
	defaults := map[string]string{}
	for _, input := range settings {
		if names := strings.Fields(input.key); len(names) == 4 && names[1] == "inputs" && names[3] == "default" {
			defaults["ci inputs."+names[2]] = input.value
		}
	}
	settings = slices.Clone(settings)
	for i := 0; i < len(settings) && len(defaults) > 0; i++ {
		settings[i].value = template.ReplaceAllStringFunc(settings[i].value, func(use string) string {
			if value, isSet := defaults[child("ci", template.FindStringSubmatch(use)[1])]; isSet && settings[i].name() != "if" && s.spend(2*len(value)) {
				return value
			}
			return use
		})
	}
	return settings
}

// everyChange matches the triggers of a workflow that runs before a change is merged.
var everyChange = lazy.Regexp(`^ ?(pull_request|merge_group|workflow_call|push( branches(_ignore .*| .*\*.*)| paths.*)? ?$)`)

// legs returns a step's text as shell, once for each value of the first variable of the matrix that it uses.
func (s *snapshot) legs(text string, valuesOf func(key string) []string) (legs []string) {
	key, values := "", []string{""}
	for _, use := range template.FindAllString(text, maxLoopRuns) {
		if name, ok := strings.CutPrefix(template.FindStringSubmatch(use)[1], "matrix."); ok && key == "" && len(valuesOf(name)) > 0 {
			key, values = "matrix."+name, slices.Compact(slices.Sorted(slices.Values(valuesOf(name))))
		}
	}
	for _, value := range values {
		if !s.spend(len(text) + costOfStep) {
			break
		}
		legs = append(legs, template.ReplaceAllStringFunc(text, func(use string) string {
			name := template.FindStringSubmatch(use)[1]
			if name == key && s.spend(len(value)) {
				return template.ReplaceAllString(value, "$${_}")
			}
			return "${" + cmp.Or(notInName.ReplaceAllString(name, "_"), "_") + "}"
		}))
	}
	return legs
}
