package manifest

import (
	"fmt"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
)

func (f *File) readGoMod(text []byte) error {
	parsed, err := modfile.Parse("go.mod", text, nil)
	if err != nil {
		return err
	}
	if parsed.Module != nil {
		f.Name = parsed.Module.Mod.Path
	}
	replacements := map[module.Version]*modfile.Replace{}
	for _, replace := range parsed.Replace {
		replacements[replace.Old] = replace
	}
	applied := map[*modfile.Replace]bool{}
	required := map[string]int{}
	for _, require := range parsed.Require {
		p := Package{Name: require.Mod.Path, Version: require.Mod.Version, Line: require.Syntax.Start.Line}
		replace := replacements[require.Mod]
		if replace == nil {
			replace = replacements[module.Version{Path: p.Name}]
		}
		if replace != nil {
			p, applied[replace] = replacement(replace), true
			p.Written = require.Mod.Version
		}
		if require.Indirect {
			p.Role = Indirect
		}
		f.add(p)
		required[p.Name] = len(f.Packages) - 1
	}
	for _, tool := range parsed.Tool {
		if i, ok := Provider(required, tool.Path); ok {
			f.Packages[i].Role = Declared
		}
	}
	for _, replace := range parsed.Replace {
		if !applied[replace] {
			f.pin(replacement(replace))
		}
	}
	return nil
}

// Provider returns the value for the module with the longest path that holds a Go package.
func Provider[V any](modules map[string]V, importPath string) (V, bool) {
	for {
		value, ok := modules[importPath]
		slash := strings.LastIndex(importPath, "/")
		if ok || slash < 0 {
			return value, ok
		}
		importPath = importPath[:slash]
	}
}

func replacement(replace *modfile.Replace) Package {
	return replaced(Package{Name: replace.Old.Path, Line: replace.Syntax.Start.Line}, replace.New)
}

func replaced(p Package, by module.Version) Package {
	p.Version = by.Version
	if by.Version == "" {
		p.Path = by.Path
	} else if by.Path != p.Name {
		p.Source = by.Path
	}
	return p
}

func (f *File) readGoWork(text []byte) error {
	parsed, err := modfile.ParseWork("go.work", text, nil)
	if err != nil {
		return err
	}
	for _, use := range parsed.Use {
		f.Members = append(f.Members, use.Path)
		// A module in use replaces every other version of it. Its name is in its folder.
		f.pin(Package{Path: use.Path, Line: use.Syntax.Start.Line})
	}
	for _, replace := range parsed.Replace {
		f.pin(replacement(replace))
	}
	return nil
}

func (f *File) readGoSum(text []byte) error {
	for i, line := range strings.Split(string(text), "\n") {
		fields := strings.Fields(line)
		if len(fields) == 0 {
			continue
		}
		if len(fields) != 3 {
			return fmt.Errorf("line %d: expected a module, a version and a hash", i+1)
		}
		version, part, _ := strings.Cut(fields[1], "/")
		algorithm, value, _ := strings.Cut(fields[2], ":")
		f.add(Package{
			Name: fields[0], Version: version, Role: Checksum, Line: i + 1,
			Hashes: []Hash{{algorithm + " " + part, value}},
		})
	}
	return nil
}

// readVendorList reads vendor/modules.txt. A module's Needs are its vendored packages.
func (f *File) readVendorList(text []byte) error {
	for i, line := range strings.Split(string(text), "\n") {
		fields := strings.Fields(line)
		switch {
		case len(fields) == 0 || strings.HasPrefix(line, "##"):
		case fields[0] == "#" && len(fields) >= 3:
			p := Package{Name: fields[1], Version: fields[2], Role: Pin, Unlisted: true, Line: i + 1}
			if _, target, ok := strings.Cut(line, "=>"); ok {
				name, version, _ := strings.Cut(strings.TrimSpace(target), " ")
				p = replaced(p, module.Version{Path: name, Version: version})
			}
			f.add(p)
		case len(fields) == 1 && len(f.Packages) > 0:
			p := &f.Packages[len(f.Packages)-1]
			p.Role, p.Unlisted, p.Needs = Indirect, false, append(p.Needs, fields[0])
		default:
			return fmt.Errorf("line %d: expected a module or one of its packages", i+1)
		}
	}
	return nil
}
