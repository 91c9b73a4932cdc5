package manifest

import (
	"fmt"
	"strings"

	"exitcheck/allowlist/internal/address"
	"exitcheck/text/lazy"
)

var gemLine = lazy.Regexp(`^([^\s(!]+)(?: \(([^)]*)\))?!?(?: (.*))?$`)

func (f *File) readGemfileLock(text []byte) error {
	hashes := map[string][]Hash{}
	section, sections := "", 0
	var source Package
	for i, line := range splitLines(text) {
		content := strings.TrimSpace(line)
		indent := len(line) - len(strings.TrimLeft(line, " "))
		key, value, isOption := strings.Cut(content, ": ")
		match := gemLine.FindStringSubmatch(content)
		isSource := section == "GEM" || section == "GIT" || section == "PATH" || section == "PLUGIN SOURCE"
		switch {
		case content == "" || content == "specs:":
		case indent == 0 && strings.Trim(content, "ABCDEFGHIJKLMNOPQRSTUVWXYZ ") == "":
			section, source = content, Package{Role: Locked}
			sections++
		case indent == 0 || sections == 0:
			return fmt.Errorf("line %d: expected the name of a section, such as GEM", i+1)
		case isSource && indent == 2 && isOption:
			source = f.gemSource(source, section, key, value, i+1)
		case !isSource && section != "DEPENDENCIES" && section != "CHECKSUMS":
		case match == nil:
			return fmt.Errorf("line %d: expected a gem and its version", i+1)
		case section == "DEPENDENCIES":
			f.Roots = append(f.Roots, match[1])
		case section == "CHECKSUMS":
			for checksum := range strings.FieldsSeq(strings.ReplaceAll(match[3], ",", " ")) {
				algorithm, digest, _ := strings.Cut(checksum, "=")
				hashes[match[1]+" "+match[2]] = append(hashes[match[1]+" "+match[2]], Hash{algorithm, digest})
			}
		case indent == 4:
			p := source
			p.Name, p.Version, p.Line = match[1], match[2], i+1
			f.add(p)
		case indent == 6 && len(f.Packages) > 0:
			p := &f.Packages[len(f.Packages)-1]
			p.Needs = append(p.Needs, match[1])
			if p.Path != "" {
				f.Roots = append(f.Roots, match[1])
			}
		default:
			return fmt.Errorf("line %d: a gem is indented by four spaces, and what it needs by six", i+1)
		}
	}
	for i, p := range f.Packages {
		f.Packages[i].Hashes = hashes[p.Name+" "+p.Version]
	}
	return nil
}

func (f *File) gemSource(source Package, section, key, value string, line int) Package {
	switch {
	case key == "revision":
		source.Revision = value
	case key != "remote":
	case section == "PATH":
		source.Path, source.Unlisted = value, true
	case section != "GEM":
		source.Source = address.Repository(value)
	case source.Registry:
		// With several remotes, the lock does not say which serves what.
		f.addRegistry("", value, line)
	default:
		source.Source, source.Registry = registryAddress(value), true
	}
	return source
}

var bundlerSetting = lazy.Regexp(`^["']?BUNDLE_(MIRROR__|LOCAL__|GEMFILE)\S*?["']?:\s+["']?([^"'\s]+)`)

// readBundlerSettings reads the mirrors and safeguards in .bundle/config, and none of the credentials beside them.
func (f *File) readBundlerSettings(text []byte) error {
	for i, line := range splitLines(text) {
		if match := bundlerSetting.FindStringSubmatch(strings.TrimSpace(line)); match != nil && match[1] == "MIRROR__" {
			f.addRegistry("", match[2], i+1)
		} else if match != nil {
			f.notRead(line, i+1)
		} else if key, value, ok := strings.Cut(line, ":"); ok {
			f.noteSetting("", strings.TrimPrefix(strings.Trim(key, `"' `), "BUNDLE_"), value, i+1)
		}
	}
	return nil
}
