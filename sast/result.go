package sast

import (
	"cmp"
	"slices"
)

// A draft is a result whose rule, artifacts and bases may be yet to come.
type draft struct {
	message     message
	locations   []location
	fingerprint uint64
	kind        *kind
	suppressed  bool
}

// A kind is what a result says of its rule and severity.
type kind struct {
	rule          reference
	scored, level Severity
}

// A table holds once each of the values that results repeat.
type table[T comparable] map[T]*T

func (t table[T]) share(value T) *T {
	shared := t[value]
	if shared == nil {
		shared = new(value)
		t[value] = shared
	}
	return shared
}

func (r *run) readResult() {
	d, k := &draft{}, kind{rule: noReference}
	counts := true
	r.object(func(name []byte) {
		switch string(name) {
		case "ruleId":
			k.rule.id = cmp.Or(r.text(), k.rule.id)
		case "ruleIndex":
			k.rule.index = r.number()
		case "rule":
			r.readReference(&k.rule)
		case "level":
			k.level = r.level()
		case "properties":
			k.scored, _ = r.readProperties()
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
		}
	})
	r.results++
	if d.kind = r.kinds.share(k); counts {
		r.countPlaces(len(d.locations))
		r.drafts = append(r.drafts, d)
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

func (r *run) appendFindings(findings []Finding, book ruleBook) []Finding {
	findings = slices.Grow(findings, len(r.drafts))
	for i, d := range r.drafts {
		if r.err != nil {
			break
		}
		r.drafts[i] = nil // frees the draft while the findings grow
		k := *d.kind
		of := book.find(k.rule)
		finding := Finding{
			Tool: r.driver.name, Rule: cmp.Or(k.rule.id, of.id), Severity: book.severity(k, of),
			Message: r.messageText(d.message, of), Suppressed: d.suppressed, Fingerprint: d.fingerprint,
		}
		if finding.Advisories = d.message.advisories; d.message.template != nil {
			finding.Advisories = r.advisories([]byte(finding.Message))
		}
		// Under a rule that is an advisory, other ids are its aliases, which a database may add at any time.
		if finding.Advisories != "" && advisory.MatchString(finding.Rule) {
			finding.Advisories = ""
		}
		for n, at := range d.locations {
			if place := r.placeOf(at); n == 0 {
				finding.Path, finding.Line, finding.Snippet = place.Path, place.Line, place.Snippet
			} else {
				finding.Also = append(finding.Also, place)
			}
		}
		r.keep(max(len(d.locations), 1) * (len(finding.Tool) + len(finding.Rule) + len(finding.Message) + len(finding.Advisories)))
		findings = append(findings, finding)
	}
	return findings
}
