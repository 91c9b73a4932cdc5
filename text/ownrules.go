package text

import (
	"slices"
	"strings"
	"unicode"

	"exitcheck/text/lazy"
)

// secretName matches the name of a setting, a flag or a variable that holds a secret.
const secretName = `(?:secret|token|passw(?:or)?d|passphrase|pwd|credentials?|(?:api|access|private|signing|account|secret)[_ -]?key(?:[_-]?(?:id|base))?|[_-]key|[_-]pass)`

// ownRules cover what gitleaks leaves out because it would raise too many alarms in source code: passwords
// that people chose, and keys that a log has cut short. To mask one too many costs only a word of a message.
func ownRules() []*rule {
	const names = "secret token pass pwd credential key"
	const value = `(\[redacted\]|"[^"\n]+"|'[^'\n]+'|\S+)`
	const word = `\\?["']?([^\s"'\x60,;&<>()\[\]{}\\]+)`
	own := func(id string, sure confidence, keywords, source string, accepts func(string) bool) *rule {
		return &rule{ID: id, confidence: sure, Keywords: strings.Fields(keywords), Regex: lazy.New(source), accepts: accepts, reach: lineReach}
	}
	halfKey := own("private-key", likely, "-----begin", `(?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:\s|\\[nr])+[\w+/]{16}.*?(?:-----END [A-Z ]*-----|$)`, nil)
	halfKey.reach = blockReach
	return []*rule{
		halfKey,
		{ID: "url-credentials", confidence: likely, Keywords: []string{"://", `\/\/`, `\\/\\/`}, reach: lineReach, search: userInfos},
		{ID: "url-password", confidence: probable, Keywords: []string{"://", `\/\/`, `\\/\\/`}, reach: lineReach, search: realPasswords},
		own("url-query", likely, "://", `(?i)[?&][\w-]*(?:token|secret|passw(?:or)?d|pwd|api[_-]?key|signature|sig)=([^&#\s"\x60]+)`, nil),
		own("mysql-dsn", likely, "@tcp( @unix(", `[\w.-]+:([^\s"\x60]+)@(?:tcp|unix)\(`, nil),
		own("prefixed-token", likely, "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- xox xapp- npm_ pypi- hf_ whsec_ k_live_ k_test_ sk- aiza ya29. sg.",
			`(?:gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|xapp-|\bnpm_|\bpypi-|\bhf_|whsec_|\b[sr]k_(?:live|test)_|\bsk-|\bAIza|\bya29\.|\bSG\.)[\w.-]{16,}`, hasRandomPart),
		own("jwt", likely, "eyj", `\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*`, nil),
		own("webhook", likely, "hooks.slack.com discord.com", `(?:hooks\.slack\.com/services/|discord\.com/api/webhooks/)([\w/-]+)`, nil),
		own("authorization", likely, "bearer basic", `(?i)(?:\bbearer|\bauthorization\W{1,5}basic)[ \t]+([\w.~+/=-]{8,})`, hasRandomPart),
		own("named", likely, names, `(?i)`+secretName+`\\?["']?[ \t]*(?::=|=>|=|:[ \t"'\\]|\bis )[ \t]*`+word, looksChosen),
		own("flag", likely, names, `(?i)--[\w-]*`+secretName+`[ \t]+`+word, looksChosen),
		own("curl-user", likely, "curl", `\bcurl\b.*\s(?:-u|--user)[ \t=]*["']?[^\s:]+:([^\s"'\x60$][^\s"'\x60]*)`, nil),
		own("mysql-password", likely, "mysql mariadb", `\b(?:mysql|mariadb)\w*\s(?:.*\s)?-p["']?([^\s"'\x60$][^\s"'\x60]*)`, nil),

		own("header", possible, "authorization cookie", `(?i)\b(?:authorization|cookie)["']?[ \t]*[:=][ \t]*["']?([^\r\n"']+)`, nil),
		own("named", possible, names, `(?i)`+secretName+`\\?["']?[ \t]*(?::=|=>|[:=])[ \t]*`+value, nil),
		own("flag", possible, names, `(?i)--[\w.-]*`+secretName+`[ \t]+([^\s-]\S*)`, nil),
		own("told", possible, names, `(?i)\b(?:password|passphrase|secret|token|api key) is[ \t]+("[^"\n]*"|'[^'\n]*'|\S*\d\S*)`, nil),
		own("user", possible, "-u", `(?:^|\s)(?:-u|--user)[ \t=]+["']?[^\s:]+:(\S+)`, nil),
	}
}

func hasLetterAndDigit(s string) bool {
	return strings.ContainsFunc(s, unicode.IsLetter) && strings.ContainsFunc(s, unicode.IsDigit)
}

// looksChosen tells a password from the words, numbers and variables that follow the same names.
func looksChosen(s string) bool {
	return len(s) >= 7 && hasLetterAndDigit(s) && !strings.ContainsAny(s[:1], "$%/.-") && !strings.Contains(s, ellipsis)
}

// hasRandomPart tells a token from a name such as npm_config_user_agent.
func hasRandomPart(s string) bool {
	return slices.ContainsFunc(strings.FieldsFunc(s, func(r rune) bool { return strings.ContainsRune("_-.", r) }), func(part string) bool {
		return len(part) >= 8 && (hasLetterAndDigit(part) || looksRandom(part)) || len(part) >= 20
	})
}

var longRun = lazy.Regexp(`[A-Za-z0-9+/_-]{32,}={0,2}`)

// randomRuns finds long words that look like base64, whatever stands beside them.
func randomRuns(s string) (spans []span) {
	for _, at := range longRun.Compiled().FindAllStringIndex(s, -1) {
		if run := s[at[0]:at[1]]; looksRandom(run) && strings.ContainsFunc(run, unicode.IsDigit) {
			spans = append(spans, span{at[0], at[1]})
		}
	}
	return spans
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
	return strings.ContainsFunc(run, unicode.IsLower) && strings.ContainsFunc(run, unicode.IsUpper) && changes*4 >= len(run)
}
