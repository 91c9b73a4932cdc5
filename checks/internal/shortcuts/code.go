package shortcuts

import (
	gotoken "go/token"
	"path"
	"strings"

	"exitcheck/text/lazy"
)

// notShipped matches what serves the developers alone: mocks, tools' settings and declarations of types.
var notShipped = lazy.Regexp(`(?i)(^|[/._-])(test-?(utils?|helpers?|kit|support)|mocks?)[/._-]|` +
	`\.config\.[cm]?[jt]s$|(^|/)(\.[^/]+|setup\.py|noxfile\.py|setuptests?\.\w+|(jest|vitest)[.-]setup\.\w+)$|\.d\.[cm]?ts$|\.pyi$|\.(stories|bench)\.\w+$`)

var inToolFolder = lazy.Regexp(`(?i)^(scripts?|hack|\.[^/]+)/`)

// IsProgram reports whether a path names source code that the repository ships, if it is no test.
func IsProgram(file string) bool {
	return IsOwnSource(file) && !isSample(file) && !inToolFolder.MatchString(file)
}

// IsOwnSource is like IsProgram, but takes in the folders of scripts and samples, which a contract may call product code.
func IsOwnSource(file string) bool {
	return Family(file) != "" && !isVendored(file) && !notShipped.MatchString(file)
}

func withOutline(file string, content []byte, read func(*outline)) bool {
	lang, memory := languageOf(file), &allowance{}
	defer memory.putDown()
	return lang != nil && memory.attempt(func() { read(newOutline(0, file, content, lang, memory)) })
}

// An Effect is what an edit does to a program.
type Effect struct {
	Alters bool // it may behave differently, whatever else refers to it
	Line   int  // the first that differs, if it alters and is still there

	// Removed holds the names that are no longer declared, and that another file could refer to.
	Removed []string
}

var goNameCounts = lazy.Regexp(`_[^/]*$|(^|/)\.[^/]*$`)

// EffectOf tells an edit of comments, layout and unused declarations from one of behaviour.
// What cannot be read alters.
func EffectOf(f File) Effect {
	moved := f.From != "" && f.To != "" && f.From != f.To
	// In Go, only its folder and a suffix such as _linux give a file's name any meaning.
	moved = moved && (languageOf(f.From) != &golang || languageOf(f.To) != &golang || path.Dir(f.From) != path.Dir(f.To) || goNameCounts.MatchString(f.From) || goNameCounts.MatchString(f.To))
	if moved || f.Before.Exists() && !f.Before.IsFile() || f.After.Exists() && !f.After.IsFile() {
		return Effect{Alters: true}
	}
	var was, now program
	if languageOf(f.path()) == nil {
		was, now = plainProgram(f.path(), f.Old), plainProgram(f.path(), f.New)
	} else {
		var names map[string]bool
		markup := markupOf(f.path(), f.New)
		if markup != markupOf(f.path(), f.Old) {
			return Effect{Alters: true}
		}
		read := withOutline(f.path(), f.New, func(o *outline) { now, names = o.program(nil), o.words() })
		if !read || !withOutline(f.path(), f.Old, func(o *outline) {
			was = o.program(func(name string) bool { return !names[name] && !strings.Contains(markup, name) })
		}) {
			return Effect{Alters: true}
		}
	}
	for i := range max(len(was.words), len(now.words)) {
		if i >= len(was.words) || i >= len(now.words) || was.words[i].code != now.words[i].code {
			if len(now.words) == 0 {
				return Effect{Alters: true}
			}
			return Effect{Alters: true, Line: now.words[min(i, len(now.words)-1)].line}
		}
	}
	for name, line := range now.imports {
		if was.imports[name] == 0 && f.From != "" {
			return Effect{Alters: true, Line: line}
		}
	}
	return Effect{Removed: was.removed}
}

// MayRefer reports whether code at one path can refer to a name that is declared at another.
func MayRefer(from, to, name string) bool {
	if languageOf(to) == &golang && !gotoken.IsExported(name) {
		return path.Dir(from) == path.Dir(to)
	}
	return !isVendored(from) && (languageOf(from) == languageOf(to) || namesCode.MatchString(from))
}

// namesCode matches the templates and settings that call code by its name.
var namesCode = lazy.Regexp(`(?i)\.(html?|tmpl|gohtml|jinja2?|j2|razor|cshtml|xml|toml|cfg|kt|java)$`)
