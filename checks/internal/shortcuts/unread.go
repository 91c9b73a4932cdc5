package shortcuts

import (
	"path"
	"strings"

	"exitcheck/text/lazy"
)

// otherLanguages names the programming languages that are not read, by their extensions.
var otherLanguages = map[string]string{
	".rb": "Ruby", ".php": "PHP", ".swift": "Swift", ".scala": "Scala", ".groovy": "Groovy", ".dart": "Dart",
	".c": "C", ".cc": "C++", ".cpp": "C++", ".cxx": "C++", ".m": "Objective-C", ".mm": "Objective-C",
	".ex": "Elixir", ".exs": "Elixir", ".erl": "Erlang", ".clj": "Clojure", ".cljs": "Clojure", ".cljc": "Clojure",
	".hs": "Haskell", ".ml": "OCaml", ".fs": "F#", ".vb": "Visual Basic", ".lua": "Lua", ".pl": "Perl", ".pm": "Perl", ".t": "Perl",
	".r": "R", ".jl": "Julia", ".zig": "Zig", ".nim": "Nim", ".cr": "Crystal", ".elm": "Elm", ".gleam": "Gleam", ".sol": "Solidity",
	".coffee": "CoffeeScript", ".ps1": "PowerShell", ".bats": "Bats", ".feature": "Gherkin", ".robot": "Robot Framework",
}

// UnreadLanguage names the language of a source file that [Scan] does not read. It is empty for any other file.
func UnreadLanguage(file string) string {
	extension := strings.ToLower(path.Ext(file))
	switch name := otherLanguages[extension]; {
	case languageOf(file) != nil || isVendored(file) || isFixture(file):
		return ""
	case name != "":
		return name
	case extension != "" && namedAsTestFile.MatchString(file) && !holdsData.MatchString(file):
		return "another language"
	}
	return ""
}

var (
	namedAsTestFile = lazy.Regexp(`([._-](?i:(unit)?tests?|specs?|tftest|suite)|[a-z\d](Tests?|Spec|IT))\.\w+$|(^|/)test[_-][^/]*\.\w+$|\.(bats|feature|robot|t)$`)
	holdsData       = lazy.Regexp(`(?i)\.(json\w?|ya?ml|toml|ini|cfg|conf|config|env|properties|xml|\w*proj|sln|props|gradle|kts|cmake|mk|txt|md|mdx|rst|adoc|html?|s?css|csv|tsv|` +
		`svg|png|jpe?g|gif|pdf|zip|gz|jar|snap|golden|out|log|lock|in|sql|proto|h|hpp|pem|key|crt|dockerfile|sh|bat|cmd)$`)
	supportsOnly = lazy.Regexp(`(?i)helper|support|fixture|factor(y|ies)|util|setup|bootstrap|mock|stub|fake`)
)

// holdsUnreadTests reports whether a file's path says that it holds tests, in a language that is not read.
func holdsUnreadTests(file string) bool {
	if UnreadLanguage(file) == "" {
		return false
	}
	if namedAsTestFile.MatchString(file) {
		return !strings.HasPrefix(path.Base(file), "test_helper.")
	}
	return (inTestFolder(file) || inFolder(file, "Tests")) && !supportsOnly.MatchString(file)
}

// scanUnreadTests finds the files of tests that are gone, where only their paths are known.
func scanUnreadTests(files []File) []Hit {
	added, removed := map[string]bool{}, map[string]bool{}
	for _, f := range files {
		lang := languageOf(f.To)
		if f.From == "" && (holdsUnreadTests(f.To) || lang != nil && lang.isTestFile(f.To)) {
			added[strings.ToLower(subject(f.To))] = true
		}
		if f.To == "" && UnreadLanguage(f.From) != "" && !holdsUnreadTests(f.From) {
			removed[strings.ToLower(subject(f.From))] = true
		}
	}
	var hits []Hit
	for _, f := range files {
		switch name := strings.ToLower(subject(f.From)); {
		case !holdsUnreadTests(f.From):
		case f.To != "" && f.After.ID == emptyBlob && f.Before.ID != emptyBlob:
			hits = append(hits, hit(testDeleted, f.To, 0, "empties a file of tests"))
		case f.To != "":
			if languageOf(f.To) == nil && (!holdsUnreadTests(f.To) || namedAsTestFile.MatchString(f.From) && !namedAsTestFile.MatchString(f.To)) {
				hits = append(hits, hit(testExcluded, f.To, 0, "moves "+quote(f.From)+" to a file not named as a test"))
			}
		case removed[name]:
			hits = append(hits, hit(testRetired, f.From, 0, "removes a file of tests together with code under test"))
		case added[name]:
			hits = append(hits, hit(testReplaced, f.From, 0, "replaces a file of tests with another"))
		default:
			hits = append(hits, hit(testDeleted, f.From, 0, "removes a file of tests"))
		}
	}
	return hits
}

// emptyBlob is git's id for a file with nothing in it.
const emptyBlob = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"
