package shortcuts

import (
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"exitcheck/text/lazy"
)

// A settingsEdit is both versions of one file of settings.
type settingsEdit struct {
	File
	index      int
	base, head []setting
	was, now   map[int][]setting // those that each rule is about

	isStrict, withoutDefaults bool // after the change
}

// readSettings flattens the changed files of settings.
func (c *comparison) readSettings(files []File) (edits []settingsEdit) {
	for i, f := range files {
		if isVendored(f.path()) || isFixture(f.path()) || isSample(f.path()) || f.From == "" && (c.inNewProject(f.To) || c.bringsLinter(f.To)) {
			continue
		}
		edit := settingsEdit{File: f, index: i}
		if f.Before.IsFile() {
			edit.base = c.base.flatten(f.From, f.Old)
		}
		if f.After.IsFile() {
			edit.head = c.head.flatten(f.To, f.New)
		}
		if len(edit.base)+len(edit.head) > 0 && !c.isUnread(f.path()) {
			edit.was, edit.now = c.matchRules(edit.base), c.matchRules(edit.head)
			for _, s := range edit.head {
				edit.isStrict = edit.isStrict || s.name() == "strict" && strings.EqualFold(s.value, "true")
				edit.withoutDefaults = edit.withoutDefaults || s.key == "golangci linters disable_all" && s.value == "true" || s.key == "golangci linters default" && among(s.value, "none fast")
			}
			edits = append(edits, edit)
		}
	}
	return edits
}

// linters are the roots of the files that hold nothing but a linter's settings.
var linters = []string{"golangci", "eslint", "biome", "ruff", "pylint", "pyright", "clippy", "staticcheck", "revive"}

// bringsLinter reports whether a file holds the settings of a linter that the change is the first to run. There was nothing to loosen.
func (c *comparison) bringsLinter(settings string) bool {
	linter, _ := settingsOf(settings)
	if !slices.Contains(linters, linter) {
		return false
	}
	mentions := func(s *snapshot, paths []string) bool {
		paths = slices.DeleteFunc(slices.Clone(paths), func(file string) bool { return !c.spend(costOfNode) || file == settings || !mayFilter(file) })
		s.load(paths...)
		return slices.ContainsFunc(paths, func(file string) bool {
			content := s.content(file)
			return content == nil || !c.spend(len(content)) || strings.Contains(file, linter) || strings.Contains(decode(content), linter)
		})
	}
	changed := slices.DeleteFunc(slices.Collect(maps.Keys(c.changed)), func(file string) bool { return !c.head.has(file) })
	return mentions(c.head, changed) && !mentions(c.base, c.base.paths())
}

// scanSettings finds the settings that the change weakens.
func (c *comparison) scanSettings(files []File) []Hit {
	edits := c.readSettings(files)
	hits := c.scanLists(edits)
	var before, after, kept, keptAfter []mark // what must not be gained, and what must not be lost
	for _, edit := range edits {
		f := edit.File
		newRoot, _ := settingsOf(f.To)
		if root, _ := settingsOf(f.From); newRoot == "" && slices.Contains(linters, root) && !c.toolsAdded && !c.goneProjects[path.Dir(f.From)] {
			hits = append(hits, hit(linterLoosened, f.From, 0, "removes the linter's settings"))
		}
		base, head := edit.was, edit.now
		for i, rule := range settingRules {
			switch rule.direction {
			case gains, becomes:
				if rule.onlyNarrows && f.From == "" {
					break
				}
				before = append(before, edit.marks(i, base[i], "sets")...)
				after = append(after, edit.marks(i, head[i], "sets")...)
			case falls, rises:
				hits = append(hits, edit.compareNumbers(rule, base[i], head[i])...)
			case shrinks:
				if len(base[i]) == 0 || len(head[i]) == 0 {
					before = append(before, edit.marks(i, base[i], "sets")...)
					after = append(after, edit.marks(i, head[i], "sets")...)
					break
				}
				fallthrough
			case loses:
				if newRoot != "" {
					stays := slices.DeleteFunc(base[i], func(s setting) bool {
						return c.gone[s.value[strings.LastIndexAny(s.value, ":/")+1:]] || slices.Contains(noLongerLinters, s.value) || edit.stillOnByDefault(s)
					})
					kept = append(kept, edit.marks(i, stays, "drops")...)
				}
				keptAfter = append(keptAfter, edit.marks(i, head[i], "drops")...)
			}
		}
	}
	hits = append(hits, hitsOf(newMarks(before, after))...)
	for _, lost := range hitsOf(newMarks(keptAfter, kept)) {
		lost.Line = 0
		hits = append(hits, lost)
	}
	return hits
}

var partOfStrict = lazy.Regexp(` (strict\w+|noimplicit(any|this)|alwaysstrict|useunknown\w+|disallow_(untyped\w+|incomplete_defs|any_generics|subclassing_any)|` +
	`check_untyped_defs|no_implicit_\w+|warn_(unused_\w+|redundant_casts|return_any))$`)

// stillOnByDefault reports whether a setting needs no entry: it is one of golangci-lint's standard linters, or `strict` implies it.
func (edit settingsEdit) stillOnByDefault(s setting) bool {
	if partOfStrict.MatchString(s.key) {
		return edit.isStrict
	}
	standard := []string{"errcheck", "govet", "ineffassign", "staticcheck", "unused"}
	return s.key == "golangci linters enable" && slices.Contains(standard, s.value) && !edit.withoutDefaults
}

// matchRules returns the settings that each rule is about.
func (c *comparison) matchRules(settings []setting) map[int][]setting {
	matches := map[int][]setting{}
	for _, s := range settings {
		rules, known := c.rulesOfKey[s.key]
		if !known && !strings.Contains(s.key, "dependencies ") && c.spend(len(settingRules)+10*len(s.key)) {
			for i, rule := range settingRules {
				if rule.key.MatchString(s.key) {
					rules = append(rules, i)
				}
			}
			c.rulesOfKey[s.key] = rules
		}
		for _, i := range rules {
			rule := settingRules[i]
			if s.value == emptyList && rule.direction != listsFiles || rule.direction == gains && s.value == "false" {
				continue
			}
			if (rule.values == nil || rule.values.MatchString(s.value)) && (rule.direction != gains || !isHarmless(s.value, rule.checker)) && c.spend(4*costOfNode) {
				matches[i] = append(matches[i], s)
			}
		}
	}
	return matches
}

// name returns the last part of the key that says what is set.
func (s setting) name() string {
	key := strings.TrimSuffix(s.key, " level")
	return strings.TrimPrefix(key[strings.LastIndexByte(key, ' ')+1:], "extend_")
}

func (edit settingsEdit) marks(rule int, settings []setting, verb string) []mark {
	var marks []mark
	r := settingRules[rule]
	for _, s := range settings {
		key := strconv.Itoa(rule) + " " + s.name()
		// Where a rule lists values they are alike, as "off" and 0 are.
		if r.values == nil || r.direction == gains || r.direction == loses && !isLevel(s.value) {
			key += " " + s.value
		}
		marks = append(marks, mark{Hit: hit(r.signal, edit.path(), s.line, verb+" "+quote(s.name()+": "+s.value)), file: edit.index, key: key})
	}
	return marks
}

func isLevel(value string) bool {
	return slices.Contains([]string{"error", "2", "deny", "forbid", "warn", "true", "yes", "on", "1"}, strings.ToLower(value))
}

// compareNumbers reports a limit that moves the wrong way. A floor or a count of retries that is absent is zero.
func (edit settingsEdit) compareNumbers(rule settingRule, base, head []setting) []Hit {
	if len(edit.head) == 0 {
		return nil
	}
	number := func(s setting) float64 {
		n, _ := strconv.ParseFloat(strings.TrimSuffix(s.value, "%"), 64)
		return n
	}
	p := pairing[setting]{base: base, head: head}
	p.same(func(s setting) string { return s.key + "=" + s.value })
	p.same(setting.name)
	var hits []Hit
	for _, pair := range p.pairs {
		if was, now := number(pair[0]), number(pair[1]); rule.direction == falls && now < was || rule.direction == rises && now > was {
			hits = append(hits, hit(rule.signal, edit.path(), pair[1].line, "changes "+quote(pair[1].name())+" from "+quote(pair[0].value)+" to "+quote(pair[1].value)))
		}
	}
	for _, s := range p.base {
		if rule.direction == falls && number(s) > 0 {
			hits = append(hits, hit(rule.signal, edit.path(), 0, "drops "+quote(s.name()+": "+s.value)))
		}
	}
	for _, s := range p.head {
		if rule.signal == ciSoftened && number(s) > 0 {
			hits = append(hits, hit(rule.signal, edit.path(), s.line, "sets "+quote(s.name()+": "+s.value)))
		}
	}
	return hits
}
