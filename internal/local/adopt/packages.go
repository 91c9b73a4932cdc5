package adopt

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"

	"exitcheck/formats/shell"
)

// A nodePackage is a package.json.
type nodePackage struct {
	Name                          string
	Scripts                       map[string]string
	Dependencies, DevDependencies map[string]json.RawMessage
	Workspaces                    json.RawMessage // a list, or an object with one
}

func (s *Survey) nodePackage(folder string) nodePackage {
	p, ok := s.packageIn[folder]
	if !ok {
		_ = json.Unmarshal([]byte(s.text(path.Join(folder, "package.json"), maxSettings)), &p) // allowed names one that cannot be read
		s.packageIn[folder] = p
	}
	return p
}

// dependsOn reports whether the package in a folder, or one above it, depends on another.
func (s *Survey) dependsOn(folder, name string) bool {
	p := s.nodePackage(folder)
	return p.DevDependencies[name] != nil || p.Dependencies[name] != nil || folder != "." && s.dependsOn(path.Dir(folder), name)
}

// packages returns the folders with a package.json that match a list of patterns, in which "!" excludes.
func (s *Survey) packages(patterns ...string) (folders []string) {
	for _, name := range s.named("package.json") {
		matches := false
		for _, pattern := range patterns {
			if pattern, excludes := strings.CutPrefix(pattern, "!"); doublestar.MatchUnvalidated(pattern, path.Dir(name)) {
				matches = !excludes
			}
		}
		if matches {
			folders = append(folders, path.Dir(name))
		}
	}
	return folders
}

// workspaces returns the packages of the workspace around a folder that any of the filters select, by name or by path.
func (s *Survey) workspaces(folder string, filters []string) []string {
	var list struct{ Packages []string }
	if own := s.nodePackage(folder).Workspaces; json.Unmarshal(own, &list) != nil && json.Unmarshal(own, &list.Packages) != nil {
		_ = yaml.Unmarshal([]byte(s.text(path.Join(folder, "pnpm-workspace.yaml"), maxSettings)), &list) // it then lists nothing
	}
	if len(list.Packages) == 0 && folder != "." {
		return s.workspaces(path.Dir(folder), filters)
	}
	for i, pattern := range list.Packages {
		rest := strings.TrimPrefix(pattern, "!")
		list.Packages[i] = strings.TrimSuffix(pattern, rest) + path.Join(folder, rest)
	}
	return slices.DeleteFunc(s.packages(list.Packages...), func(member string) bool {
		selected := !slices.ContainsFunc(filters, func(filter string) bool { return !strings.HasPrefix(filter, "!") })
		for _, filter := range filters {
			filter, excludes := strings.CutPrefix(filter, "!")
			filter = strings.Trim(strings.ReplaceAll(filter, "...", ""), "{}^")
			name := s.nodePackage(member).Name
			if doublestar.MatchUnvalidated(path.Join(folder, filter), member) || doublestar.MatchUnvalidated(filter, name) || doublestar.MatchUnvalidated(filter, path.Base(name)) {
				selected = !excludes
			}
		}
		return !selected
	})
}

// packageManager follows npm, pnpm, yarn or bun into the script of each package that it selects, or into a package's program.
func (f *follower) packageManager(program string, args []string, at place) (runs []testRun, followed bool) {
	const folderOptions, filterOptions = "-C --dir --prefix --cwd", "--filter -F --workspace --include"
	var name string
	var filters []string
	var all, executes bool
	// Only npm reads its own options after the script's name too.
	for len(args) > 0 && args[0] != "--" && (name == "" || program == "npm" && strings.HasPrefix(args[0], "-")) {
		word := args[0]
		if program == "npm" && word == "-w" {
			args = append([]string{"--workspace"}, args[1:]...)
		}
		if strings.HasPrefix(word, "-") {
			var o shell.Option
			switch o, args = shell.NextOption(args, folderOptions+" "+filterOptions+" --workspace-concurrency --exclude --jobs -j"); {
			case slices.Contains(strings.Fields(folderOptions), o.Name):
				at = at.in(o.Value)
			case slices.Contains(strings.Fields(filterOptions), o.Name):
				filters = append(filters, o.Value)
			case o.Name == "--exclude":
				filters = append(filters, "!"+o.Value)
			default:
				all = all || slices.Contains([]string{"-r", "--recursive", "--workspaces", "-ws"}, word)
			}
			continue
		}
		switch args = args[1:]; {
		case word == "workspace" && len(args) > 0:
			filters, args = append(filters, args[0]), args[1:]
		case word == "workspaces" || word == "foreach":
			all = true
		case word == "exec" || word == "x" || word == "dlx":
			executes = true
		case word == "t":
			name = "test"
		case word != "run" && word != "run-script":
			name = word
		}
	}
	// Of the others, only pnpm hands a "--" on.
	if dashes := slices.Index(args, "--"); program == "npm" && dashes < 0 {
		args = slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return strings.HasPrefix(arg, "-") })
	} else if program == "npm" || program != "pnpm" && dashes == 0 {
		args = slices.Delete(slices.Clone(args), dashes, dashes+1)
	}
	if executes && name == "" && len(args) > 0 {
		name, args = args[0], args[1:]
	}

	folder, ok := f.inRepository(at.dir)
	if !ok {
		return nil, false
	}
	folders := f.packages(folder) // a matrix may choose the folder
	if !strings.Contains(folder, unknown) {
		folder, _ = f.nearest(folder, "package.json")
		folders = []string{folder}
	}
	if all || len(filters) > 0 {
		folders = f.workspaces(folder, filters)
		at.spread = at.spread || len(folders) > 1
	}
	for _, folder := range folders {
		at, scripts := at.in(f.root, folder), f.nodePackage(folder).Scripts
		if script, ok := scripts[name]; ok && !executes {
			runs = slices.Concat(runs, f.script(scripts["pre"+name], at), f.script(script, at, args...))
		} else if executes || program != "npm" && len(folders) == 1 && name != "test" {
			runs = append(runs, f.command(append([]string{name}, args...), at)...)
		}
	}
	return runs, true
}
