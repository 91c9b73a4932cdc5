package contract

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"exitcheck/text"

	"github.com/agnivade/levenshtein"
	"go.yaml.in/yaml/v3"
)

// maxFaults keeps the report on a file that is no contract at all readable.
const maxFaults = 50

// A Fault is one thing wrong with a contract.
type Fault struct {
	Path    string `json:"path"`
	Line    int    `json:"line"`
	Message string `json:"message"`
}

// Faults is the error for a broken contract: all that is wrong with it, in order.
type Faults []Fault

func (faults Faults) Error() string {
	lines := make([]string, len(faults))
	for i, f := range faults {
		lines[i] = fmt.Sprintf("%s:%d: %s", f.Path, f.Line, f.Message)
	}
	return strings.Join(lines, "\n")
}

func (d *decoder) fault(at *yaml.Node, format string, args ...any) {
	d.faultAt(at.Line, format, args...)
}

func (d *decoder) faultAt(line int, format string, args ...any) {
	fault := Fault{Path: d.path, Line: max(line, 1), Message: text.Mask(fmt.Sprintf(format, args...))}
	if len(d.faults) < maxFaults && !slices.Contains(d.faults, fault) {
		d.faults = append(d.faults, fault)
	}
}

func (d *decoder) err() error {
	if len(d.faults) == 0 {
		return nil
	}
	slices.SortStableFunc(d.faults, func(a, b Fault) int { return cmp.Compare(a.Line, b.Line) })
	return d.faults
}

// Suggest returns the mend for a word that is not among the known ones: the
// nearest of them, and all of them where none is close and they are few.
func Suggest(word string, known []string) string {
	const longestWord, few = 64, 60
	known = slices.Sorted(slices.Values(known))
	word = strings.ToLower(word[:min(len(word), longestWord)])
	distance := func(candidate string) int {
		return levenshtein.ComputeDistance(word, strings.ToLower(candidate[:min(len(candidate), longestWord)]))
	}
	if len(known) == 0 {
		return "there is none"
	}
	nearest := slices.MinFunc(known, func(a, b string) int { return distance(a) - distance(b) })
	if distance(nearest) <= max(2, len(word)/3) || len(known) == 1 || len(known) > few {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	return fmt.Sprintf("the nearest is %q, of: %s", nearest, strings.Join(known, ", "))
}
