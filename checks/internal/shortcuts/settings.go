package shortcuts

import (
	"path"
	"slices"
	"strconv"
	"strings"
)

// A settingsEdit is both versions of one file of settings.
type settingsEdit struct {
	file       int
	path       string
	base, head []setting
}

// readSettings flattens the changed files of settings, and reports those that cannot be read.
func readSettings(files []File, whole survey) (edits []settingsEdit, hits []Hit) {
	for i, f := range files {
		if isVendored(f.path()) || isFixture(f.path()) || isSample(f.path()) || f.From == "" && whole.inNewProject(f.To) {
			continue
		}
		edit := settingsEdit{file: i, path: f.path()}
		if root, read := settingsOf(f.From); read != nil && f.Before.IsFile() {
			// Where the base cannot be read, all that the head holds is new.
			edit.base, _ = read(root, decode(f.Old))
		}
		if root, read := settingsOf(f.To); read != nil && f.After.IsFile() {
			var err error
			if edit.head, err = read(root, decode(f.New)); err != nil {
				hits = append(hits, hit(settingsUnreadable, f.To, 0, "cannot be judged: "+quote(err.Error())))
				continue
			}
		}
		if len(edit.base)+len(edit.head) > 0 {
			edits = append(edits, edit)
		}
	}
	return edits, hits
}

// linters are the roots of the files that hold nothing but a linter's settings.
var linters = []string{"golangci", "eslint", "biome", "ruff", "pylint", "pyright", "clippy", "staticcheck", "revive"}

// scanSettings finds the settings that the change weakens.
func scanSettings(files []File, edits []settingsEdit, whole survey) []Hit {
	var hits []Hit
	var before, after, kept, keptAfter []mark // what must not be gained, and what must not be lost
	for _, edit := range edits {
		f := files[edit.file]
		newRoot, _ := settingsOf(f.To)
		if root, _ := settingsOf(f.From); newRoot == "" && slices.Contains(linters, root) && !whole.toolsAdded && !whole.goneProjects[path.Dir(f.From)] {
			hits = append(hits, hit(linterLoosened, f.From, 0, "removes the linter's settings"))
		}
		base, head := matchRules(edit.base), matchRules(edit.head)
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
						return whole.gone[s.value[strings.LastIndexAny(s.value, ":/")+1:]] || slices.Contains(noLongerLinters, s.value) || edit.stillOnByDefault(s)
					})
					kept = append(kept, edit.marks(i, stays, "drops")...)
				}
				keptAfter = append(keptAfter, edit.marks(i, head[i], "drops")...)
			}
		}
	}
	hits = append(hits, compareMarks(before, after)...)
	for _, lost := range compareMarks(keptAfter, kept) {
		lost.Line = 0
		hits = append(hits, lost)
	}
	return hits
}

// stillOnByDefault reports whether a setting enables one of golangci-lint's standard linters, which need no entry.
func (edit settingsEdit) stillOnByDefault(s setting) bool {
	withoutDefaults := func(s setting) bool {
		return s.key == "golangci linters disable_all" && s.value == "true" || s.key == "golangci linters default" && (s.value == "none" || s.value == "fast")
	}
	standard := []string{"errcheck", "govet", "ineffassign", "staticcheck", "unused"}
	return s.key == "golangci linters enable" && slices.Contains(standard, s.value) && !slices.ContainsFunc(edit.head, withoutDefaults)
}

// matchRules returns the settings that each rule is about.
func matchRules(settings []setting) map[int][]setting {
	matches := map[int][]setting{}
	rulesOfKey := map[string][]int{}
	for _, s := range settings {
		rules, known := rulesOfKey[s.key]
		if !known && !strings.Contains(s.key, "dependencies ") {
			for i, rule := range settingRules {
				if rule.key.MatchString(s.key) {
					rules = append(rules, i)
				}
			}
			rulesOfKey[s.key] = rules
		}
		for _, i := range rules {
			rule := settingRules[i]
			if (rule.values == nil || rule.values.MatchString(s.value)) && (rule.direction != gains || s.value != "" && !rule.isHarmless(s.value)) {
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
		marks = append(marks, mark{Hit: hit(r.signal, edit.path, s.line, verb+" "+quote(s.name()+": "+s.value)), file: edit.file, key: key})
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
			hits = append(hits, hit(rule.signal, edit.path, pair[1].line, "changes "+quote(pair[1].name())+" from "+quote(pair[0].value)+" to "+quote(pair[1].value)))
		}
	}
	for _, s := range p.base {
		if rule.direction == falls && number(s) > 0 {
			hits = append(hits, hit(rule.signal, edit.path, 0, "drops "+quote(s.name()+": "+s.value)))
		}
	}
	for _, s := range p.head {
		if rule.signal == ciSoftened && number(s) > 0 {
			hits = append(hits, hit(rule.signal, edit.path, s.line, "sets "+quote(s.name()+": "+s.value)))
		}
	}
	return hits
}
