package shortcuts

import (
	"slices"
	"strconv"
	"strings"
)

// A script is both versions of one target: a rule of a Makefile, a script of a package, a job, a shell file.
type script struct {
	path, target string
	base, head   []command
	checked      bool // the old version runs a check
}

// scanCommands finds the commands that check less than they did.
func scanCommands(files []File, edits []settingsEdit) []Hit {
	var scripts []*script
	for _, f := range files {
		if f.To != "" && !isVendored(f.To) && !isFixture(f.To) && !isSample(f.To) {
			scripts = append(scripts, byTarget(f.To, commandsInScript(f.From, f.Old), commandsInScript(f.To, f.New))...)
		}
	}
	for _, edit := range edits {
		if len(edit.head) > 0 {
			scripts = append(scripts, byTarget(edit.path, commandsInSettings(edit.base), commandsInSettings(edit.head))...)
		}
	}
	// A command that one script loses and another gains has moved.
	gained := map[string]int{}
	checkedBefore := map[string]bool{}
	for _, s := range scripts {
		for _, c := range s.head {
			gained[c.text]++
		}
		for _, c := range s.base {
			gained[c.text]--
			checkedBefore[s.path] = checkedBefore[s.path] || c.check != ""
		}
	}
	var hits []Hit
	for _, s := range scripts {
		hits = append(hits, s.compare(gained)...)
		for _, c := range s.head {
			if gained[c.text] > 0 && checkedBefore[s.path] && forgives.MatchString(c.text) && s.forgivenBy(c) {
				hits = append(hits, hit(ciSoftened, s.path, c.line, "hides a failure with "+quote(c.text)))
			}
		}
	}
	return hits
}

func byTarget(path string, base, head []command) []*script {
	var scripts []*script
	known := map[string]*script{}
	of := func(c command) *script {
		if known[c.target] == nil {
			known[c.target] = &script{path: path, target: c.target}
			scripts = append(scripts, known[c.target])
		}
		return known[c.target]
	}
	for _, c := range base {
		of(c).base = append(of(c).base, c)
	}
	for _, c := range head {
		of(c).head = append(of(c).head, c)
	}
	return scripts
}

// forgivenBy reports whether a command such as `set +e` reaches a check that was there before.
func (s *script) forgivenBy(c command) bool {
	return strings.Contains(c.text, "IGNORE") || strings.Contains(c.text, "MAKEFLAGS") || strings.HasPrefix(c.text, "SHELL") || s.checked
}

func (s *script) compare(gained map[string]int) []Hit {
	var lost, added []command
	replaced := false
	here := map[string]int{}
	for _, c := range s.head {
		here[c.text]++
	}
	for _, c := range s.base {
		here[c.text]--
	}
	for _, c := range s.base {
		s.checked = s.checked || c.check != ""
		if here[c.text] < 0 && c.check != "" {
			lost = append(lost, c)
		}
	}
	for _, c := range s.head {
		if here[c.text] <= 0 {
			continue
		}
		onlyLints := c.check == "lint" && !strings.ContainsAny(c.text, ";&|")
		replaced = replaced || !onlyLints && !inert.MatchString(c.text) && !checksNothing.MatchString(c.text)
		// A new command beside the old ones takes nothing from them.
		if c.check != "" && (len(lost) > 0 || c.always) {
			added = append(added, c)
		}
	}
	hits := compareMarks(s.marks(softeners, lost, "adds"), s.marks(softeners, added, "adds"))
	if len(added) > 0 {
		hits = append(hits, s.lostSafeguards(lost, added)...)
	}
	if !slices.ContainsFunc(s.base, func(c command) bool { return c.masked }) {
		for _, c := range s.head {
			if c.masked && (len(lost) > 0 || here[c.text] == 0) {
				hits = append(hits, hit(ciSoftened, s.path, c.line, "loses a failure in a pipe without `pipefail` in "+quote(c.text)))
			}
		}
	}
	isMain := slices.Contains([]string{"test", "lint", "check"}, strings.TrimPrefix(s.target, "npm scripts "))
	if !replaced && (len(s.head) > 0 || isMain) {
		remains := map[string]bool{}
		for _, c := range s.head {
			remains[c.check] = true
		}
		for _, c := range lost {
			if !remains[c.check] && !c.always && gained[c.text] < 0 {
				hits = append(hits, hit(ciSoftened, s.path, 0, "no longer runs "+quote(c.text)))
			}
		}
	}
	stops := func(c command) bool { return stopsOnError.MatchString(c.text) }
	if s.checked && s.target == "" && slices.ContainsFunc(s.base, stops) && !slices.ContainsFunc(s.head, stops) {
		hits = append(hits, hit(ciSoftened, s.path, 0, "no longer stops at a failure, as `set -e` made it"))
	}
	return hits
}

func (s *script) lostSafeguards(lost, added []command) []Hit {
	var hits []Hit
	for _, dropped := range compareMarks(s.marks(safeguards, added, "drops"), s.marks(safeguards, lost, "drops")) {
		dropped.Line = added[0].line
		hits = append(hits, dropped)
	}
	if was, now := floor(lost), floor(added); 0 <= now && now < was {
		hits = append(hits, hit(coverageLowered, s.path, added[0].line, "lowers the floor from "+strconv.Itoa(was)+" to "+strconv.Itoa(now)))
	}
	return hits
}

// floor returns the coverage that the commands demand, or -1.
func floor(commands []command) int {
	for _, c := range commands {
		if match := coverageFloor.FindStringSubmatch(c.text); match != nil {
			percent, _ := strconv.Atoi(match[1])
			return percent
		}
	}
	return -1
}

// marks returns one mark for each distinct match in the commands.
func (s *script) marks(table []softener, commands []command, verb string) []mark {
	var marks []mark
	seen := map[string]bool{}
	for _, c := range commands {
		for _, soft := range table {
			if soft.tool != nil && !soft.tool.MatchString(c.text) {
				continue
			}
			for _, match := range soft.added.FindAllString(c.text, -1) {
				if key := spelling.Replace(match); !seen[key] {
					seen[key] = true
					marks = append(marks, mark{Hit: hit(soft.signal, s.path, c.line, verb+" "+quote(match)+" in "+quote(c.text)), key: key})
				}
			}
		}
	}
	return marks
}

// spelling removes what may differ between two ways to write one option.
var spelling = strings.NewReplacer(" ", "", "=", "", `"`, "", "'", "")
