package main

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
)

func sarifRows(b bench) []row {
	var rows []row
	for _, s := range []scanner{codeQL, gosec} {
		findings := s.findingsIn(100_000_000)
		judge, baseline, head := b.scanned(s, findings)
		ours, theirs := race(judge, func() usage {
			counts, used := b.timed("", b.program("loadsarif"), baseline, head)
			require(counts == fmt.Sprintf("%d\n%d", findings, findings+1), "go-sarif counts %q results", counts)
			return used
		})
		rows = append(rows,
			fraction(fmt.Sprintf("Two SARIF files of 100 MB like %s's, %s findings each", s.name, count(findings)), ours.wall, theirs.wall, 3),
			under("… memory", ours.peak, theirs.peak, 300<<20))
	}
	return rows
}

// A finding is a flagged line.
type finding struct {
	rule, line int
	path, code string
}

const (
	findingsPerFile = 10
	linesPerFinding = 12
	ruleCount       = 60
	editedFiles     = 20
)

// scanned makes a repository and its two reports. The change inserts lines at three places
// in each of 20 files, so that their findings shift, renames one of them, and adds one finding.
func (b bench) scanned(s scanner, findings int) (judge func() usage, baselineFile, headFile string) {
	base, change := files{}, files{}
	var before, after []finding
	total := findings / findingsPerFile
	for n := range total {
		path := sourcePath(n)
		text, found := source(n, path, false)
		base[path], before = text, append(before, found...)
		if n%(total/editedFiles) == 0 && n/(total/editedFiles) < editedFiles {
			if n == 0 {
				change[path], path = "", "services/renamed.go"
			}
			change[path], found = source(n, path, true)
		}
		after = append(after, found...)
	}
	fresh := finding{rule: 7, path: "services/renamed.go", code: "exec.Command(request.FormValue(\"run\"))"}
	fresh.line = strings.Count(change[fresh.path], "\n") + 1
	change[fresh.path] += fresh.code + "\n"

	name := fmt.Sprint(s.name, findings)
	repo := b.repository(name, "evidence: {scan: {workflow: ci.yml, artifact: scan}}\nconditions: [sast: {evidence: [scan]}]", base, change)
	baselineFile, headFile = b.write(name+"-base.sarif", s.report(before)), b.write(name+"-head.sarif", s.report(append(after, fresh)))
	return b.rejection(repo, s.rule(fresh.rule), "--evidence", "scan="+headFile, "--baseline", "scan="+baselineFile), baselineFile, headFile
}

func source(n int, path string, edited bool) (string, []finding) {
	var lines []string
	var found []finding
	for i := range findingsPerFile {
		if edited && i%4 == 0 {
			lines = append(lines, "\tif err := validate(request); err != nil {", "\t\treturn err", "\t}")
		}
		for step := range linesPerFinding - 1 {
			lines = append(lines, fmt.Sprintf("\tstep%d(item%d)", step, i))
		}
		code := fmt.Sprintf("rows, err := db.Query(\"SELECT * FROM table%d WHERE id = \" + key%d)", n, i)
		lines = append(lines, "\t"+code)
		found = append(found, finding{rule: (n + i*i) % ruleCount, line: len(lines), path: path, code: code})
	}
	return strings.Join(lines, "\n") + "\n", found
}

// A scanner writes SARIF in one tool's shape, with no white space.
type scanner struct {
	name, ruleFormat string
	result           func(rule string, f finding) string
}

func (s scanner) rule(n int) string { return fmt.Sprintf(s.ruleFormat, 101+n) }

// findingsIn returns how many findings make a report of at least that many bytes.
func (s scanner) findingsIn(bytes int) int {
	_, sample := source(0, sourcePath(0), false)
	return (bytes/(len(s.report(sample))-len(s.report(nil))) + 1) * findingsPerFile
}

func (s scanner) report(findings []finding) string {
	var rules, results []string
	for n := range ruleCount {
		rules = append(rules, fmt.Sprintf(`{"id":%q,"shortDescription":{"text":"Query built from user-controlled sources"},`+
			`"defaultConfiguration":{"level":"error"},"help":{"text":%q},"properties":{"tags":["security"],"precision":"high","security-severity":"8.8"}}`,
			s.rule(n), strings.Repeat("Pass values as parameters of a prepared statement. ", 40)))
	}
	// Scanners group their results by rule, not by file.
	for _, f := range slices.SortedStableFunc(slices.Values(findings), func(a, b finding) int { return a.rule - b.rule }) {
		results = append(results, s.result(s.rule(f.rule), f))
	}
	return fmt.Sprintf(`{"version":"2.1.0","runs":[{"tool":{"driver":{"name":%q,"rules":[%s]}},"results":[%s]}]}`,
		s.name, strings.Join(rules, ","), strings.Join(results, ","))
}

// Gosec's results are small, so a file holds very many.
var gosec = scanner{"gosec", "G%d", func(rule string, f finding) string {
	return fmt.Sprintf(`{"level":"error","locations":[{"physicalLocation":{"artifactLocation":{"uri":%q},`+
		`"region":{"endColumn":24,"endLine":%d,"snippet":{"text":%q},"sourceLanguage":"go","startColumn":24,"startLine":%[2]d}}}],`+
		`"message":{"text":"SQL string concatenation"},"ruleId":%[4]q,"ruleIndex":%d}`, f.path, f.line, f.code, rule, f.rule)
}}

// CodeQL's results are mostly the path that the data takes.
var codeQL = scanner{"CodeQL", "go/query-%d", func(rule string, f finding) string {
	at := func(line int) string {
		return fmt.Sprintf(`"physicalLocation":{"artifactLocation":{"uri":%q,"uriBaseId":"%%SRCROOT%%"},"region":{"startLine":%d,"startColumn":24,"endColumn":61}}`, f.path, line)
	}
	var flow []string
	for step := range 8 {
		flow = append(flow, fmt.Sprintf(`{"location":{%s,"message":{"text":"call to step%d"}}}`, at(f.line-7+step), step))
	}
	hash := sha256.Sum256([]byte(f.code))
	return fmt.Sprintf(`{"ruleId":%q,"ruleIndex":%d,"rule":{"id":%[1]q,"index":%[2]d},"message":{"text":"This query depends on a [user-provided value](1)."},`+
		`"locations":[{%s}],"partialFingerprints":{"primaryLocationLineHash":"%x:1","primaryLocationStartColumnFingerprint":"22"},`+
		`"codeFlows":[{"threadFlows":[{"locations":[%s]}]}],"relatedLocations":[{"id":1,%s,"message":{"text":"user-provided value"}}]}`,
		rule, f.rule, at(f.line), hash[:8], strings.Join(flow, ","), at(f.line-7))
}}
