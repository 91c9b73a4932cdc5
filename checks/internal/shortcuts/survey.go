package shortcuts

import (
	"iter"
	"path"
	"strings"
)

// A survey is what the change as a whole says of its folders.
type survey struct {
	newProjects  map[string]bool // folders that gain a manifest and hold no file that was there before
	goneProjects map[string]bool // folders that lose a manifest
	gone         map[string]bool // the names of folders that lose a file
	toolsAdded   bool            // a file of settings is new, so a removed one may have moved into it
}

func isManifest(file string) bool {
	return among(path.Base(file), "go.mod package.json pyproject.toml Cargo.toml pom.xml build.gradle build.gradle.kts") || path.Ext(file) == ".csproj"
}

// folders yields each folder above a file, the root last, as ".".
func folders(file string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for end := strings.LastIndexByte(file, '/'); end > 0; end = strings.LastIndexByte(file[:end], '/') {
			if !yield(file[:end]) {
				return
			}
		}
		yield(".")
	}
}

func newSurvey(files []File) survey {
	s := survey{newProjects: map[string]bool{}, goneProjects: map[string]bool{}, gone: map[string]bool{}}
	gainsCode, old := map[string]bool{}, map[string]bool{}
	for _, f := range files {
		for folder := range folders(f.To) {
			gainsCode[folder] = gainsCode[folder] || f.From != f.To && languageOf(f.To) != nil
			old[folder] = old[folder] || f.From == f.To
		}
		if f.From != "" && f.From != f.To {
			for name := range strings.SplitSeq(path.Dir(f.From), "/") {
				s.gone[name] = true
			}
			if isManifest(f.From) {
				s.goneProjects[path.Dir(f.From)] = true
			}
		}
		if root, _ := settingsOf(f.To); root != "" && root != "ci" && root != "gomod" && f.From != f.To {
			s.toolsAdded = true
		}
	}
	for _, f := range files {
		if folder := path.Dir(f.To); f.From != f.To && isManifest(f.To) && folder != "." {
			s.newProjects[folder] = gainsCode[folder] && !old[folder]
		}
	}
	return s
}

func (s survey) inNewProject(file string) bool {
	for folder := range folders(file) {
		if s.newProjects[folder] {
			return true
		}
	}
	return false
}
