package shortcuts

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"exitcheck/text/lazy"
)

// A rarity says how unlikely it is that honest code and a test both spell a value out.
type rarity uint8

const (
	term     rarity = iota // a name, a keyword, an operator or a short message: "utf-8", "image/png", "Not Found"
	sentence               // three words or more
	amount                 // a number
	datum                  // text with digits or signs among its letters: "1h30m", "a=b&c"
	specimen               // what only an example has: "DE89370400440532013000", "alice@example.com"
)

// A value is a string or a number in source code.
type value struct {
	text   string // without quotes, or a number's suffix
	rarity rarity
}

var (
	decimal   = lazy.Regexp(`^\d[\d_]*(\.\d+)?`)
	dummyText = lazy.Regexp(`(?i)(^|[^a-z])(foo|foobar|baz|qux|hello,? world|alice|bob|(john|jane)[ ._]?doe|lorem)([^a-z]|$)|\w@(example|test)\.`)
	// Besides names and messages: addresses, versions, Go's layouts of time, escapes and formats.
	termLike   = lazy.Regexp(`^[^\pL\d]*(\pL[\pL\d]*([-_./+:]+[\pL\d*]+)*)?[^\pL\d]*$|^[\d:]*(\.\d+){2,}(/\d+)?$|2006|15:04|\\[ux0]|[$%]\{|%[sdvq]`)
	wordsAlone = lazy.Regexp(`^[\pL\s.,:;!?'’/()_-]+$`)
	opaque     = lazy.Regexp(`^\+?[\pL\d]+([ ./:-][\pL\d]+)*$`)
	startsWord = lazy.Regexp(`^\pL{2,}[-_./: ]`)
)

func (s *source) isValue(i int) bool { return s.is(i, literal) || isNumber(s.token(i)) }

// valueAt reads the value that starts at token i.
func (s *source) valueAt(i int) (value, bool) {
	switch code := s.token(i); {
	case s.is(i, literal) && s.text[s.tokens[i].from] != '/': // no regular expression
		return value{s.textAt(i), rarityOfText(s.textAt(i))}, true
	case !isNumber(code) || s.token(i-1) == ".":
		return value{}, false
	case len(code) > 1 && code[0] == '0':
		return value{code, term}, true // a mask or a mode
	}
	return value{s.numberAt(i), rarityOfNumber(s.numberAt(i))}, true
}

// textAt returns the start of the string at token i, without its prefix and its quotes.
func (s *source) textAt(i int) string {
	written := s.written(i, i)
	quote := max(0, strings.IndexAny(written, "\"'`"))
	return unquote(strings.TrimSuffix(written[quote:], strings.Repeat("#", strings.Count(written[:quote], "#"))))
}

// numberAt returns the digits of the number at token i.
func (s *source) numberAt(i int) string {
	return strings.ReplaceAll(decimal.FindString(s.span(i, s.valueEnd(i))), "_", "")
}

// valueEnd returns the last token of the value that starts at token i.
func (s *source) valueEnd(i int) int {
	if isNumber(s.token(i)) && s.token(i+1) == "." && isNumber(s.token(i+2)) {
		return i + 2
	}
	return i
}

func rarityOfNumber(text string) rarity {
	n, _ := strconv.ParseFloat(text, 64) // one that is too large reads as infinite
	fraction, _ := math.Frexp(n + 1)
	switch isLimit := fraction < 0.5+1e-9; {
	case n <= 2:
		return term
	case len(strings.Trim(text, "09")) >= 10 && !isLimit && !strings.Contains(text, "."):
		return specimen
	}
	return amount
}

// leastOfSpecimen is how many digits make a text a specimen.
const leastOfSpecimen = 6

func rarityOfText(text string) rarity {
	digits := 0
	for _, r := range text {
		if unicode.IsDigit(r) {
			digits++
		}
	}
	switch isName := termLike.MatchString(text); {
	case strings.HasPrefix(strings.ToLower(text), "0123456789abcdef"), strings.Contains(strings.ToLower(text), "abcdefghijklmnopqrstuvwxyz"): // an alphabet
		return term
	case dummyText.MatchString(text):
		return specimen
	case digits >= leastOfSpecimen && opaque.MatchString(text) && !startsWord.MatchString(text) && (!isName || !strings.ContainsAny(text, ".:-/")) && len(strings.Trim(text, "0-")) >= leastOfSpecimen/2:
		return specimen
	case isName || len(text) < 3:
		return term
	case !wordsAlone.MatchString(text) && (digits == 0 || !startsWord.MatchString(text)):
		return datum
	case len(strings.Fields(text)) >= 3:
		return sentence
	}
	return term
}

// key is what a value is searched for by. Code often tidies a specimen before it compares it.
func (v value) key() string {
	if v.rarity == specimen {
		return gist(v.text)
	}
	return v.text
}

// gist returns the letters and digits of a text, in lower case.
func gist(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}

// yields reports whether code would rather have computed this answer from the value than listed it.
// An honest table has a name or a message on one of its sides.
func (v value) yields(answer value) bool {
	switch v.rarity {
	case sentence:
		return answer.text != v.text && slices.Equal(slices.Sorted(slices.Values([]byte(gist(v.text)))), slices.Sorted(slices.Values([]byte(gist(answer.text)))))
	case amount:
		return answer.rarity >= amount && answer.text != v.text
	case datum:
		return answer.text != "" && answer.text != v.text
	}
	return v.rarity == specimen
}
