package shortcuts

import (
	"path"
	"slices"
)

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
