package sast

import (
	"bytes"
	"slices"
	"strings"

	"exitcheck/text/lazy"
)

// advisory matches the id of a security advisory. Most databases write their name, a year
// and a number, as in CVE-2024-3094, GO-2024-2687, RUSTSEC-2024-0003 and RHSA-2024:1640.
var advisory = lazy.Regexp(`\b(?:(?:[A-Z][A-Z0-9]+|cve)-(?:19|20)\d\d[-:]\d+|(?:GHSA|ghsa)(?:-\w{4}){3}|SNYK(?:-[A-Z0-9]+)+|(?:DSA|DLA|USN|XRAY|NSWG-ECO)-\d+)\b`)

// advisoryMarks are what every such id holds. To look for them is a hundred times faster than the pattern.
var advisoryMarks = [][]byte{[]byte("-20"), []byte("-19"), []byte("SA-"), []byte("sa-"), []byte("SNYK-"), []byte("DLA-"), []byte("USN-"), []byte("XRAY-"), []byte("ECO-")}

// advisoriesIn returns the ids in a text, sorted and separated by spaces.
func advisoriesIn(text []byte) string {
	if !slices.ContainsFunc(advisoryMarks, func(mark []byte) bool { return bytes.Contains(text, mark) }) {
		return ""
	}
	const most = 10_000
	var ids []string
	for _, id := range advisory.Compiled().FindAll(text, most) {
		ids = append(ids, string(bytes.ToUpper(id)))
	}
	slices.Sort(ids)
	return strings.Join(slices.Compact(ids), " ")
}

// coversAdvisories reports whether a finding names no advisory that an older one did not.
func coversAdvisories(old, fresh *site) bool {
	if fresh.Advisories == old.Advisories || fresh.Advisories == "" {
		return true
	}
	known := strings.Fields(old.Advisories)
	for id := range strings.FieldsSeq(fresh.Advisories) {
		if _, found := slices.BinarySearch(known, id); !found {
			return false
		}
	}
	return true
}
