package hook

import (
	"slices"
	"strings"

	"exitcheck/internal/local/hook/shell"
)

// A section is the part of an apply_patch that concerns one file.
type section struct {
	verb, path, movedTo string
	lines               []string
}

// patchWrites returns every write of a patch in the form of apply_patch.
func patchWrites(dir, patch string) (writes []write) {
	var sections []*section
	for line := range strings.Lines(patch) {
		line = strings.TrimRight(line, "\r\n")
		// Codex takes a marker with white space around it, so a line of context may count as one too.
		marker, name, _ := strings.Cut(strings.TrimSpace(line), ": ")
		switch path := within(dir, strings.TrimSpace(name)); {
		case marker == "*** Add File" || marker == "*** Update File" || marker == "*** Delete File":
			sections = append(sections, &section{verb: strings.Fields(marker)[1], path: path})
		case len(sections) == 0:
		case marker == "*** Move to":
			sections[len(sections)-1].movedTo = path
		default:
			sections[len(sections)-1].lines = append(sections[len(sections)-1].lines, line)
		}
	}
	for _, s := range sections {
		switch {
		case s.verb == "Delete":
			writes = append(writes, write{path: s.path, action: shell.Remove})
		case s.verb == "Add":
			content, _ := s.apply("")
			writes = append(writes, write{path: s.path, action: shell.Put, content: content})
		case s.movedTo != "" && s.movedTo != s.path:
			writes = append(writes, write{path: s.movedTo, action: shell.Copy, source: s.path, edit: s.apply}, write{path: s.path, action: shell.Remove})
		default:
			writes = append(writes, write{path: s.path, action: shell.Copy, source: s.path, edit: s.apply})
		}
	}
	return writes
}

// apply returns the patched text, if each hunk fits exactly.
func (s *section) apply(text string) (string, bool) {
	var done, old, added []string
	rest := slices.Collect(strings.Lines(text))
	for _, line := range append(s.lines, "*** End") {
		switch sign, content := line[:min(len(line), 1)], line[min(len(line), 1):]+"\n"; sign {
		case "+":
			added = append(added, content)
		case "-":
			old = append(old, content)
		case " ", "":
			old, added = append(old, content), append(added, content)
		default:
			if len(old)+len(added) > 0 {
				at := position(rest, old)
				if at < 0 {
					return "", false
				}
				done, rest = append(append(done, rest[:at]...), added...), rest[at+len(old):]
				old, added = nil, nil
			}
			if strings.HasPrefix(line, "*** End") {
				return strings.Join(append(done, rest...), ""), true
			}
			// After "@@" may stand a line that the hunk comes after.
			anchor := strings.TrimSpace(strings.TrimPrefix(line, "@@"))
			if at := slices.IndexFunc(rest, func(line string) bool { return strings.TrimSpace(line) == anchor }); anchor != "" && at >= 0 {
				done, rest = append(done, rest[:at]...), rest[at:]
			}
		}
	}
	return "", false
}

// position finds a run of lines. A hunk that only adds goes at the end.
func position(lines, run []string) int {
	if len(run) == 0 {
		return len(lines)
	}
	for at := 0; at+len(run) <= len(lines); at++ {
		if slices.Equal(lines[at:at+len(run)], run) {
			return at
		}
	}
	return -1
}
