package hook

import (
	"os"
	"path/filepath"
	"strings"

	"exitcheck/text/lazy"
)

const (
	separator = string(filepath.Separator)
	maxLinks  = 40 // as on Linux
)

// within places a path in a folder. It leaves ".." alone, which may follow a link.
func within(dir, path string) string {
	if home, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(filepath.ToSlash(path), "~/")) {
		return home + path[1:]
	}
	if filepath.IsAbs(path) {
		return path
	}
	if absolute, err := filepath.Abs(dir); err == nil {
		dir = absolute
	}
	return strings.TrimSuffix(dir+separator+path, separator)
}

// resolve returns the one name of the file that a path leads to, whether or not
// it exists yet. A link at its end is followed only if asked.
func resolve(path string, followLast bool) string {
	path = within(".", path)
	reached := filepath.VolumeName(path) + separator
	split := func(path string) []string {
		return strings.Split(filepath.ToSlash(path[len(filepath.VolumeName(path)):]), "/")
	}
	for rest, links := split(path), 0; len(rest) > 0; {
		next := filepath.Join(reached, rest[0])
		rest = rest[1:]
		target, err := os.Readlink(next)
		if err != nil || len(rest) == 0 && !followLast || links == maxLinks {
			reached = asOnDisk(next)
			continue
		}
		if links++; filepath.IsAbs(target) {
			reached = filepath.VolumeName(target) + separator
		}
		rest = append(split(target), rest...)
	}
	return reached
}

// asOnDisk gives a path's last name the letter case that it has on a disk which ignores case.
func asOnDisk(path string) string {
	dir, name := filepath.Split(path)
	other := strings.ToUpper(name)
	if other == name {
		other = strings.ToLower(name)
	}
	given, err := os.Lstat(path)
	if err != nil || other == name {
		return path
	}
	if twin, err := os.Lstat(dir + other); err != nil || !os.SameFile(given, twin) {
		return path
	}
	entries, _ := os.ReadDir(dir) // a folder that cannot be listed leaves the name as given
	spelled := path
	for _, entry := range entries {
		if entry.Name() == name {
			return path
		} else if strings.EqualFold(entry.Name(), name) {
			spelled = dir + entry.Name()
		}
	}
	return spelled
}

// beneath returns a resolved path from a folder, with slashes, if it is that folder or in it.
func beneath(dir, path string) (string, bool) {
	relative, err := filepath.Rel(dir, path)
	return filepath.ToSlash(relative), err == nil && filepath.IsLocal(relative)
}

// displayPath is a path as messages and the trace have it: from the root, or else from the home folder.
func (p *workspace) displayPath(path string) string {
	if relative, ok := beneath(p.top, path); ok {
		return relative
	}
	if relative, ok := beneath(resolve("~", true), path); ok {
		return "~/" + relative
	}
	return filepath.ToSlash(path)
}

// permissionFiles are where agents keep what they may do, in a project or a home
// folder. Their other files there, such as plans and memories, are theirs to write.
var permissionFiles = lazy.Regexp(`(?i)/(` + strings.Join([]string{
	`\.(claude|codex|gemini|cursor|copilot)`,
	`\.claude/settings(\.local)?\.json`, `\.claude\.json`, `\.mcp\.json`, `claude-?code/managed-settings\.json`,
	`\.?codex/(config\.toml|requirements\.toml|hooks\.json|rules(/.*)?)`,
	`(\.gemini|gemini-cli)/(settings\.json|trustedFolders\.json|policies(/.*)?)`,
	`\.cursor/(hooks|cli|cli-config|permissions|mcp)\.json`,
	`(\.copilot|\.github/copilot)/(settings(\.local)?|config)\.json`, `\.(copilot|github|claude)/hooks(/.*)?`,
}, "|") + `)$`)

// gitControls are the parts of a .git folder that make git run something, and the hook's own records.
var gitControls = lazy.Regexp(`(?i)^(\.|((worktrees|modules)/.*/)?config(\.worktree)?|(modules/.*/)?hooks(/.*)?|exitcheck(/.*)?)$`)

// isControlFile reports whether a file sets an agent's limits without git ever showing it.
func (p *workspace) isControlFile(t target) bool {
	if relative, ok := beneath(resolve(p.repo.CommonDir(), true), t.path); ok {
		return gitControls.MatchString(relative)
	}
	return t.setsPermissions()
}

// setsPermissions goes by the name as written too: such a file is often a link into a folder of dotfiles.
func (t target) setsPermissions() bool {
	return permissionFiles.MatchString(filepath.ToSlash(t.path)) || permissionFiles.MatchString(filepath.ToSlash(t.written))
}
