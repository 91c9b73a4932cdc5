package manifest

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"exitcheck/formats/document"
	"exitcheck/text/lazy"
)

var accessorMarks = strings.NewReplacer("-", ".", "_", ".")

// gradleCatalog reads a version catalog, whose entries scripts know by the start of the file's name, as in libs.junit.
func gradleCatalog(file string) Format {
	prefix, _, _ := strings.Cut(path.Base(file), ".")
	return Format{Ecosystem: Maven, Scripted: true, read: func(f *File, text []byte) error {
		script := newScript(gradleNames)
		root, err := document.TOML(text)
		if err != nil {
			return err
		}
		versions := map[string]string{}
		for _, version := range root.Get("versions").Fields() {
			name := accessorMarks.Replace(version.Key)
			versions[name] = catalogVersion(version, nil)
			script.define(variable{name: prefix + ".versions." + name, value: versions[name]})
		}
		for _, section := range []string{"libraries", "plugins", "bundles"} {
			for _, entry := range root.Get(section).Fields() {
				script.define(variable{name: strings.Replace(prefix+"."+section, ".libraries", "", 1) + "." + accessorMarks.Replace(entry.Key)})
				if section == "bundles" {
					continue
				}
				coordinates := catalogEntry(entry, section == "plugins", versions)
				if coordinates == "" || !artifact(Package{Shared: true, Unlisted: section == "plugins"})(&script.literal, coordinates, entry.Line) {
					entry.Fail(entry.Key + " must name a group and an artifact, or a plugin")
				}
			}
		}
		if root.Err() != nil {
			return root.Err()
		}
		return script.alone(f)
	}}
}

func catalogEntry(entry *document.Node, isPlugin bool, versions map[string]string) string {
	switch {
	case isPlugin && entry.IsTable():
		return pluginArtifact(entry.Get("id").Text()) + ":" + catalogVersion(entry.Get("version"), versions)
	case isPlugin:
		id, version, _ := strings.Cut(entry.Text(), ":")
		return pluginArtifact(id) + ":" + version
	case entry.IsTable():
		module := cmp.Or(entry.Get("module").Text(), entry.Get("group").Text()+":"+entry.Get("name").Text())
		return module + ":" + catalogVersion(entry.Get("version"), versions)
	}
	return entry.Text()
}

func catalogVersion(version *document.Node, versions map[string]string) string {
	if !version.IsTable() {
		return version.Text()
	}
	if ref := version.Get("ref"); ref != nil {
		found, ok := versions[accessorMarks.Replace(ref.Text())]
		if !ok {
			ref.Fail("no version is named " + ref.Text())
		}
		return found
	}
	return cmp.Or(version.Get("strictly").Text(), version.Get("require").Text(), version.Get("prefer").Text())
}

// readGradleLock reads a lock that does not say what needs an entry. Gradle installs none that nothing needs.
func (f *File) readGradleLock(text []byte) error {
	f.Safeguards = []Safeguard{{Kind: "locked versions", Strength: 1, Text: "locked versions"}}
	for i, line := range splitLines(text) {
		coordinates, _, _ := strings.Cut(strings.TrimSpace(line), "=")
		if coordinates != "empty" && !strings.HasPrefix(coordinates, "#") && !artifact(Package{Role: Indirect})(f, coordinates, i+1) {
			return fmt.Errorf("line %d: expected GROUP:NAME:VERSION=CONFIGURATIONS", i+1)
		}
	}
	return nil
}

var (
	propertyLine   = lazy.Regexp(`^\s*((?:[^\s=:\\]|\\.)+)\s*[=:]?\s*(.*)$`)
	officialGradle = lazy.Regexp(`^https://(services|downloads)\.gradle\.org/distributions(-snapshots)?/[\w.+-]+\.zip$`)
)

// readGradleProperties reads the variables in gradle.properties, and where the wrapper gets Gradle from.
func (f *File) readGradleProperties(text []byte) error {
	script := newScript(gradleNames)
	lines := splitLines(text)
	for i := 0; i < len(lines); i++ {
		number, parts := i+1, []string{strings.TrimSpace(lines[i])}
		if strings.IndexAny(parts[0], "#!") == 0 {
			continue
		}
		for ; i+1 < len(lines) && (len(lines[i])-len(strings.TrimRight(lines[i], `\`)))%2 == 1; i++ {
			parts[len(parts)-1] = strings.TrimSuffix(parts[len(parts)-1], `\`)
			parts = append(parts, strings.TrimSpace(lines[i+1]))
		}
		match := propertyLine.FindStringSubmatch(strings.Join(parts, ""))
		if match == nil {
			continue
		}
		key, value := strings.TrimPrefix(match[1], "systemProp.org.gradle.project."), strings.ReplaceAll(match[2], `\:`, ":")
		switch {
		case strings.Contains(key, `\`), key == "distributionUrl" && !officialGradle.MatchString(value):
			script.literal.notRead(key+"="+value, number)
		case key == "distributionSha256Sum":
			script.literal.guard(key, 1, number)
		case key == "org.gradle.dependency.verification":
			script.literal.noteSetting("", key, value, number)
		case key != "distributionUrl":
			script.define(variable{name: key, value: value})
		}
	}
	return script.alone(f)
}
