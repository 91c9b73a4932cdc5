package text

import (
	"slices"
	"strings"

	"exitcheck/text/lazy"
)

// longestURL bounds the search for an @. The longest tokens in use have about 2 KB.
const longestURL = 4 << 10

var (
	schemeEnd   = lazy.Regexp(`:\\*/\\*/`) // "://", also as JSON may escape it, once or several times
	hostAndPort = lazy.Regexp(`^(?:\[[\w:.]+\]|[^:]*)(?::\d*)?$`)
	surelyHost  = lazy.Regexp(`^(?:(?:[\w-]+\.)+[a-zA-Z]{2,}|localhost|\d+(?:\.\d+){3}|[\w-]+:\d+)(?::\d+)?(?:[^\w.:@-]|[.:]?$)`)
	notRemote   = lazy.Regexp(`^(?:localhost|127\.|0\.0\.0\.0|\[::1\]|[\w-]+(?:[^\w.-]|$))`)
)

// userInfos finds what stands between "://" and the "@" before the host, in every URL.
func userInfos(s string) []span {
	var spans []span
	for at, start := schemeEnd.FindStringIndex(s), 0; at != nil; {
		start += at[1]
		rest := s[start:]
		if at = schemeEnd.FindStringIndex(rest); at != nil {
			rest = rest[:at[0]]
		}
		rest = rest[:min(len(rest), longestURL)]
		if end := strings.IndexAny(rest, " \t\r\n\"`"); end >= 0 {
			rest = rest[:end]
		}
		if n := userInfoLength(rest); n > 0 && rest[:n] != "git" { // "git" is everybody's name over SSH
			spans = append(spans, span{start, start + n})
		}
	}
	return spans
}

// HasRawPassword reports whether a URL's password has one of / ? # in it, so that a parser would take a part of it for the host or the path.
func HasRawPassword(url string) bool {
	return strings.Contains(url, "@") && slices.ContainsFunc(userInfos(url), func(info span) bool { return strings.ContainsAny(url[info.start:info.end], "/?#") })
}

// userInfoLength is given the rest of a URL. People paste passwords without escaping
// them, so one may hold any of / ? # @, and a URL parser would take its start for the host.
func userInfoLength(rest string) int {
	authority := rest[:strings.IndexAny(rest+"/", "/?#")]
	first := strings.LastIndex(authority, "@")
	if !strings.Contains(authority, ":") || strings.HasPrefix(authority, "git@") {
		return first
	}
	// With a number after the colon, the authority may be all that it seems, and a later @ part of the path.
	seemsWhole := first < 0 && hostAndPort.MatchString(authority)
	end := len(rest)
	if query := strings.IndexAny(rest, "?#"); seemsWhole && query >= 0 && strings.Contains(rest[query:], "=") {
		end = query
	}
	for at := max(first, 0); at < end; at++ {
		if rest[at] != '@' || seemsWhole && rest[at-1] == '/' {
			continue
		}
		if surelyHost.MatchString(rest[at+1:]) {
			return at
		} else if first < 0 && !seemsWhole {
			first = at
		}
	}
	cut := strings.TrimSuffix(strings.TrimSuffix(rest, ellipsis), "...")
	if first < 0 && cut != rest && !seemsWhole && !hostAndPort.MatchString(cut) {
		return len(rest) // whoever cut the text short took the @ away
	}
	return first
}

// realPasswords finds the passwords in URLs that are neither placeholders nor for a developer's own machine.
func realPasswords(s string) []span {
	var spans []span
	for _, info := range userInfos(s) {
		_, password, _ := strings.Cut(s[info.start:info.end], ":")
		madeUp := slices.ContainsFunc(strings.Fields("pass pwd secret token test example dummy fake change xxx 1234 ${ {{ %s %( <"), func(word string) bool {
			return strings.Contains(strings.ToLower(password), word)
		})
		if info.end < len(s) && looksChosen(password) && entropy(password) >= 2.75 && !madeUp && !notRemote.MatchString(s[info.end+1:]) {
			spans = append(spans, span{info.end - len(password), info.end})
		}
	}
	return spans
}
