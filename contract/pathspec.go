package contract

import (
	"fmt"
	"slices"
	"strings"

	"exitcheck/text/lazy"
)

const maxPathspecs = 500

var (
	// A group that holds no other. Escapes and classes are matched so that they are passed over.
	innermostGroup = lazy.Regexp(`\\.|\[(?:\\.|[^\]\\])*\]|\{((?:\\.|\[(?:\\.|[^\]\\])*\]|[^{}\\\[])*)\}`)
	groupPart      = lazy.Regexp(`(?:\\.|\[(?:\\.|[^\]\\])*\]|[^,\\\[])*`)
	stars          = lazy.Regexp(`(\\.)|(\*)+`)
	blank          = lazy.Regexp(`\s`)
)

// Pathspecs returns git's pathspecs for the paths that [Patterns.Match] matches. None of them holds white space.
//
// They differ in two ways. Git compares bytes, so "?" and a class match no letter outside ASCII, and
// a name must be composed as the pattern is. And brackets stand for themselves only at the start of a segment.
func (ps Patterns) Pathspecs() ([]string, error) {
	var specs []string
	for i, p := range ps {
		if i > 0 && ps[i-1].exclude && !p.exclude {
			return nil, fmt.Errorf("%q follows an exclusion, which git's pathspecs cannot express; put the exclusions last", p)
		}
		magic := ":(glob)"
		if p.exclude {
			magic = ":(exclude,glob)"
		}
		globs := []string{p.glob}
		if strings.Contains("/"+p.glob, "/[") {
			globs = append(globs, plainBrackets.Replace(p.glob))
		}
		for steps := 0; len(globs) > 0; steps++ {
			if steps > maxPathspecs {
				return nil, fmt.Errorf("%q has more than %d alternatives; use wildcards", p, maxPathspecs)
			}
			glob := globs[0]
			if globs = globs[1:]; len(alternatives(glob)) > 0 {
				globs = append(alternatives(glob), globs...)
				continue
			}
			for _, form := range gitGlobs(glob) {
				if !slices.Contains(specs, magic+form) {
					specs = append(specs, magic+form)
				}
			}
		}
	}
	return specs, nil
}

// alternatives spells out one group of a glob, since git has no braces. It returns nothing if there is no group.
func alternatives(glob string) (globs []string) {
	for _, at := range innermostGroup.Compiled().FindAllStringSubmatchIndex(glob, -1) {
		if at[2] < 0 {
			continue
		}
		for _, part := range groupPart.FindAllString(glob[at[2]:at[3]], -1) {
			globs = append(globs, glob[:at[0]]+part+glob[at[1]:])
		}
		break
	}
	return globs
}

// gitGlobs returns the globs for a path and for all that is beneath it.
func gitGlobs(glob string) []string {
	segments := strings.Split(blank.ReplaceAllString(glob, "[[:space:]]"), "/")
	for i, segment := range segments {
		if segment != "**" { // git lets a**/b cross folders
			segments[i] = stars.ReplaceAllString(segment, "$1$2")
		}
	}
	glob = strings.Join(segments, "/")
	if folder, ok := strings.CutSuffix(glob, "/**/*"); ok {
		return []string{folder + "/**"}
	}
	for strings.HasSuffix(glob, "/**") {
		glob = strings.TrimSuffix(glob, "/**")
	}
	if glob == "**" || !strings.ContainsAny(glob, wildcards) { // git takes a plain name for a folder too
		return []string{glob}
	}
	return []string{glob, glob + "/**"}
}
