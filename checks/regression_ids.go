package checks

import (
	"strconv"
	"strings"

	"exitcheck/formats/testreport"
	"exitcheck/text/lazy"
)

var (
	// addresses match what differs from run to run, after a group that does not: an identity hash, a pointer, the line of a doctest.
	addresses = lazy.Regexp(`(\$\$Lambda)[$/\w]*@[0-9a-f]+|([A-Z][\w$]*;?@)[0-9a-f]{5,8}\b|( at 0x)[0-9a-fA-F]{8,16}\b|(0x)[0-9a-f]{9,11}[08]\b|(\(line )\d+\)`)

	// positions match a label and a number that may count the rows of a table: job1 in pytest, "[1] " and "[1: " in JUnit, and case_1, #1 or /1_ elsewhere.
	positions = lazy.Regexp(`([A-Za-z_]+)(\d+)[\]-]|(\[)(\d+)[\]:] |((?i:case)[_ ]?|#|/)(\d+)[_:. ]`)
)

// A rowLabel is a label of numbers in the rows of one table.
type rowLabel struct{ leg, table, label string }

// stableIDs returns each test's id without addresses and positions. A number is a position only if those with its label
// count up from 0 or 1 without a gap, or if it is the row's place in its report. So "ipv4" and "404_not_found" are values.
func stableIDs(tests []*testCase) map[*testCase]string {
	numbers := map[rowLabel]map[int]bool{}
	for _, test := range tests {
		withoutPositions(test, func(label rowLabel, n int) bool {
			if numbers[label] == nil {
				numbers[label] = map[int]bool{}
			}
			numbers[label][n] = true
			return false
		})
	}
	counts := map[rowLabel]bool{}
	for label, seen := range numbers {
		counts[label] = true
		for n := range seen {
			counts[label] = counts[label] && (n == 0 || seen[n-1] || n == 1 && !isName(label.label))
		}
	}
	places := placesInTables(tests)
	stable := make(map[*testCase]string, len(tests))
	for _, test := range tests {
		stable[test] = withoutPositions(test, func(label rowLabel, n int) bool {
			return counts[label] || isName(label.label) && n == places[test.Test]
		})
	}
	return stable
}

// isName holds for the name of a parameter, whose values pytest counts from 0.
func isName(label string) bool {
	return !strings.ContainsAny(label, "[#/") && !strings.HasPrefix(strings.ToLower(label), "case")
}

// tableOf returns the part of an id that all rows of a table share.
func tableOf(id, suite string) string {
	start := min(len(suite), len(id))
	return id[:start+max(0, strings.IndexAny(id[start:], "[/#"))]
}

// placesInTables counts each table's rows in the order of their reports.
func placesInTables(tests []*testCase) map[*testreport.Test]int {
	places, seen := map[*testreport.Test]int{}, map[*testReport]bool{}
	for _, test := range tests {
		places[test.Test] = 0
	}
	for _, test := range tests {
		if seen[test.report] {
			continue
		}
		seen[test.report] = true
		rows := map[string]int{}
		for i := range test.report.tests {
			row := &test.report.tests[i]
			table := tableOf(row.ID, row.Suite)
			if _, wanted := places[row]; wanted {
				places[row] = rows[table]
			}
			rows[table]++
		}
	}
	return places
}

// withoutPositions returns a test's id without addresses, and without the numbers that isPosition accepts.
func withoutPositions(test *testCase, isPosition func(rowLabel, int) bool) string {
	id := addresses.ReplaceAllString(test.Key(), "$1$2$3$4$5")
	table := tableOf(id, test.Suite)
	return table + positions.ReplaceAllStringFunc(id[len(table):], func(found string) string {
		groups := positions.FindStringSubmatch(found)
		label, digits := groups[1]+groups[3]+groups[5], groups[2]+groups[4]+groups[6]
		if n, err := strconv.Atoi(digits); err == nil && isPosition(rowLabel{test.leg(), table, label}, n) {
			return label + "\x01" + found[len(label)+len(digits):]
		}
		return found
	})
}
