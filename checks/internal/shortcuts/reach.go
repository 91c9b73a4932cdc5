package shortcuts

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"exitcheck/text/lazy"
)

// A taskEdit is a task on both sides of the change, with the commands that it reaches on each.
type taskEdit struct {
	path, name string // after the change, if it is still there
	isCI       bool
	removed    bool
	base, head []command
}

// scanCommands finds the tasks that check less than they did.
func (c *comparison) scanCommands(files []File) (hits []Hit) {
	var changed []string
	for _, f := range files {
		if (mayHoldTasks(f.From, f.Before) || mayHoldTasks(f.To, f.After)) && c.changed[f.path()] && !c.sameScripts(f) {
			changed = append(changed, cmp.Or(f.From, f.To))
		}
	}
	if changed == nil {
		return nil
	}
	entries := c.entries(changed)
	// Many tasks reach one command. The nearest speaks for them.
	type finding struct {
		hits  []Hit
		depth int
	}
	findings := map[string]finding{}
	for _, e := range entries {
		if slices.ContainsFunc(wordsOf(e.name), manualWord.MatchString) {
			continue
		}
		for _, was := range e.base {
			if known, ok := findings[was.key()]; was.purpose != unknownPurpose && c.budget > 0 && (!ok || !escalates(known.hits) || was.depth < known.depth) {
				if found := c.judge(e, was, entries); escalates(found) || !ok && found != nil {
					findings[was.key()] = finding{found, was.depth}
				}
			}
		}
	}
	for found := range maps.Values(findings) {
		hits = append(hits, found.hits...)
	}
	return hits
}

func escalates(hits []Hit) bool {
	return slices.ContainsFunc(hits, func(h Hit) bool { return h.Level == Escalate })
}

// sameScripts reports whether a package's manifest changes in other ways only, as it does with most updates.
func (c *comparison) sameScripts(f File) bool {
	scripts := func(side *snapshot, content []byte) (text []string) {
		for _, s := range side.flatten(f.To, content) {
			if taskKey.MatchString(s.key) {
				text = append(text, s.written, s.value)
			}
		}
		return text
	}
	return f.From == f.To && kindOf(f.To) == packageFile && slices.Equal(scripts(c.base, f.Old), scripts(c.head, f.New))
}

// callers returns the files that may run some files or hold their settings: CI's, and those in the folders above.
func (s *snapshot) callers(files []string) (callers []string) {
	above := map[string]bool{}
	for _, file := range files {
		for folder := range folders(file) {
			above[folder] = true
		}
	}
	for _, file := range s.paths() {
		if s.spend(4) && (above[path.Dir(file)] || strings.HasPrefix(file, ".")) {
			if kind := kindOf(file); kind != noTasks && kind != shellFile && mayHoldTasks(file, s.files()[file]) {
				callers = append(callers, file)
			}
		}
	}
	s.load(callers...)
	return callers
}

// entries traces the tasks of the changed files, and of those that may call them.
func (c *comparison) entries(changed []string) (entries []*taskEdit) {
	paths := slices.Compact(slices.Sorted(slices.Values(append(c.base.callers(changed), changed...))))
	for _, from := range paths {
		to := c.destination(from)
		was, now := c.base.tasksOf(from), c.head.tasksOf(to)
		if c.isUnread(to) {
			continue
		}
		names := map[string]bool{}
		for _, t := range slices.Concat(was.tasks, now.tasks) {
			if names[t.name] || strings.HasPrefix(t.name, ".") && was.kind == makefileKind {
				continue
			}
			names[t.name] = true
			e := &taskEdit{path: cmp.Or(to, from), name: cmp.Or(t.name, path.Base(from)), isCI: kindOf(from) == ciFile, removed: now.byName[t.name] == nil}
			before := &tracer{}
			if old := was.byName[t.name]; old != nil && !strings.HasPrefix(path.Base(from), "action.") || old != nil && c.changed[from] {
				before = c.base.trace(was, old)
			}
			if e.base = before.commands; !e.removed {
				after := c.head.trace(now, now.byName[t.name])
				if e.head = after.commands; len(after.unparsed) > len(before.unparsed) && slices.ContainsFunc(e.base, command.checks) {
					c.giveUp(after.unparsed[len(after.unparsed)-1], errSyntax)
				}
			}
			entries = append(entries, e)
		}
	}
	return entries
}

var skipsEveryTest = lazy.Regexp(`^-D(skipTests|maven\.test\.skip)(=true)?$|^--no-run$`)

// judge returns the ways in which a task does less than one of its old commands did.
func (c *comparison) judge(e *taskEdit, was command, entries []*taskEdit) []Hit {
	if slices.ContainsFunc(was.args, skipsEveryTest.MatchString) {
		was.purpose = builds
	}
	hits, swallowed := c.cover(was, e, e.head)
	if !escalates(hits) || swallowed {
		return hits
	}
	if was.purpose == builds || c.goneProjects[path.Dir(e.path)] && e.removed || c.subjectIsGone(was) {
		return nil
	}
	own := purposeOf(e.name)
	if e.removed && (was.presumed || !e.isCI && !own.checks() || e.isCI && was.guard != "") {
		return nil
	}
	// A check may move to another task. But `test` must still run the tests, unless CI runs them from their new place.
	var moved, inCI bool
	var nearby []command
	for _, other := range entries {
		if other == e || !c.spend(len(other.head)) || e.isCI && !other.isCI || slices.ContainsFunc(wordsOf(other.name), manualWord.MatchString) {
			continue
		}
		if e.isCI && other.path == e.path || e.removed && !e.isCI {
			nearby = append(nearby, other.head...)
		}
		if now, _ := c.cover(was, other, other.head); !escalates(now) {
			before, _ := c.cover(was, other, other.base)
			moved, inCI = moved || escalates(before), inCI || other.isCI
		}
	}
	if pooled, _ := c.cover(was, e, slices.Concat(e.head, nearby)); nearby != nil && !escalates(pooled) {
		return pooled
	}
	switch isOwn := own.standsFor(was.purpose) || own == verifies || among(e.name, "ci all"); {
	case e.isCI || e.removed:
		if moved {
			return nil
		}
	case moved && inCI, !isOwn && (moved || inCI):
		return nil
	}
	return hits
}

// subjectIsGone reports whether the change removes all the files that a command checked, or the program itself with its folder.
func (c *comparison) subjectIsGone(was command) bool {
	held := c.matcher(was.arguments().files)
	var had, remains bool
	for _, file := range c.base.below(was.dir) {
		if held != nil && !remains && c.spend(1) && was.reads(file) && held(file) {
			had, remains = true, c.destination(file) != ""
		}
	}
	return had && !remains
}

// cover returns what some commands of a task fail to do of an old command's work, and whether they run it and lose its failure.
func (c *comparison) cover(was command, e *taskEdit, commands []command) (hits []Hit, swallowed bool) {
	if !c.spend(len(commands) + len(e.base)) {
		return nil, false
	}
	for _, now := range commands {
		if now.tool == was.tool && now.dir == was.dir && slices.Equal(now.args, was.args) && failureLost(was, now) == nil {
			return nil, false
		}
	}
	var same, others []command
	for _, now := range commands {
		c.spend(len(e.base))
		// A command that was there beside the old one does not take its place, unless it did the same work already.
		isOld := slices.ContainsFunc(e.base, func(old command) bool {
			return old.tool == now.tool && (old.dir == now.dir && slices.Equal(old.args, now.args) || old.tool != was.tool)
		})
		switch {
		case now.tool == was.tool && (now.checks() && !now.presumed || was.presumed || !was.checks()) && (!isOld || now.key() == was.key() || c.includes(now, was)):
			same = append(same, now)
		case !isOld && was.checks() && (now.standsFor(was.purpose) || now.purpose == unknownPurpose || now.purpose == verifies || was.presumed && now.checks()) && c.mayCheck(now):
			others = append(others, now)
		}
	}
	if hits, swallowed = c.compare(was, same); same != nil && (!escalates(hits) || swallowed) {
		return hits, swallowed
	}
	known := slices.DeleteFunc(slices.Clone(others), func(now command) bool {
		return !now.checks() || now.presumed || !was.presumed && !now.standsFor(was.purpose)
	})
	switch {
	case same != nil && len(known) > 0:
		if together, _ := c.compare(was, slices.Concat(same, known)); !escalates(together) {
			return together, false
		}
		return hits, false
	case same != nil:
		return hits, false
	case len(known) > 0:
		return c.compare(was, known)
	case others != nil:
		now := others[len(others)-1]
		if hits := failureLost(was, now); hits != nil {
			return hits, true
		}
		// Nothing shows that an unknown program checks, unless its name or its source says so, or the old one was as unknown.
		signal := ciSoftened
		saysItChecks := now.purpose == verifies && !now.presumed && was.purpose != runsTests && !slices.ContainsFunc(now.words, checkingOption.MatchString)
		if was.presumed || saysItChecks || now.file != "" && now.file != was.file {
			signal = checkReplaced
		}
		return []Hit{hit(signal, now.blame.path, now.blame.line, "runs "+now.String()+" in place of "+was.String())}, false
	}
	blame := e.path
	if !c.changed[blame] {
		blame = cmp.Or(c.destination(was.blame.path), was.blame.path)
	}
	return []Hit{hit(ciSoftened, blame, 0, "no longer runs "+was.String()+" in "+quote(e.name))}, false
}

// includes reports whether one command does all that another does, in the same folder and with the same settings.
func (c *comparison) includes(whole, part command) bool {
	settings := func(cmd command) []option {
		return slices.DeleteFunc(cmd.arguments().options, func(o option) bool { return o.effect != configures })
	}
	hits, _ := c.compare(part, []command{whole})
	return whole.dir == part.dir && hits == nil && slices.Equal(settings(whole), settings(part))
}

var mentionsCheck = lazy.Regexp(`(?i)assert|jest|vitest|mocha|node:test|pytest|unittest|spawn|exec|subprocess|lint|throw|raise|exit\([^0)]`)

// mayCheck reports whether a command may check anything. One of the repository's own programs must have some way to fail.
func (c *comparison) mayCheck(now command) bool {
	if now.file == "" {
		return now.tool != "exit"
	}
	content := c.head.content(now.file)
	return c.spend(len(content)) && len(content) <= maxScriptBytes && mentionsCheck.MatchString(decode(content))
}

// failureLost returns a hit if a failure of the old command counted, and that of the new one may not.
func failureLost(was, now command) []Hit {
	switch {
	case was.lost == "" && now.lost != "":
		return []Hit{hit(ciSoftened, now.blame.path, now.blame.line, "loses a failure of "+now.String()+" through "+now.lost)}
	case was.guard == "" && now.guard != "" && was.checks() && !was.presumed:
		return []Hit{hit(ciSoftened, now.blame.path, now.blame.line, "makes "+now.String()+" depend on "+quote(now.guard))}
	}
	return nil
}

// compare returns what some commands, taken together, fail to do of an old command's work.
func (c *comparison) compare(was command, commands []command) (hits []Hit, swallowed bool) {
	var whole, parts []command
	var notes []Hit
	var limits []option
	for _, now := range commands {
		found := failureLost(was, now)
		isPart := found == nil
		swallowed = swallowed || now.lost != "" && was.lost == ""
		if was.checks() {
			for _, w := range c.weakenings(was, now) {
				found = append(found, hit(w.signal, now.blame.path, now.blame.line, w.message))
				isPart = isPart && w.by.effect != forgives && w.by.effect != floor && w.by.effect != ceiling
				limits = append(limits, w.by)
			}
		}
		switch {
		case !escalates(found):
			whole, notes = append(whole, now), append(notes, found...)
		case hits == nil || len(found) < len(hits):
			hits = found
		}
		if isPart && !slices.ContainsFunc(parts, func(part command) bool { return c.spend(len(part.args)) && slices.Equal(part.args, now.args) }) {
			parts = append(parts, now)
		}
	}
	if whole != nil {
		if hits, swallowed = c.filesLost(was, whole, notes), swallowed && len(whole) < len(commands); !escalates(hits) || len(whole) == len(parts) {
			return hits, swallowed && escalates(hits)
		}
	}
	if len(parts) > 1 && mayAddUp(limits, len(parts)) {
		return []Hit{hit(checkReplaced, parts[0].blame.path, parts[0].blame.line, "splits "+was.String()+" into parts that may not add up to it")}, false
	}
	return hits, swallowed
}

// mayAddUp reports whether several runs with these limits may make a whole. Some names of tests, or some shards, never do.
func mayAddUp(limits []option, runs int) bool {
	has := func(e effect) bool { return slices.ContainsFunc(limits, func(o option) bool { return o.effect == e }) }
	if i := slices.IndexFunc(limits, func(o option) bool { return o.name == "shard" }); i >= 0 {
		_, count, _ := strings.Cut(limits[i].value, "/")
		shards, err := strconv.Atoi(count)
		return err != nil || runs >= shards
	}
	return has(selects) || has(selectsNames) && has(leavesOut) || has(runsLess) && slices.ContainsFunc(limits, func(o option) bool { return among(o.name, "lib doc bins") })
}

// filesLost returns a hit if the commands are given fewer files than the old one, and otherwise the notes.
func (c *comparison) filesLost(was command, commands []command, notes []Hit) []Hit {
	before, first := was.arguments(), commands[0]
	after := first.arguments()
	for _, now := range commands[1:] {
		a := now.arguments()
		after.files.in, after.uncertain = append(after.files.in, a.files.in...), after.uncertain || a.uncertain
		after.files.out = slices.DeleteFunc(after.files.out, func(p pathPattern) bool { return !slices.Contains(a.files.out, p) })
	}
	if !was.checks() || before.uncertain && after.uncertain && len(before.files.in) == len(after.files.in) && len(before.files.out) == len(after.files.out) {
		return notes
	}
	// Another tool may take its files from its settings, and a linter may be given the same ones in another way.
	if first.tool != was.tool && (was.purpose != runsTests || first.byName || was.byName) {
		return notes
	}
	switch lost := c.lostBetween(before.files, after.files, was.checker); {
	case lost.name == "":
		return notes
	case after.uncertain || lost.onlyText && len(commands) > 1 && lost.name == ".":
		return []Hit{hit(checkReplaced, first.blame.path, first.blame.line, "gives "+first.String()+" files that cannot be compared with the old ones")}
	default:
		return []Hit{hit(was.narrowing(), first.blame.path, first.blame.line, "leaves "+quote(lost.name)+" out of "+first.String())}
	}
}
