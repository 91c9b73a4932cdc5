package sast

import (
	"cmp"
	"strconv"
	"strings"
)

// A component is a tool's driver or one of its extensions.
type component struct {
	name                 string
	rules, notifications []*rule
	templates            map[string]string
}

// A rule holds the defaults of its results. A severity that is not given is empty.
type rule struct {
	configuration
	id        string
	scored    Severity // by security-severity
	tagged    Severity // by a tag, as gosec writes it
	templates map[string]string
}

// A configuration is how a rule is set, by default or for one run.
type configuration struct {
	level             Severity
	enabled, disabled bool // neither, if it does not say
}

// A reference names a rule.
type reference struct {
	id               string
	index, extension int32
}

var noReference = reference{index: none, extension: none}

func (r *run) readTool() {
	r.object(func(name []byte) {
		switch string(name) {
		case "driver":
			r.driver = r.readComponent()
		case "extensions":
			r.array(func() { r.extensions = append(r.extensions, new(r.readComponent())) })
		}
	})
}

func (p *parser) readComponent() (c component) {
	p.object(func(name []byte) {
		switch string(name) {
		case "name":
			c.name = p.text()
		case "rules":
			p.array(func() { c.rules = append(c.rules, p.readRule()) })
		case "notifications":
			p.array(func() { c.notifications = append(c.notifications, p.readRule()) })
		case "globalMessageStrings":
			c.templates = p.readTemplates()
		}
	})
	return c
}

func (p *parser) readRule() *rule {
	var read rule
	p.object(func(name []byte) {
		switch string(name) {
		case "id":
			read.id = p.text()
		case "defaultConfiguration":
			read.configuration = p.readConfiguration()
		case "properties":
			read.scored, read.tagged = p.readProperties()
		case "messageStrings":
			read.templates = p.readTemplates()
		}
	})
	if read.id == "" && read.configuration == (configuration{}) && read.scored == "" && read.templates == nil {
		return unlisted
	}
	return new(read)
}

func (p *parser) readConfiguration() (c configuration) {
	p.object(func(name []byte) {
		switch string(name) {
		case "level":
			c.level = p.level()
		case "enabled":
			said := p.text()
			c.enabled, c.disabled = said == "true", said == "false"
		}
	})
	return c
}

func (p *parser) readProperties() (scored, tagged Severity) {
	p.object(func(name []byte) {
		switch {
		case string(name) == "security-severity":
			scored = scoreSeverity(p.text())
		case string(name) == "tags" && p.decoder.PeekKind() == '[':
			p.array(func() { tagged = cmp.Or(tagged, wordSeverity(p.text())) })
		}
	})
	return scored, tagged
}

func (p *parser) readReference(ref *reference) {
	p.object(func(name []byte) {
		switch string(name) {
		case "id":
			ref.id = cmp.Or(ref.id, p.text())
		case "index":
			ref.index = p.number()
		case "toolComponent":
			p.only("index", func() { ref.extension = p.number() })
		}
	})
}

var levels = map[string]Severity{"error": High, "warning": Medium, "note": Low, "none": Note}

// level reads a SARIF level. One that SARIF does not know counts as not given.
func (p *parser) level() Severity {
	level := strings.ToLower(p.text())
	return cmp.Or(levels[level], wordSeverity(level))
}

// scoreSeverity follows the bands of CVSS.
func scoreSeverity(text string) Severity {
	score, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	switch {
	case err != nil:
		return wordSeverity(text)
	case score >= 9:
		return Critical
	case score >= 7:
		return High
	case score >= 4:
		return Medium
	case score > 0:
		return Low
	}
	return ""
}

func wordSeverity(word string) Severity {
	for _, severity := range ranked {
		if strings.EqualFold(word, string(severity)) {
			return severity
		}
	}
	return ""
}

// A ruleIndex finds the rules of one run, or the descriptors of its notifications.
type ruleIndex struct {
	lists [][]*rule // the driver's, then each extension's
	byID  map[string]*rule
	gosec bool // its indexes are wrong, and its tags give the severity
}

func newRuleIndex(r *run, listed func(component) []*rule) ruleIndex {
	x := ruleIndex{[][]*rule{listed(r.driver)}, map[string]*rule{}, strings.Contains(strings.ToLower(r.driver.name), "gosec")}
	for _, extension := range r.extensions {
		x.lists = append(x.lists, listed(*extension))
	}
	for _, list := range x.lists {
		for _, each := range list {
			if each.id != "" && x.byID[each.id] == nil {
				x.byID[each.id] = each
			}
		}
	}
	return x
}

var unlisted = &rule{}

// find goes by the id, and by the index where the id matches no rule.
func (x ruleIndex) find(ref reference) *rule {
	rules, indexed := x.lists[0], unlisted
	if ref.extension != none && int(ref.extension)+1 < len(x.lists) {
		rules = x.lists[ref.extension+1]
	}
	if ref.index != none && int(ref.index) < len(rules) {
		indexed = rules[ref.index]
	}
	if ref.id == "" || ref.id == indexed.id {
		return indexed
	}
	if x.gosec {
		indexed = unlisted
	}
	// A result may add one part to its rule's id: CA5350/md5.
	parent := ref.id[:max(strings.LastIndexByte(ref.id, '/'), 0)]
	return cmp.Or(x.byID[ref.id], x.byID[parent], indexed)
}

// A ruleBook knows how the rules were set for one run.
type ruleBook struct {
	*run
	ruleIndex
	overridden map[string]configuration
}

func newRuleBook(r *run) ruleBook {
	book := ruleBook{r, newRuleIndex(r, func(c component) []*rule { return c.rules }), map[string]configuration{}}
	for _, o := range r.overrides {
		book.overridden[cmp.Or(book.find(o.rule).id, o.rule.id)] = o.configuration
	}
	return book
}

func (b ruleBook) severity(k kind, of *rule) Severity {
	var tagged Severity
	if b.gosec {
		tagged = of.tagged
	}
	return cmp.Or(k.scored, of.scored, tagged, k.level, b.overridden[cmp.Or(of.id, k.rule.id)].level, of.level, Medium)
}

// count leaves out the rules that are turned off.
func (b ruleBook) count() Run {
	used := map[string]bool{}
	for k := range b.kinds {
		used[b.find(k.rule).id] = true
	}
	counts := Run{Tool: b.driver.name, Results: b.results}
	for id, listed := range b.byID {
		if set := b.overridden[id]; set.disabled || listed.disabled && !set.enabled {
			continue
		}
		if counts.Rules++; !used[id] {
			counts.UnusedRules++
		}
	}
	return counts
}
