package contract

import (
	"bytes"
	"fmt"
	"strings"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"exitcheck/text/lazy"
)

// A Person is an account, "login", or a team, "organisation/team": in lower
// case, as GitHub compares them, and without the "@".
type Person string

var personSyntax = lazy.Regexp(`^[a-z0-9][a-z0-9_-]*(\[bot\]|/[a-z0-9._-]+)?$`)

// UnmarshalText reads a login or a team, with or without its "@".
func (p *Person) UnmarshalText(text []byte) error {
	name := strings.ToLower(strings.TrimPrefix(strings.TrimSpace(string(text)), "@"))
	if !personSyntax.MatchString(name) {
		return fmt.Errorf(`%.80q is neither a GitHub login nor a team; write "@login" or "@organisation/team"`, text)
	}
	*p = Person(name)
	return nil
}

// Team splits the name of a team. For an account, ok is false.
func (p Person) Team() (organisation, team string, ok bool) {
	return strings.Cut(string(p), "/")
}

// A Command is a program with the words that make a use of it count, as a shell would read them.
type Command string

// UnmarshalText reads a command.
func (c *Command) UnmarshalText(text []byte) error {
	script, err := syntax.NewParser().Parse(bytes.NewReader(text), "")
	plain, calls := err == nil, 0
	if plain {
		for node := range syntax.Preorder(script) {
			switch node := node.(type) {
			case *syntax.CallExpr:
				calls += min(len(node.Args), 1)
			case *syntax.ParamExp, *syntax.CmdSubst, *syntax.ArithmExp, *syntax.ProcSubst:
				plain = false
			}
		}
	}
	if !plain || calls == 0 {
		return fmt.Errorf(`%.80q is not a command; write its program and words, as in "git push --force"`, text)
	}
	*c = Command(text)
	return nil
}

var booleans = map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}

// Spellings that cannot be misread. Those with the year last and the month as a number can.
var (
	dayLayouts = []string{
		"2006-1-2", "2006/1/2", "2006.1.2", "20060102",
		"2 Jan 2006", "2 January 2006", "2-Jan-2006", "Jan 2, 2006", "January 2, 2006", "Jan 2 2006", "January 2 2006",
	}
	momentLayouts = []string{
		time.RFC3339, "2006-1-2T15:04Z07:00", "2006-1-2T15:04:05", "2006-1-2T15:04",
		"2006-1-2 15:04:05Z07:00", "2006-1-2 15:04:05 Z07:00", "2006-1-2 15:04:05 -0700",
		"2006-1-2 15:04:05", "2006-1-2 15:04", "2006-1-2 15:04:05 UTC", "2006-1-2 15:04 UTC",
	}
)

// parseExpiry reads a moment, or a day, which lasts to its end. Both are in UTC unless they say otherwise.
func parseExpiry(text string) (time.Time, error) {
	for _, layout := range dayLayouts {
		if day, err := time.Parse(layout, text); err == nil {
			return day.AddDate(0, 0, 1), nil
		}
	}
	for _, layout := range momentLayouts {
		if moment, err := time.Parse(layout, text); err == nil {
			return moment.UTC(), nil
		}
	}
	return time.Time{}, fmt.Errorf("%.80q is not a date with one meaning; write year-month-day, as in 2027-01-31 or 2027-01-31T17:00:00Z", text)
}
