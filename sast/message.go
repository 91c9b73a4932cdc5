package sast

import (
	"bytes"
	"cmp"
	"regexp"
	"strconv"
	"strings"
)

// maxMessage is generous, since a message may be all that tells two findings apart.
const maxMessage = 2000

// A message is text, or a template with the arguments to fill it.
type message struct {
	text     string
	template *template // nil for plain text, as nearly all is
}

type template struct {
	id        string
	arguments []string
}

var (
	placeholder = regexp.MustCompile(`\{\{|\}\}|\{\d{1,4}\}`)
	credentials = regexp.MustCompile(`://[^/\s]*@`)
)

func (p *parser) readMessage() (m message) {
	var fill template
	p.object(func(name []byte) {
		switch string(name) {
		case "text":
			m.text = cmp.Or(p.prose(p.scalar()), m.text)
		case "markdown":
			if m.text == "" {
				m.text = p.prose(p.scalar())
			} else {
				p.skip()
			}
		case "id":
			fill.id = p.text()
		case "arguments":
			p.array(func() { fill.arguments = append(fill.arguments, p.prose(p.scalar())) })
		default:
			p.skip()
		}
	})
	if fill.id != "" || fill.arguments != nil {
		m.template = new(fill)
	}
	return m
}

func (p *parser) readTemplates() map[string]string {
	templates := map[string]string{}
	p.object(func(name []byte) {
		p.countEntry()
		id := p.intern(name)
		templates[id] = p.readMessage().text
	})
	return templates
}

// prose returns a text without credentials, cut to maxMessage.
func (p *parser) prose(text []byte) string {
	if bytes.IndexByte(text, '@') >= 0 {
		text = credentials.ReplaceAll(text, []byte("://"))
	}
	if len(text) > maxMessage {
		text = append(bytes.ToValidUTF8(text[:maxMessage-len("…")], nil), "…"...)
	}
	return p.intern(text)
}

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
	return r.prose(placeholder.ReplaceAllFunc([]byte(pattern), func(found []byte) []byte {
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
