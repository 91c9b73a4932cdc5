package shortcuts

import (
	"path"
	"slices"
	"strings"

	"exitcheck/text/lazy"
)

// scanLists compares the settings that choose what a tool checks: its lists of files, and its standing options.
func (c *comparison) scanLists(edits []settingsEdit) (hits []Hit) {
	for i, rule := range settingRules {
		if rule.direction != listsFiles && rule.direction != listsMembers && rule.direction != listsOptions {
			continue
		}
		// Settings may move to another file of their folder.
		movedOut, movedIn := map[string][]setting{}, map[string][]setting{}
		for _, edit := range edits {
			if folder := path.Dir(edit.path()); edit.now[i] == nil {
				movedOut[folder] = append(movedOut[folder], edit.was[i]...)
			} else if edit.was[i] == nil {
				movedIn[folder] = append(movedIn[folder], edit.now[i]...)
			}
		}
		for _, edit := range edits {
			folder, was, now := path.Dir(edit.path()), edit.was[i], edit.now[i]
			if rule.inBlocks {
				was = withoutExceptions(was, edit.base)
			}
			switch {
			case rule.inBlocks && (len(was) == 0 || now == nil), was == nil && now == nil, edit.To == "" && movedIn[folder] == nil:
				continue
			case was == nil && (movedOut[folder] != nil || edit.From == "" && rule.choosesLittle(edit.To)):
				continue
			case now == nil:
				now = movedIn[folder]
			}
			if !c.spend(costOfNode * (len(was) + len(now))) {
				return nil
			} else if rule.direction == listsOptions {
				hits = append(hits, c.compareOptions(rule, edit.path(), was, now)...)
			} else if lost := c.lostBetween(rule.selection(edit.From, was), rule.selection(edit.path(), now), rule.checker); lost.name != "" {
				list := slices.Concat(now, was)[0]
				hits = append(hits, hit(rule.signal, edit.path(), firstLine(edit.now[i]), "leaves "+quote(lost.name)+" out of "+quote(list.name())))
			}
		}
	}
	return hits
}

// withoutExceptions leaves out the lists of the blocks that turn rules off, which may shrink.
func withoutExceptions(list, all []setting) []setting {
	excepts := map[int]bool{}
	for _, s := range all {
		excepts[s.item] = excepts[s.item] || among(s.value, "off 0")
	}
	return slices.DeleteFunc(slices.Clone(list), func(s setting) bool { return excepts[s.item] })
}

func firstLine(settings []setting) int {
	if len(settings) == 0 {
		return 0
	}
	return settings[0].line
}

// secondSettings matches a name such as vitest.e2e.config.ts, which a runner reads only when it is told to.
var secondSettings = lazy.Regexp(`[.-]\w+\.config\.|config[.-]\w+\.`)

// choosesLittle reports whether a new file of settings may list what it likes, since nothing was checked without it.
func (r settingRule) choosesLittle(file string) bool {
	return r.purpose != runsTests || secondSettings.MatchString(path.Base(file)) || strings.HasPrefix(path.Base(file), "playwright")
}

// selection reads a list of paths. A tool that has no list checks its whole folder, and a workspace has no members.
func (r settingRule) selection(file string, list []setting) (s selection) {
	dir := path.Dir(file)
	for _, item := range list {
		switch pattern, isNegated := strings.CutPrefix(item.value, "!"); {
		case pattern == "." && r.direction == listsMembers: // the root needs no entry
		case !isNegated && item.name() != "exclude":
			if item.name() == "path" && path.Ext(pattern) == ".json" { // another project's settings
				pattern = path.Dir(pattern)
			}
			s.in = append(s.in, pathPattern{dir, strings.TrimPrefix(pattern, "/")})
		case pattern == emptyList:
		case !isHarmless(strings.TrimPrefix(pattern, "!"), r.checker):
			s.out = append(s.out, pathPattern{dir, pattern})
		}
	}
	if s.in == nil && r.direction == listsFiles {
		s.in = []pathPattern{{dir, "."}}
	}
	return s
}

// compareOptions judges the options that hold for every run of a tool as those of one command.
func (c *comparison) compareOptions(rule settingRule, file string, was, now []setting) []Hit {
	commandOf := func(list []setting) command {
		run := command{checker: rule.checker, tool: rule.tool, dir: path.Dir(file), blame: place{file, firstLine(list)}}
		run.args = optionWords(list)
		run.words = append([]string{rule.tool}, run.args...)
		return run
	}
	hits, _ := c.compare(commandOf(was), []command{commandOf(now)})
	return hits
}

// optionWords splits options that are given as one text, or as a list.
func optionWords(list []setting) (words []string) {
	for _, item := range list {
		if len(list) > 1 && !strings.HasPrefix(item.value, "-") {
			words = append(words, item.value) // the value of the item before
		} else {
			words = append(words, splitOptions(item.value)...)
		}
	}
	return words
}
