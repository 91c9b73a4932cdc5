package sast

import (
	"cmp"
	"fmt"
	"slices"
)

// A draft is a result whose rule, artifacts and bases may be yet to come.
type draft struct {
	rule          reference
	scored, level Severity
	message       message
	locations     []location
	fingerprint   uint64
	suppressed    bool
}

func (r *run) readResult() {
	d := &draft{rule: noReference}
	counts := true
	r.object(func(name []byte) {
		switch string(name) {
		case "ruleId":
			d.rule.id = cmp.Or(r.text(), d.rule.id)
		case "ruleIndex":
			d.rule.index = r.number()
		case "rule":
			r.readReference(&d.rule)
		case "level":
			d.level = r.level()
		case "properties":
			d.scored, _ = r.readProperties()
		case "message":
			d.message = r.readMessage()
		case "locations":
			r.array(func() { d.locations = append(d.locations, r.readLocation()) })
		case "fingerprints", "partialFingerprints":
			d.fingerprint += r.readFingerprints()
		case "suppressions":
			r.array(func() { d.suppressed = r.readSuppression() || d.suppressed })
		case "kind":
			counts = !slices.Contains(otherKinds, r.text()) && counts
		case "baselineState":
			counts = r.text() != "absent" && counts
		default:
			r.skip()
		}
	})
	if counts {
		r.drafts = append(r.drafts, d)
	}
	if r.earlier+len(r.drafts) > maxFindings {
		r.fail(fmt.Errorf("the SARIF report holds more than the limit of %d findings: split it", maxFindings))
	}
}

// otherKinds are listed, rather than fail alone, so that an unknown kind hides nothing.
var otherKinds = []string{"pass", "open", "informational", "notApplicable", "review"}

// readSuppression reports whether the suppression is in force.
func (p *parser) readSuppression() bool {
	var status string
	p.only("status", func() { status = p.text() })
	return status == "" || status == "accepted"
}

func (r *run) appendFindings(findings []Finding) []Finding {
	book := newRuleBook(r)
	paths := map[artifact]string{}
	placeOf := func(at location) Place {
		path, known := paths[at.artifact]
		if !known && r.err == nil {
			path = r.intern([]byte(r.pathOf(at.artifact)))
			paths[at.artifact] = path
		}
		r.keep(len(path))
		return Place{Path: path, Line: int(at.line), Snippet: at.snippet}
	}

	findings = slices.Grow(findings, len(r.drafts))
	for i, d := range r.drafts {
		if r.err != nil {
			break
		}
		r.drafts[i] = nil // frees the draft while the findings grow
		of := book.find(d.rule)
		finding := Finding{
			Tool: r.driver.name, Rule: cmp.Or(d.rule.id, of.id), Severity: book.severity(d, of),
			Message: r.messageText(d.message, of), Suppressed: d.suppressed, Fingerprint: d.fingerprint,
		}
		for n, at := range d.locations {
			if place := placeOf(at); n == 0 {
				finding.Path, finding.Line, finding.Snippet = place.Path, place.Line, place.Snippet
			} else {
				finding.Also = append(finding.Also, place)
			}
		}
		r.keep(max(len(d.locations), 1) * (len(finding.Tool) + len(finding.Rule) + len(finding.Message)))
		findings = append(findings, finding)
	}
	return findings
}
