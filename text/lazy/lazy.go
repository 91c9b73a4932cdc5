// Package lazy compiles a regular expression when it is first used. The program
// has hundreds, of which a command needs few, and every call of a hook pays for start-up.
package lazy

import (
	"regexp"
	"sync"
)

// An Expression has the commonest methods of a [regexp.Regexp].
type Expression struct {
	pattern  string
	once     sync.Once
	compiled *regexp.Regexp
}

// All lists the expressions, so that a test can compile each.
var All []*Expression

// Regexp is [regexp.MustCompile] for a package's variables.
func Regexp(pattern string) *Expression {
	e := New(pattern)
	All = append(All, e)
	return e
}

// New is [Regexp] for a pattern that is put together while the program runs. It is not listed in [All].
func New(pattern string) *Expression { return &Expression{pattern: pattern} }

// UnmarshalText takes the pattern from data that is part of the binary.
func (e *Expression) UnmarshalText(pattern []byte) error {
	e.pattern = string(pattern)
	return nil
}

// String returns the pattern.
func (e *Expression) String() string { return e.pattern }

// Compiled returns the expression itself.
func (e *Expression) Compiled() *regexp.Regexp {
	e.once.Do(func() { e.compiled = regexp.MustCompile(e.pattern) })
	return e.compiled
}

// MatchString is [regexp.Regexp.MatchString].
func (e *Expression) MatchString(s string) bool { return e.Compiled().MatchString(s) }

// Match is [regexp.Regexp.Match].
func (e *Expression) Match(b []byte) bool { return e.Compiled().Match(b) }

// Find is [regexp.Regexp.Find].
func (e *Expression) Find(b []byte) []byte { return e.Compiled().Find(b) }

// FindSubmatch is [regexp.Regexp.FindSubmatch].
func (e *Expression) FindSubmatch(b []byte) [][]byte { return e.Compiled().FindSubmatch(b) }

// FindString is [regexp.Regexp.FindString].
func (e *Expression) FindString(s string) string { return e.Compiled().FindString(s) }

// FindStringIndex is [regexp.Regexp.FindStringIndex].
func (e *Expression) FindStringIndex(s string) []int { return e.Compiled().FindStringIndex(s) }

// FindStringSubmatch is [regexp.Regexp.FindStringSubmatch].
func (e *Expression) FindStringSubmatch(s string) []string { return e.Compiled().FindStringSubmatch(s) }

// FindAllString is [regexp.Regexp.FindAllString].
func (e *Expression) FindAllString(s string, n int) []string { return e.Compiled().FindAllString(s, n) }

// FindAllStringSubmatch is [regexp.Regexp.FindAllStringSubmatch].
func (e *Expression) FindAllStringSubmatch(s string, n int) [][]string {
	return e.Compiled().FindAllStringSubmatch(s, n)
}

// Split is [regexp.Regexp.Split].
func (e *Expression) Split(s string, n int) []string { return e.Compiled().Split(s, n) }

// ReplaceAllString is [regexp.Regexp.ReplaceAllString].
func (e *Expression) ReplaceAllString(s, with string) string {
	return e.Compiled().ReplaceAllString(s, with)
}

// ReplaceAllStringFunc is [regexp.Regexp.ReplaceAllStringFunc].
func (e *Expression) ReplaceAllStringFunc(s string, with func(string) string) string {
	return e.Compiled().ReplaceAllStringFunc(s, with)
}
