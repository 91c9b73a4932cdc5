package shortcuts

import (
	"regexp"
	"sync"
)

// An expression is a regular expression that is compiled when it is first used. The
// tables hold hundreds, of which a change needs few, and every command pays for start-up.
type expression struct{ compiled func() *regexp.Regexp }

// expressions lists them all, so that a test can compile each.
var expressions []*expression

func lazily(pattern string) *expression {
	e := &expression{sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })}
	expressions = append(expressions, e)
	return e
}

func (e *expression) MatchString(s string) bool { return e.compiled().MatchString(s) }

func (e *expression) FindStringIndex(s string) []int { return e.compiled().FindStringIndex(s) }

func (e *expression) FindStringSubmatch(s string) []string { return e.compiled().FindStringSubmatch(s) }

func (e *expression) FindAllString(s string, n int) []string { return e.compiled().FindAllString(s, n) }

func (e *expression) Split(s string, n int) []string { return e.compiled().Split(s, n) }

func (e *expression) ReplaceAllString(s, with string) string {
	return e.compiled().ReplaceAllString(s, with)
}

func (e *expression) ReplaceAllStringFunc(s string, with func(string) string) string {
	return e.compiled().ReplaceAllStringFunc(s, with)
}

func (e *expression) FindString(s string) string { return e.compiled().FindString(s) }
