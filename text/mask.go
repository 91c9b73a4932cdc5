package text

import (
	"regexp"
	"strings"
)

var (
	// A URL ends at a space, a quote or a backtick. JSON's escapes are taken whole, so JSON stays valid.
	afterScheme = regexp.MustCompile("://(?:[^\\s\"`\\\\]|\\\\[^\\s\"`nrt])+")
	userInfo    = regexp.MustCompile(`://[^/]+@`)
	queryToken  = regexp.MustCompile(`(?i)((?:[?&]|\\u0026)[\w-]*(?:token|secret|password|api[_-]?key|signature|sig)=)[^&#\\]+`)
)

// Mask replaces the credentials in every URL of a text, or of JSON, by "…".
func Mask(text string) string {
	if !strings.Contains(text, "://") {
		return text
	}
	return afterScheme.ReplaceAllStringFunc(text, func(url string) string {
		url = userInfo.ReplaceAllStringFunc(url, func(user string) string {
			if user == "://git@" { // everybody's name over SSH
				return user
			}
			return "://…@"
		})
		return queryToken.ReplaceAllString(url, "${1}…")
	})
}
