package manifest

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"exitcheck/formats/document"
	"exitcheck/text/lazy"
)

// A Safeguard is a setting that makes an install safer or less safe, such as the least
// age of a release. Those of one Kind can be compared, whatever file or tool they are from.
type Safeguard struct {
	Kind     string
	Strength float64 // higher is safer, and 0 is as safe as no setting
	Script   bool    // it is code of the project's own that runs on install
	Text     string  // as it is shown
	Line     int
}

const (
	day        = 24 * time.Hour
	releaseAge = "release age"
)

// The tables below name each setting as [settingName] spells it.
var (
	// ageUnits holds the settings that keep out young releases, with the unit of a bare number.
	ageUnits = map[string]time.Duration{
		"minreleaseage": day, "minimumreleaseage": time.Minute, "npmminimalagegate": time.Minute, "cooldown": day,
		"before": day, "excludenewer": day, "uploadedpriorto": day, "minpublishage": day, "globalminpublishage": day,
	}
	// switches holds the strength of each value that is safer or less safe than the default.
	switches = map[string]map[string]float64{
		"ignorescripts": {"true": 1}, "enablescripts": {"false": 1, "true": -1}, "dangerouslyallowallbuilds": {"true": -1},
		"strictdepbuilds": {"true": 1, "false": -1}, "nobuild": {"true": 1}, "onlybinary": {":all:": 1},

		"minimumreleaseagestrict": {"true": 1, "false": -1}, "incompatiblepublishage": {"allow": -1}, "trustpolicy": {"no-downgrade": 1},

		"requirehashes": {"true": 1}, "verifyhashes": {"false": -1}, "packagelock": {"false": -1}, "lockfile": {"false": -1},
		"checksumbehavior": {"ignore": -1, "update": -1, "reset": -1}, "disablechecksumvalidation": {"true": -1},

		"frozenlockfile": {"true": 1}, "restorelockedmode": {"true": 1}, "restorepackageswithlockfile": {"true": 1}, "nugetaudit": {"false": -1},
		"signaturevalidationmode": {"require": 1}, "org.gradle.dependency.verification": {"false": -2, "lenient": -1},

		"securehttp": {"false": -1}, "disabletls": {"true": -1}, "noindex": {"true": 1}, "indexstrategy": {"unsafe-first-match": -1, "unsafe-best-match": -2},
	}
	// exemptions holds the lists of packages that a safeguard spares, and names that safeguard.
	exemptions = map[string]string{
		"minreleaseageexclude": releaseAge, "minreleaseageexcludesource": releaseAge, "minimumreleaseageexclude": releaseAge,
		"npmpreapprovedpackages": releaseAge, "excludenewerpackage": releaseAge, "trustpolicyexclude": "trust",
		"onlybuiltdependencies": "scripts", "onlybuiltdependenciesfile": "scripts", "allowbuilds": "scripts",
		"allowscripts": "scripts", "trusteddependencies": "scripts", "allowplugins": "scripts", "minimumreleaseageexcludes": releaseAge,
	}
)

var (
	nameMarks = strings.NewReplacer("-", "", "_", "", "[]", "")
	truths    = map[string]string{"": "true", "1": "true", "yes": "true", "on": "true", "0": "false", "no": "false", "off": "false"}
)

// settingName gives minimum-release-age and minimumReleaseAge one spelling.
func settingName(key string) string { return nameMarks.Replace(strings.ToLower(key)) }

// noteSetting records a setting if it is a safeguard. The scope is the registry that it holds for, if only one.
func (f *File) noteSetting(scope, key, value string, line int) {
	name := settingName(key)
	value = strings.Trim(value, "\"' \t")
	s := Safeguard{Kind: name, Text: strings.TrimSuffix(key+" = "+value, " = "), Line: line}
	switch word := strings.ToLower(value); {
	case ageUnits[name] != 0:
		s.Kind, s.Strength = ageOf(word, ageUnits[name])
	case switches[name] != nil:
		s.Strength = switches[name][cmp.Or(truths[word], word)]
	case exemptions[name] != "" && value != "":
		s.Kind, s.Strength = exemptions[name]+" of "+value, -1
	case name == "neverbuiltdependencies":
		s.Kind, s.Strength = name+" "+value, 1
	case name == "replacewith": // without it, Cargo goes back to crates.io
		s.Strength = 1
	default:
		return
	}
	s.Kind += " " + scope
	f.Safeguards = append(f.Safeguards, s)
}

// noteSettings records the safeguards among the fields of a table.
func (f *File) noteSettings(scope string, table *document.Node) {
	if !table.IsTable() {
		return
	}
	for _, field := range table.Fields() {
		spares := exemptions[settingName(field.Key)]
		for _, item := range field.Each() {
			if !item.IsTable() && !item.IsList() {
				f.noteSetting(scope, field.Key, item.Text(), item.Line)
			} else if spares != "" && item.IsTable() {
				f.noteExemptions(field.Key, item)
			}
		}
	}
}

func (f *File) noteExemptions(key string, packages *document.Node) {
	for _, p := range packages.Fields() {
		if exemptions[settingName(key)] == releaseAge {
			f.noteSetting("", key, p.Key+" "+p.Text(), p.Line)
		} else if p.Text() != "false" {
			f.noteSetting("", key, p.Key, p.Line)
		}
	}
}

// guard records a setting that is a kind of its own.
func (f *File) guard(text string, strength float64, line int) {
	f.Safeguards = append(f.Safeguards, Safeguard{Kind: strings.ToLower(text), Strength: strength, Text: text, Line: line})
}

// noteScript records code that runs when the project is installed.
func (f *File) noteScript(text string, line int) {
	f.Safeguards = append(f.Safeguards, Safeguard{Kind: text, Strength: -1, Script: true, Text: text, Line: line})
}

var (
	duration     = lazy.Regexp(`^p?(t?\s*\d+(\.\d+)?\s*[a-z]*[\s,]*){1,6}$`)
	durationPart = lazy.Regexp(`(\d+(?:\.\d+)?)\s*(ms|mo|[smhdwy])?`)
	units        = map[string]time.Duration{
		"ms": time.Millisecond, "s": time.Second, "m": time.Minute, "h": time.Hour, "d": day, "w": 7 * day, "mo": 30 * day, "y": 365 * day,
	}
)

// ageOf reads a date, or a duration such as 7, 3d, "1 week" or PT12H. Any other value is a kind of its own, so it may not change.
func ageOf(value string, bare time.Duration) (kind string, strength float64) {
	if date, err := time.Parse(time.DateOnly, value[:min(len(value), len(time.DateOnly))]); err == nil {
		return "release date", 1 / float64(max(date.Unix(), 1))
	}
	if !duration.MatchString(value) {
		return releaseAge + " " + value, 1
	}
	for _, part := range durationPart.FindAllStringSubmatch(value, -1) {
		count, _ := strconv.ParseFloat(part[1], 64) // the pattern admits only numbers
		strength += count * cmp.Or(units[part[2]], bare).Seconds()
	}
	// Some tools wait a day unless they are told otherwise, so 0 is less than no setting.
	return releaseAge, cmp.Or(strength, -1)
}
