package sast

import (
	"cmp"
	"strconv"
	"strings"
)

// A component is a tool's driver or one of its extensions.
type component struct {
	name      string
	rules     []*rule
	templates map[string]string
}

// A rule holds the defaults of its results. A severity that is not given is empty.
type rule struct {
	id        string
	scored    Severity // by security-severity
	tagged    Severity // by a tag, as gosec writes it
	level     Severity
	templates map[string]string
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
			r.array(func() { r.extensions = append(r.extensions, r.readComponent()) })
		default:
			r.skip()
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
		case "globalMessageStrings":
			c.templates = p.readTemplates()
		default:
			p.skip()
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
			p.only("level", func() { read.level = p.level() })
		case "properties":
			read.scored, read.tagged = p.readProperties()
		case "messageStrings":
			read.templates = p.readTemplates()
		default:
			p.skip()
		}
	})
	return &read
}

func (p *parser) readProperties() (scored, tagged Severity) {
	p.object(func(name []byte) {
		switch {
		case string(name) == "security-severity":
			scored = scoreSeverity(p.text())
		case string(name) == "tags" && p.decoder.PeekKind() == '[':
			p.array(func() { tagged = cmp.Or(tagged, wordSeverity(p.text())) })
		default:
			p.skip()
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
		default:
			p.skip()
		}
	})
}

// level reads a SARIF level. One that SARIF does not know counts as not given.
func (p *parser) level() Severity {
	switch level := strings.ToLower(p.text()); level {
	case "error":
		return High
	case "warning":
		return Medium
	case "note":
		return Low
	case "none":
		return Note
	default:
		return wordSeverity(level)
	}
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
	for _, severity := range []Severity{Critical, High, Medium, Low} {
		if strings.EqualFold(word, string(severity)) {
			return severity
		}
	}
	return ""
}

// A ruleBook finds the rules of one run.
type ruleBook struct {
	*run
	byID       map[string]*rule
	overridden map[string]Severity
	tagsCount  bool // other tools' tags may say "high" of something else
}

func newRuleBook(r *run) ruleBook {
	book := ruleBook{r, map[string]*rule{}, map[string]Severity{}, strings.Contains(strings.ToLower(r.driver.name), "gosec")}
	for _, c := range append([]component{r.driver}, r.extensions...) {
		for _, listed := range c.rules {
			if listed.id != "" && book.byID[listed.id] == nil {
				book.byID[listed.id] = listed
			}
		}
	}
	for _, o := range r.overrides {
		book.overridden[cmp.Or(book.find(o.rule).id, o.rule.id)] = o.level
	}
	return book
}

var unlisted = &rule{}

// find trusts an index only as far as the id agrees, since gosec's are wrong.
func (b ruleBook) find(ref reference) *rule {
	rules := b.driver.rules
	if ref.extension != none && int(ref.extension) < len(b.extensions) {
		rules = b.extensions[ref.extension].rules
	}
	if ref.index != none && int(ref.index) < len(rules) && (ref.id == "" || ref.id == rules[ref.index].id) {
		return rules[ref.index]
	}
	// A result may add one part to its rule's id: CA5350/md5.
	parent := ref.id[:max(strings.LastIndexByte(ref.id, '/'), 0)]
	return cmp.Or(b.byID[ref.id], b.byID[parent], unlisted)
}

func (b ruleBook) severity(k kind, of *rule) Severity {
	var tagged Severity
	if b.tagsCount {
		tagged = of.tagged
	}
	return cmp.Or(k.scored, of.scored, tagged, k.level, b.overridden[cmp.Or(of.id, k.rule.id)], of.level, Medium)
}
