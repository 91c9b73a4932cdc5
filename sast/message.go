package sast

import (
	"cmp"
	"strconv"
	"strings"

	"exitcheck/text"
	"exitcheck/text/lazy"
)

// maxMessage is generous, since a message may be all that tells two findings apart.
const maxMessage = 2000

// A message is text, or a template with the arguments to fill it.
type message struct {
	text       string
	advisories string    // in the whole text, which may have been cut
	template   *template // nil for plain text, as nearly all is
}

type template struct {
	id        string
	arguments []string
}

var placeholder = lazy.Regexp(`\{\{|\}\}|\{\d{1,4}\}`)

func (p *parser) readMessage() (m message) {
	var fill template
	p.object(func(name []byte) {
		switch string(name) {
		case "text", "markdown":
			if string(name) == "markdown" && m.text != "" {
				return
			}
			if said := p.scalar(); len(said) > 0 {
				m.text, m.advisories = p.prose(said), p.advisories(said)
			}
		case "id":
			fill.id = p.text()
		case "arguments":
			p.array(func() { fill.arguments = append(fill.arguments, p.prose(p.scalar())) })
		}
	})
	if fill.id != "" || fill.arguments != nil {
		m.template = new(fill)
	}
	return m
}

func (p *parser) readTemplates() map[string]string {
	var templates map[string]string
	p.object(func(name []byte) {
		if p.countEntry(); templates == nil {
			templates = map[string]string{}
		}
		id := p.intern(name)
		templates[id] = p.readMessage().text
	})
	return templates
}

// prose returns a text cut to maxMessage.
func (p *parser) prose(said []byte) string {
	if len(said) > maxMessage {
		said = []byte(text.Cut(string(said), maxMessage))
	}
	return p.intern(said)
}

func (p *parser) advisories(said []byte) string { return p.intern([]byte(advisoriesIn(said))) }

func (r *run) messageText(m message, of *rule) string {
	if m.template == nil {
		return m.text
	}
	id, arguments := m.template.id, m.template.arguments
	pattern := cmp.Or(m.text, of.templates[id], r.driver.templates[id])
	if pattern == "" {
		return r.prose([]byte(strings.Join(arguments, ", ")))
	}
	filled := 0
	return r.prose(placeholder.Compiled().ReplaceAllFunc([]byte(pattern), func(found []byte) []byte {
		n, err := strconv.Atoi(string(found[1 : len(found)-1]))
		switch {
		case err != nil:
			return found[:1] // a doubled brace
		case n >= len(arguments) || filled > maxMessage:
			return found
		}
		filled += len(arguments[n])
		return []byte(arguments[n])
	}))
}
