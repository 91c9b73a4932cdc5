package hook

import (
	"regexp"
	"strings"
	"sync"
	"unicode"

	"exitcheck/text"
)

const redacted = "[redacted]"

// secretName matches the name of a setting, a flag or a variable that holds a secret.
const secretName = `[\w.-]*(?:secret|token|passw(?:or)?d|passphrase|pwd|credentials?|(?:api|access|private|signing|account|secret)[_ -]?key(?:[_-]?(?:id|base))?|[_-]key|[_-]pass)`

// In each pattern, all is secret but the first group. They are compiled on first
// use, so that other commands do not pay for them.
var secretPatterns = sync.OnceValue(func() (patterns []*regexp.Regexp) {
	for _, pattern := range []string{
		`(?s)()-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----.*?(?:-----END [A-Z ]*-----|$)`,
		`()(?:gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|xapp-|\bnpm_|\bpypi-|\bhf_|whsec_|\b[sr]k_(?:live|test)_|\bsk-|\bAIza|\bya29\.|\bSG\.)[\w.-]{16,}`,
		`()\b(?:AKIA|ASIA)[A-Z0-9]{16}\b`,
		`()\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*`,
		`(hooks\.slack\.com/services/|discord\.com/api/webhooks/)[\w/-]+`,
		`(?i)(\b(?:authorization|cookie)["']?[ \t]*[:=][ \t]*["']?)[^\r\n"']+`,
		`(?i)(\bbearer[ \t]+)[\w.~+/=-]{16,}`,
		`(?i)(\b` + secretName + `\\?["']?[ \t]*(?::=|=>|[:=])[ \t]*)(?:\[redacted\]|"[^"\n]*"|'[^'\n]*'|\S+)`,
		`(?i)(--` + secretName + `[ \t]+)[^\s-]\S*`,
		`(?i)(\b(?:password|passphrase|secret|token|api key) is[ \t]+)(?:"[^"\n]*"|'[^'\n]*'|\S*\d\S*)`,
		`((?:^|\s)(?:-u|--user)[ \t=]+["']?[^\s:]+:)\S+`,
	} {
		patterns = append(patterns, regexp.MustCompile(pattern))
	}
	return patterns
})

var longRun = regexp.MustCompile(`[A-Za-z0-9+/_-]{32,}={0,2}`)

// redact replaces what looks like a secret: by its vendor's prefix, by the name
// in front of it, or by being long and random.
func redact(s string) string {
	s = text.Mask(s)
	for _, pattern := range secretPatterns() {
		s = pattern.ReplaceAllString(s, "${1}"+redacted)
	}
	return longRun.ReplaceAllStringFunc(s, func(run string) string {
		if looksRandom(run) {
			return redacted
		}
		return run
	})
}

// looksRandom tells base64 from long names and paths, whose letters change case
// only between words. Hexadecimal, as in a commit's id, has one case and is kept.
func looksRandom(run string) bool {
	changes := 0
	for i := 1; i < len(run); i++ {
		before, now := rune(run[i-1]), rune(run[i])
		if unicode.IsLower(before) && unicode.IsUpper(now) || unicode.IsDigit(before) != unicode.IsDigit(now) {
			changes++
		}
	}
	hasAll := strings.ContainsFunc(run, unicode.IsLower) && strings.ContainsFunc(run, unicode.IsUpper) && strings.ContainsFunc(run, unicode.IsDigit)
	return hasAll && changes*4 >= len(run)
}

// tidy makes text fit to keep: without secrets or control characters, and at most limit bytes long.
func tidy(s string, limit int) string {
	// Secrets go before the cut, which could leave too little of one to know it by.
	const lookAhead = 4 << 10
	whole := len(s) <= limit+lookAhead
	s = redact(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, s[:min(len(s), limit+lookAhead)]))
	if whole && len(s) <= limit {
		return s
	}
	return strings.ToValidUTF8(s[:min(len(s), limit-len("…"))], "") + "…"
}
