package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"strings"

	"exitcheck/allowlist/internal/address"
	"exitcheck/text/lazy"
)

var (
	// pip ends a line wherever Python does.
	pythonLineEnd = lazy.Regexp(`\r\n|[\n\r\v\f\x1c-\x1e\x{85}\x{2028}\x{2029}]`)
	pipComment    = lazy.Regexp(`(^|\s)#.*`)
	pipCoding     = lazy.Regexp(`^#.*coding[:=]\s*([-\w.]+)`)
	plainCoding   = lazy.Regexp(`(?i)^(utf-?8|ascii|latin-?1|iso-8859-\d+|cp125\d)$`)
	pipOptions    = lazy.Regexp(`(^|\s)-`)
	pipVia        = lazy.Regexp(`#\s+via\b(.*)|^\s+#\s{2,}(\S.*)`)
	requirement   = lazy.Regexp(`^([A-Za-z0-9][\w.-]*)\s*(?:\[[^\]]*\])?\s*(?:@\s*(\S+?)(?:;?\s.*|;)?|\(?\s*([<>=!~][^;)]*)?\)?\s*(?:;.*)?)$`)
	pythonExact   = lazy.Regexp(`^===?(\d[\w.!+-]*)$`)
	pythonArchive = lazy.Regexp(`(?i)\.(whl|zip|tar|tgz|tbz|txz|tlz|tar\.\w+)$`)
	pythonVCS     = lazy.Regexp(`^(git|hg|svn|bzr)[+:]`)
	eggName       = lazy.Regexp(`[#&]egg=([A-Za-z0-9][\w.-]*)`)
	projectRoot   = lazy.Regexp(`^file:(//)?(/?\$\{PROJECT_ROOT\}/)?|^\{root:uri\}/`)
)

// pythonRequirement reads a requirement as PEP 508 gives it, or a bare path or URL.
func pythonRequirement(text string, line int) (Package, bool) {
	text = strings.TrimSpace(text)
	match := requirement.FindStringSubmatch(text)
	if match != nil && (match[2] != "" || !pythonArchive.MatchString(match[1])) {
		p := Package{Name: Fold(PyPI, match[1]), Line: line}
		if match[2] != "" {
			return pythonLocation(p, match[2]), true
		}
		return p.requiring(strings.Join(strings.Fields(match[3]), ""), pythonExact.Compiled()), true
	}
	location, _, _ := strings.Cut(text, "; ")
	location = strings.TrimSpace(location)
	if strings.ContainsAny(location, " \t") || !strings.HasPrefix(location, ".") && !strings.Contains(location, "/") && !strings.HasPrefix(location, "file:") && !pythonArchive.MatchString(location) {
		return Package{}, false
	}
	p := pythonLocation(Package{Line: line, Unlisted: true}, location)
	if egg := eggName.FindStringSubmatch(location); egg != nil {
		p.Name = Fold(PyPI, egg[1])
	} else if file := path.Base(cmp.Or(p.Source, p.Path)); strings.HasSuffix(file, ".whl") {
		name, _, _ := strings.Cut(file, "-")
		p.Name = Fold(PyPI, name)
	} else {
		p.Name = p.Source
	}
	return p, true
}

func pythonLocation(p Package, location string) Package {
	p.Written = location
	location, fragment, _ := strings.Cut(address.Sealed(location), "#")
	switch {
	case pythonVCS.MatchString(location):
		// The revision follows the last @, unless that one ends the credentials.
		if at := strings.LastIndex(location, "@"); at >= 0 && strings.Count(location[:at], "/") > 2 {
			location, p.Revision = location[:at], location[at+1:]
		}
		p.Source = address.Repository(strings.TrimPrefix(location, "git+"))
	case address.IsURL(location) && !strings.HasPrefix(location, "file:"):
		p.Source, p.Revision = address.Download(location)
		if algorithm, value, _ := strings.Cut(fragment, "="); strings.HasPrefix(algorithm, "sha") {
			p.Hashes = []Hash{{algorithm, value}}
		}
	default:
		location, _, _ = strings.Cut(projectRoot.ReplaceAllString(location, ""), "[")
		p.Path = cmp.Or(location, ".")
	}
	return p
}

func (f *File) readRequirements(text []byte) error {
	f.OpenHashes = true
	via := map[int][]string{}
	lines := pythonLineEnd.Split(string(text), -1)
	for i := 0; i < len(lines); i++ {
		number := i + 1
		if coding := pipCoding.FindStringSubmatch(lines[i]); i < 2 && coding != nil && !plainCoding.MatchString(coding[1]) {
			return fmt.Errorf("line %d: the coding %s is not read; save the file as UTF-8", number, coding[1])
		}
		var joined strings.Builder
		for ; strings.HasSuffix(lines[i], `\`) && !isComment(lines[i]) && i+1 < len(lines); i++ {
			joined.WriteString(strings.Trim(lines[i], `\`))
		}
		if isComment(lines[i]) {
			joined.WriteString(" ")
		}
		joined.WriteString(strings.TrimSuffix(lines[i], `\`))
		line := joined.String()
		if err := f.readRequirementLine(strings.TrimSpace(pipComment.ReplaceAllString(line, "")), number); err != nil {
			return fmt.Errorf("line %d: %w", number, err)
		}
		if last := len(f.Packages) - 1; last >= 0 {
			if match := pipVia.FindStringSubmatch(line); match != nil && (match[2] == "" || via[last] != nil) {
				via[last] = append(via[last], strings.Split(match[1]+match[2], ",")...)
			}
		}
	}
	f.linkCompiled(via)
	return nil
}

func isComment(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "#") }

// linkCompiled turns the "# via" comments of pip-compile and uv into a lock's edges.
func (f *File) linkCompiled(via map[int][]string) {
	index := map[string]int{}
	for i, p := range f.Packages {
		index[p.Name] = i
	}
	for i := range f.Packages {
		pulled, asked := false, false
		for _, parent := range via[i] {
			parent = strings.TrimSpace(parent)
			if j, ok := index[Fold(PyPI, parent)]; ok {
				f.Packages[j].Needs = append(f.Packages[j].Needs, f.Packages[i].Name)
				pulled = true
			} else if parent != "" && !isLayer(parent) {
				asked = true
			}
		}
		if pulled && !asked {
			f.Packages[i].Role = Locked
		}
	}
}

// isLayer reports whether a "# via" names constraints, or another compiled file that is judged by itself.
func isLayer(parent string) bool {
	return strings.HasPrefix(parent, "-c ") || strings.HasPrefix(parent, "-r ") && strings.HasSuffix(parent, ".txt")
}

func (f *File) readRequirementLine(line string, number int) error {
	start := len(line)
	if options := pipOptions.FindStringIndex(line); options != nil {
		start = options[0]
	}
	if start > 0 {
		if err := f.addRequirement(line[:start], number); err != nil {
			return err
		}
	}
	words := strings.Fields(line[start:])
	for len(words) > 0 {
		var option, value string
		option, value, words = nextOption(words)
		switch option {
		case "-r", "--requirement", "-c", "--constraint":
			if address.IsURL(value) {
				f.notRead(option+" "+value, number)
			} else {
				f.Includes = append(f.Includes, Include{Path: value, Pins: option == "-c" || option == "--constraint", Line: number})
			}
		case "-e", "--editable":
			if len(words) > 0 && words[0] == "@" {
				value, words = value+" "+strings.Join(words, " "), nil
			} else if !strings.ContainsAny(value, "/:") && !strings.HasPrefix(value, ".") {
				value = "./" + value
			}
			if err := f.addRequirement(value, number); err != nil {
				return err
			}
		case "-i", "--index-url", "--pypi-url":
			f.addSoleRegistry(value, number)
		case "--extra-index-url", "-f", "--find-links":
			f.addRegistry("", value, number)
		case "--hash":
			if start > 0 {
				p := &f.Packages[len(f.Packages)-1]
				p.Hashes = append(p.Hashes, pythonHash("", value))
			}
		case "--no-index", "--require-hashes", "--only-binary", "--uploaded-prior-to":
			f.noteSetting("", option, value, number)
		case "--pre", "--prefer-binary", "--no-binary", "--use-feature",
			"--trusted-host", "-C", "--config-settings", "--global-option", "--install-option":
		default:
			// pip accepts any unambiguous start of an option's name.
			f.notRead(option+" "+value, number)
		}
	}
	return nil
}

// nextOption takes "-rX", "-r X", "--name=X", "--name X" or "--name" from words.
func nextOption(words []string) (option, value string, rest []string) {
	option, rest = words[0], words[1:]
	if strings.HasPrefix(option, "--") {
		option, value, _ = strings.Cut(option, "=")
	} else if len(option) > 2 {
		option, value = option[:2], option[2:]
	}
	if value == "" && len(rest) > 0 && !strings.HasPrefix(rest[0], "-") {
		value, rest = rest[0], rest[1:]
	}
	return option, strings.Trim(value, `"'`), rest
}

// ErrProse marks a line that is surely neither a requirement nor a path, so that pip refuses the whole file.
var ErrProse = errors.New("is not a requirement such as name==1.0")

var (
	sentence = lazy.Regexp(`^([\pL\d][\pL\d.,:'-]*\s+\pL|[=*~]+(\s|$))`)
	pathLike = lazy.Regexp(`(?i)[/\\$]|^file:|\.(whl|zip|tar|t[gbxl]z)\b`)
)

func (f *File) addRequirement(text string, line int) error {
	p, ok := pythonRequirement(text, line)
	if !ok && sentence.MatchString(text) && !pathLike.MatchString(text) {
		return fmt.Errorf("%s %w", text, ErrProse)
	}
	if !ok {
		return fmt.Errorf("%s is not a requirement such as name==1.0", text)
	}
	f.add(p)
	return nil
}

func pythonHash(file, hash string) Hash {
	algorithm, value, _ := strings.Cut(hash, ":")
	return Hash{algorithm + " " + file, strings.ToLower(value)}
}

var (
	pythonSetting = lazy.Regexp(`^([\w.-]+)\s*[=:]\s*(.*)`)
	indexSetting  = lazy.Regexp(`(?i)^(extra[-_]index[-_]url|find[-_]links)$`)
	pipSection    = lazy.Regexp(`^\[(global|install|download|wheel)\]`)
	// listInSetting matches a requirements file that tox or setuptools reads.
	listInSetting = lazy.Regexp(`(?:^|:\s)(-r|-c|file:)\s*(?:\{tox_?(?:inidir|root)\}/)?([\w./-]+\.(?:txt|in|pip))$`)
	needsSetting  = lazy.Regexp(`(?i)requires?([-_]dist)?$|^dependency[-_]links$|^(constraint|requirement|deps|install_command|indexserver)$`)
)

// readPythonSettings reads the indexes in pip.conf and setup.cfg. What setup.cfg and
// tox.ini say of dependencies is only noted, so that their other settings can change freely.
func (f *File) readPythonSettings(text []byte) error {
	section, key, keyIndent := "", "", 0
	for i, line := range splitLines(text) {
		value := strings.TrimSpace(line)
		indent := len(line) - len(strings.TrimLeft(line, " \t"))
		if value == "" || value[0] == '#' || value[0] == ';' {
			continue
		}
		if key == "" || indent <= keyIndent {
			if match := pythonSetting.FindStringSubmatch(value); match != nil {
				key, keyIndent, value = match[1], indent, match[2]
			} else if value[0] == '[' {
				section, key = value, ""
				continue
			}
		}
		switch {
		case value == "" || key == "python_requires":
		case settingName(key) == "indexurl":
			f.addSoleRegistry(value, i+1)
		case indexSetting.MatchString(key):
			for url := range strings.FieldsSeq(value) {
				f.addRegistry("", url, i+1)
			}
		case needsSetting.MatchString(key) || strings.Contains(section, "extras_require"):
			f.notRead(value, i+1)
			if match := listInSetting.FindStringSubmatch(value); match != nil {
				f.Includes = append(f.Includes, Include{Path: match[2], Pins: match[1] == "-c", Line: i + 1})
			}
		case pipSection.MatchString(section):
			f.noteSetting("", key, value, i+1)
		}
	}
	return nil
}
