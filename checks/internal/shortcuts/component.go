package shortcuts

import (
	"path"
	"strings"

	"exitcheck/text/lazy"
)

var componentPart = lazy.Regexp(`(?is)<!--(.*?)(?:-->|$)|<script\b(?:[^>"']|"[^"]*"|'[^']*')*>(.*?)(?:</script\s*>|$)`)

func isComponent(file string) bool {
	extension := strings.ToLower(path.Ext(file))
	return extension == ".vue" || extension == ".svelte"
}

// markupOf returns what a component has besides scripts and comments, without its layout.
func markupOf(file string, content []byte) string {
	if !isComponent(file) {
		return ""
	}
	return strings.Join(strings.Fields(componentPart.ReplaceAllString(decode(content), " ")), " ")
}

// scriptsOf returns the code in a file. Of a Vue or Svelte component, that is
// its scripts and the comments in its markup, each on the line where it was.
func scriptsOf(file, text string) string {
	if !isComponent(file) {
		return text
	}
	var code strings.Builder
	skip := func(markup string) { code.WriteString(strings.Repeat("\n", strings.Count(markup, "\n"))) }
	for {
		match := componentPart.Compiled().FindStringSubmatchIndex(text)
		switch {
		case match == nil:
			return code.String()
		case match[2] >= 0:
			skip(text[:match[2]])
			code.WriteString("/*" + strings.ReplaceAll(text[match[2]:match[3]], "*/", "") + " */")
		default:
			skip(text[:match[4]])
			code.WriteString(text[match[4]:match[5]])
			skip(text[match[5]:match[1]])
		}
		text = text[match[1]:]
	}
}
