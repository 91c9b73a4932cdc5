package shortcuts

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"exitcheck/change"
	"exitcheck/text/lazy"
)

// labels are the ways to give a test a name by which a runner can leave it out.
var labels = []pattern{
	at(`@(\w+\.)*Tag\(|\bgroups=\{?("\w*",)*|[\[,](Test)?Category\(|[\[,]Trait\("\w*",|\btags?:\[?("\w*",)*`, `"*`, ""),
	at(`@Category\(\{?([\w.:]+,)*`, "*", `(\.|::)class`),
}

// pyMarker matches pytest's labels. The runner's own markers choose no tests.
var pyMarker = at(`\bmark\.`, "*", "").when(func(o *outline, i int) bool {
	return !among(o.token(i), "parametrize usefixtures filterwarnings skip skipif xfail")
})

var labelInName = lazy.Regexp(`@[\w-]+`)

// findLabels returns the labels of each block, and under -1 those of the whole file.
func (o *outline) findLabels() map[int][]string {
	found := map[int][]string{}
	patterns, signs := labels, "Tag groups Category TestCategory Trait tag tags"
	if o.indented {
		patterns, signs = []pattern{pyMarker}, "mark"
	}
	if slices.ContainsFunc(strings.Fields(signs), func(w string) bool { return o.index[w] != nil }) {
		for _, i := range o.find(patterns...) {
			if b := int(o.owner[i]); b < 0 || i < o.blocks[b].body || o.indented && !o.blocks[b].isTest {
				found[b] = append(found[b], o.keepText(unquote(o.written(i, i))))
			}
		}
	}
	for i, b := range o.blocks {
		if o.scripted && strings.Contains(b.name, "@") {
			for _, label := range labelInName.FindAllString(b.name, maxRestraints) {
				found[i] = append(found[i], o.keepText(label))
			}
		}
	}
	return found
}

// A filter is what the repository's settings and scripts say of labels.
type filter struct {
	*comparison
	files     []File
	texts     map[string]string // by path; nil until asked for
	leavesOut map[string]string // by label, the file that does
}

// Past these limits a new label counts as left out, since nothing shows that it is not.
const (
	maxLabels      = 50
	maxFilterBytes = 16 << 20
)

const (
	labelLeftOut  = `(?i)(!=? ?|!~ ?|exclude\w*[\s>("'=:,\[-]+([\w.-]+["']?[ ,|]+["']?)*([\w.]+\.)?|invert\W+([@\w-]+\|@?)*)LABEL([^\w-]|$)`
	labelSelected = `(-Dgroups=["']?|Category=|--grep[ =]["']?@?)LABEL([^\w-]|$)`
)

// leftOutBy returns the file or the option that keeps tests with a label from running, unless a workflow runs them apart.
func (f *filter) leftOutBy(label, test string) string {
	if languageOf(test) == &python {
		if f.deselected(test)[label] || f.budget <= 0 {
			return "pytest -m"
		}
		return ""
	}
	if by, known := f.leavesOut[label]; known {
		return by
	}
	if f.texts == nil {
		f.read()
	}
	if len(f.leavesOut) >= maxLabels {
		return "more labels than are looked up"
	}
	with := func(expression string) *regexp.Regexp {
		return regexp.MustCompile(strings.ReplaceAll(expression, "LABEL", regexp.QuoteMeta(strings.ToValidUTF8(strings.TrimPrefix(label, "@"), ""))))
	}
	leftOut, selected, by := with(labelLeftOut), with(labelSelected), ""
	for _, file := range slices.Sorted(maps.Keys(f.texts)) {
		text := f.texts[file]
		if root, _ := settingsOf(file); root == "ci" && selected.MatchString(text) {
			by = ""
			break
		}
		if by == "" && (text == tooLong || leftOut.MatchString(text)) {
			by = file
		}
	}
	f.leavesOut[label] = by
	return by
}

const tooLong = "\x00"

var commentLine = lazy.Regexp(`(?m)^\s*(#|//).*$`)

func (f *filter) read() {
	f.texts, f.leavesOut = map[string]string{}, map[string]string{}
	room := maxFilterBytes
	keep := func(file string, content []byte) {
		if room -= len(content); room < 0 || content == nil {
			f.texts[file] = tooLong
		} else {
			f.texts[file] = commentLine.ReplaceAllString(decode(content), "")
		}
	}
	for _, changed := range f.files {
		if mayFilter(changed.To) && changed.New != nil {
			keep(changed.To, changed.New)
		}
	}
	if f.repository == nil {
		return
	}
	all := f.repository.Files()
	var paths []string
	var entries []change.Entry
	for _, file := range slices.Sorted(maps.Keys(all)) {
		if _, has := f.texts[file]; !has && all[file].IsFile() && mayFilter(file) {
			paths, entries = append(paths, file), append(entries, all[file])
		}
	}
	for i, content := range f.repository.Read(entries) {
		keep(paths[i], content)
	}
}

func mayFilter(file string) bool {
	root, _ := settingsOf(file)
	return !isVendored(file) && !isFixture(file) && !isSample(file) &&
		(root != "" || isScript(file) || path.Ext(file) == ".runsettings" || path.Base(file) == "testng.xml")
}
