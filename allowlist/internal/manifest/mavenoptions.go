package manifest

import (
	"strings"

	"exitcheck/text/lazy"
)

var (
	// mavenChoice matches an option that sets a property, or chooses profiles, settings or the POM, with its value.
	mavenChoice = lazy.Regexp(`(?:^|\s)["']?(?:-[DPsf]|-gs|--define|--activate-profiles|--(?:global-)?settings|--file)[\s=]*(\S+)`)
	// mavenHarmless matches the options and properties that have no say in what is installed.
	mavenHarmless = lazy.Regexp(`^-f(ae|f|n)$|^-D(revision|sha1|changelist|skip\w*|(aether\.connector|maven\.(wagon|test|compiler|javadoc|artifact)|style|file|project\.build)\.[\w.]+)(=|$)`)
	mavenComment  = lazy.Regexp(`(?m)^#.*`)
)

// readMavenOptions notes the options in .mvn/maven.config that can overrule a POM.
func (f *File) readMavenOptions(text []byte) error {
	options := mavenComment.ReplaceAllString(strings.Join(splitLines(text), "\n"), "")
	line, counted := 1, 0
	for _, match := range mavenChoice.Compiled().FindAllStringSubmatchIndex(options, -1) {
		line, counted = line+strings.Count(options[counted:match[2]], "\n"), match[2]
		if option := strings.Join(strings.Fields(options[match[0]:match[1]]), " "); !mavenHarmless.MatchString(option) {
			f.notRead(option, line)
		}
	}
	return nil
}
