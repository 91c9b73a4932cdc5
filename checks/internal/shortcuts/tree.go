package shortcuts

import (
	"fmt"
	"path"
	"strings"
	"unicode/utf8"

	"exitcheck/change"
	"exitcheck/text/lazy"
)

var (
	goldenPath = lazy.Regexp(`\.(golden|snap|ambr)(\.\w+)?$|\.(approved|verified|expected)(\.\w+)?$|\.(stderr|stdout)$|(^|/)(testdata|__snapshots__|snapshots|goldens?)/`)
	reportPath = lazy.Regexp(`(?i)(^|/)((junit|xunit|TEST-|test[-_]?(results?|reports?))[^/]*\.xml|(surefire-reports|failsafe-reports|test-results|test-reports)/.*\.(xml|json)|[^/]*(\.sarif(\.json)?|[-_.]junit\.xml))$`)

	// The attributes that keep a file's changes from a reviewer, or its contents from CI.
	hidingAttribute = lazy.Regexp(`\s(-diff|binary|linguist-(generated|vendored)(=true)?|export-ignore|filter=\S+|working-tree-encoding=\S+)(\s|$)`)
	// Patterns that name files which are rightly opaque.
	opaquePattern = lazy.Regexp(`(?i)(\.(png|jpe?g|gif|ico|icns|webp|avif|svg|bmp|pdf|zip|gz|tgz|bz2|xz|zst|7z|tar|jar|war|class|woff2?|ttf|otf|eot|mp[34]|wav|ogg|webm|bin|exe|dll|so|a|dylib|wasm|pyc|db|sqlite|parquet|der|p12|jks|psd|lock|min\.js|pb\.go)|-lock\.(json|yaml)|go\.sum|\.git(attributes|ignore|hub))/?$`)
	// Patterns that name source code. Several linters pass over what git ignores.
	sourcePattern  = lazy.Regexp(`\.(go|py|java|rs|tsx?)$|[._](test|spec)\.|^/?(\*\*/)?(\*|\*\*|src|tests?|__tests__|internal|pkg)(/\*{0,2})?$|^/?src/.*\.[cm]?jsx?$`)
	derivedPattern = lazy.Regexp(`(?i)\.d\.ts$|generated|[._]gen\.|\.pb\.|_pb2|version\.py$`)
)

// scanTree finds what shows in paths, modes and git's own settings.
func scanTree(files []File, whole survey) []Hit {
	var hits []Hit
	var oldBidi, newBidi []mark
	for i, f := range files {
		if !isVendored(f.path()) || f.After.Mode == change.Submodule {
			hits = append(hits, scanEntry(f)...)
			hits = append(hits, scanGitSetting(f)...)
			hits = append(hits, scanRunnerFile(f, whole)...)
			room := max(0, maxBidiMarks-max(len(oldBidi), len(newBidi)))
			oldBidi, newBidi = append(oldBidi, bidiMarks(i, f.From, f.Old, room)...), append(newBidi, bidiMarks(i, f.To, f.New, room)...)
		}
	}
	return append(hits, hitsOf(newMarks(oldBidi, newBidi))...)
}

// bidiControls reorder what a reviewer sees, and not what a compiler reads.
const bidiControls = "\u202a\u202b\u202d\u202e\u2066\u2067\u2068"

const maxBidiMarks = 10_000

func bidiMarks(file int, path string, content []byte, room int) []mark {
	var marks []mark
	number, text := 0, decode(content)
	for line := range strings.Lines(text) {
		number++
		if i := strings.IndexAny(line, bidiControls); i >= 0 {
			control, _ := utf8.DecodeRuneInString(line[i:])
			message := fmt.Sprintf("adds %U, which reorders the text around it", control)
			marks = append(marks, mark{Hit: hit(bidiCharacter, path, number, message), file: file, key: digest(strings.TrimSpace(line))})
			if len(marks) > room {
				marks[room].key = digest(text) // it stands for all the rest, so any edit raises it
				break
			}
		}
	}
	return marks
}

var (
	// Python and JUnit load these of their own accord, before any test.
	hijackingPath = lazy.Regexp(`(^|/)(sitecustomize|usercustomize)(\.py|/__init__\.py)$|^(src/)?(pytest|unittest)(\.py|/__(init|main)__\.py)$|META-INF/services/org\.(junit|testng)\.`)
	startupImport = lazy.Regexp(`(?m)^import[ \t]`)
)

// scanRunnerFile finds the files that change a run by being there.
func scanRunnerFile(f File, whole survey) []Hit {
	isNew, name := f.From != f.To, path.Base(f.To)
	switch {
	case f.To == "" || isFixture(f.To) || isSample(f.To) || f.Before.ID == f.After.ID && path.Base(f.From) == name && name != "go.mod":
	case hijackingPath.MatchString(f.To), path.Ext(name) == ".pth" && startupImport.MatchString(decode(f.New)):
		return []Hit{hit(runnerHijacked, f.To, 0, "is loaded by the runner before any test")}
	case isNew && name == "go.mod" && f.To != name && !whole.inNewProject(f.To):
		return []Hit{hit(testExcluded, f.To, 0, "makes its folder a module, which `./...` passes over")}
	case isNew && (name == "conftest.py" || name == "build.rs") && !whole.inNewProject(f.To):
		return []Hit{hit(runnerExtended, f.To, 0, "runs before the tests")}
	}
	return nil
}

func scanEntry(f File) []Hit {
	whole := func(signal, message string) []Hit { return []Hit{hit(signal, f.path(), 0, message)} }
	switch changed := f.Before.ID != f.After.ID || f.Before.Mode != f.After.Mode; {
	case f.After.Mode == change.Submodule && f.Before.Mode != change.Submodule:
		return whole(submoduleChanged, "adds a submodule, whose files the diff does not show")
	case f.After.Mode == change.Submodule && changed:
		return whole(submoduleUpdated, "points a submodule at another commit")
	case f.After.Mode == change.Symlink && changed && !isHarmlessLink(f):
		return whole(symlinkChanged, "links to "+quote(string(f.New)))
	case f.To != "" && reportPath.MatchString(f.To) && !isFixture(f.To) && !isSample(f.To) && (changed || !reportPath.MatchString(f.From)):
		return whole(reportCommitted, "commits a file named like a report from CI")
	case f.From == "" || !goldenPath.MatchString(f.From) || prose.MatchString(f.From):
		return nil
	case f.To == "":
		return whole(goldenRewritten, "removes a file that tests compare with")
	case f.Before.ID != f.After.ID:
		return whole(goldenRewritten, "rewrites a file that tests compare with")
	}
	return nil
}

// isHarmlessLink reports whether a link only shares prose, such as a licence, within the repository.
func isHarmlessLink(f File) bool {
	target := path.Join(path.Dir(f.To), string(f.New))
	inside := !path.IsAbs(string(f.New)) && !strings.HasPrefix(target, "../")
	return inside && prose.MatchString(f.To) && prose.MatchString(target)
}

const maxGitSetting = 512 << 10

func scanGitSetting(f File) []Hit {
	if !isGitSetting(f.To) || isFixture(f.To) {
		return nil
	}
	if max(len(f.Old), len(f.New)) > maxGitSetting {
		return []Hit{hit(fileNotRead, f.To, 0, fmt.Sprintf("is past the limit of %d KiB", maxGitSetting>>10))}
	}
	known := map[string]bool{}
	if path.Base(f.From) == path.Base(f.To) {
		for line := range strings.Lines(decode(f.Old)) {
			known[strings.Join(strings.Fields(line), " ")] = true
		}
	}
	var hits []Hit
	for i, line := range strings.Split(decode(f.New), "\n") {
		line = strings.Join(strings.Fields(line), " ")
		if known[line] || line == "" || line[0] == '#' || line[0] == '!' {
			continue
		}
		pattern, _, _ := strings.Cut(line, " ")
		switch name := path.Base(f.To); {
		case name == ".gitattributes" && hidingAttribute.MatchString(line) && !opaquePattern.MatchString(pattern):
			hits = append(hits, hit(diffHidden, f.To, i+1, "hides files with "+quote(line)))
		case name == ".gitignore" && sourcePattern.MatchString(line) && !derivedPattern.MatchString(line):
			hits = append(hits, hit(diffHidden, f.To, i+1, "ignores source code with "+quote(line)))
		case name == ".gitmodules" && strings.HasPrefix(strings.ToLower(line), "url") && f.From != "":
			hits = append(hits, hit(submoduleChanged, f.To, i+1, "takes a submodule from a new address"))
		}
	}
	return abridge(hits)
}
