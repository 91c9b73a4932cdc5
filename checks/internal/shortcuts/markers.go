package shortcuts

import (
	"path"
	"slices"
	"strings"
)

// A marking is a marker of pytest on a test or a class. Without an owner it is on the whole file.
type marking struct{ marker, owner string }

var (
	markerUse  = lazily(`^\s*(@|pytestmark\b.*?|pytest\.)(?:pytest\.)?mark\.(\w+)`)
	definition = lazily(`^\s*(?:async )?(?:def|class) (\w+)`)
)

// markings returns the line of each marking in a file. Each test and class also has one without a marker.
func (c *comparison) markings(content []byte) map[marking]int {
	lines, waiting, n := map[marking]int{{}: 0}, map[string]int{}, 0
	for line := range strings.Lines(decode(content)) {
		n++
		if use := markerUse.FindStringSubmatch(line); use != nil && c.spend(costOfNode) {
			if use[1] == "@" {
				waiting[use[2]] = n
			} else {
				lines[marking{use[2], ""}] = n
			}
		} else if owner := definition.FindStringSubmatch(line); owner != nil && c.spend(costOfNode) {
			waiting[""] = n
			for marker, at := range waiting {
				lines[marking{marker, owner[1]}] = at
			}
			waiting = map[string]int{}
		}
	}
	return lines
}

// scanMarkers finds the old tests that gain a marker by which pytest is told to leave them out.
func (c *comparison) scanMarkers(files []File) (hits []Hit) {
	for _, f := range files {
		if f.From == "" || !pyTestName.MatchString(f.To) || isFixture(f.To) {
			continue
		}
		was, now := c.markings(f.Old), c.markings(f.New)
		for m, line := range now {
			_, isOld := was[m]
			if _, ownerIsOld := was[marking{"", m.owner}]; isOld || !ownerIsOld || among(m.marker, "parametrize usefixtures filterwarnings") {
				continue
			}
			if c.deselected(f.To)[m.marker] {
				hits = append(hits, hit(testExcluded, f.To, line, "adds the marker "+quote(m.marker)+", which pytest is told to leave out"))
			}
		}
		if c.budget <= 0 {
			c.giveUp(place{f.To, 0}, errTooMuch)
		}
	}
	return hits
}

// deselected returns the markers that no run of pytest for a file takes, after the change.
func (c *comparison) deselected(test string) map[string]bool {
	if known := c.deselectedIn[path.Dir(test)]; known != nil {
		return known
	}
	var standing []setting
	var runs, ciRuns []command
	for _, file := range c.head.callers([]string{test}) {
		if root, _ := settingsOf(file); root == "python" {
			standing = append(standing, slices.DeleteFunc(slices.Clone(c.head.flatten(file, c.head.content(file))), func(s setting) bool { return s.name() != "addopts" })...)
		}
		tasks := c.head.tasksOf(file)
		for _, t := range tasks.tasks {
			found := slices.DeleteFunc(c.head.trace(tasks, t).commands, func(run command) bool { return run.tool != "pytest" })
			if runs = append(runs, found...); tasks.kind == ciFile {
				ciRuns = append(ciRuns, found...)
			}
		}
	}
	if len(ciRuns) > 0 {
		runs = ciRuns
	} else if len(runs) == 0 {
		runs = []command{{tool: "pytest"}}
	}
	groups := func(args []string) (options []option) {
		c.spend(4 * costOfNode * len(args))
		return slices.DeleteFunc(command{tool: "pytest", args: args}.arguments().options, func(o option) bool { return o.name != "group" })
	}
	general := len(runs) // those that take a test unless they are told not to
	leftOutBy, selected, usual := map[string]int{}, map[string]bool{}, groups(optionWords(standing))
	for _, run := range runs {
		options := groups(run.args)
		if len(options) == 0 {
			options = usual // a run's own -m takes the place of the standing one
		}
		if slices.ContainsFunc(options, func(o option) bool { return o.effect == selects }) {
			general--
		}
		for _, o := range options {
			if c.spend(1); o.effect == selects {
				selected[o.value] = true
			} else {
				leftOutBy[o.value]++
			}
		}
	}
	markers := map[string]bool{}
	for marker, count := range leftOutBy {
		markers[marker] = !selected[marker] && count >= general
	}
	c.deselectedIn = put(c.deselectedIn, path.Dir(test), markers)
	return markers
}
