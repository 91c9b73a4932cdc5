package report

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"exitcheck/change"
	"exitcheck/checks"
	"exitcheck/text"
)

// maxAnnotations is what one request to GitHub can carry. A second request would
// add to the first, and so would its retry.
const maxAnnotations = 50

// An Annotation marks a line of a file.
type Annotation struct {
	Path           string
	Line           int
	Failure        bool // else a warning
	Title, Message string
}

// Annotations marks the first findings that have a place, the gravest first, and says how many have one.
func (s Summary) Annotations() (list []Annotation, total int) {
	for _, failure := range []bool{true, false} {
		for _, row := range s.Rows {
			for _, f := range row.Findings {
				if failure != (row.Status == checks.Failed && f.Status == checks.Failed) || !inRepository(f.Path) || f.Status == checks.Waiting {
					continue
				}
				if total++; total > maxAnnotations {
					continue
				}
				message := sentence(f).Plain() + "."
				if f.Fix != "" {
					message += "\n" + Text(capital(f.Fix)).Plain()
				}
				list = append(list, Annotation{
					Path: f.Path, Line: max(f.Line, 1), Failure: failure,
					Title: text.Cut(Text(row.Name).Plain(), 255), Message: text.Cut(message, 4096),
				})
			}
		}
	}
	return list, total
}

// inRepository reports whether a finding's path is one that GitHub can show. A scanner's may be any text.
func inRepository(path string) bool {
	const maxPath = 4096
	return path != "." && len(path) <= maxPath && fs.ValidPath(path) && change.Unquote(path) == path
}

func (a Annotation) level() string {
	if a.Failure {
		return "error"
	}
	return "warning"
}

var (
	commandData     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", "##[", "## [")
	commandProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", "##[", "## [", ":", "%3A", ",", "%2C")
)

// Actions returns the summary for a job's log, followed by the workflow commands that annotate files.
func (s Summary) Actions(link Link) string {
	var b strings.Builder
	for line := range strings.Lines(s.Terminal(link)) {
		// The runner obeys a line that starts with "::", and its older "##[" anywhere.
		if strings.HasPrefix(strings.TrimSpace(line), "::") {
			line = strings.Replace(line, "::", ": :", 1)
		}
		b.WriteString(strings.ReplaceAll(line, "##[", "## ["))
	}
	annotations, _ := s.Annotations()
	for _, a := range annotations {
		fmt.Fprintf(&b, "::%s file=%s,line=%d,title=%s::%s\n",
			a.level(), commandProperty.Replace(Visible(a.Path)), a.Line, commandProperty.Replace(a.Title), commandData.Replace(a.Message))
	}
	for _, row := range s.Rows {
		placeless := func(f checks.Finding) bool { return f.Path == "" }
		if at := slices.IndexFunc(row.Findings, placeless); at >= 0 && (row.Status == checks.Failed || row.Status == checks.Escalated) {
			fmt.Fprintf(&b, "::%s title=%s::%s\n", Annotation{Failure: row.Status == checks.Failed}.level(),
				commandProperty.Replace(Text(row.Name).Plain()), commandData.Replace(sentence(row.Findings[at]).Plain()))
		}
	}
	return b.String()
}
