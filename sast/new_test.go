package sast

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"exitcheck/change"
)

const (
	risky = "func a() {|x := weak(1)|use(x)|}"
	fixed = "func a() {|x := strong(1)|use(x)|}"
	calm  = "func b() {|one()|two()|three()|four()|}"
)

func TestNewThroughAChange(t *testing.T) {
	for name, c := range map[string]struct {
		before, after string // of src/a.go
		others        files  // that the head adds
		want          string
	}{
		"lines added above":    {risky, calm + "|" + risky, nil, ""},
		"lines removed above":  {calm + "|" + risky, risky, nil, ""},
		"fixed":                {risky, fixed, nil, ""},
		"file removed":         {risky, "", files{"src/b.go": calm}, ""},
		"renamed":              {risky, "", files{"src/renamed.go": risky}, ""},
		"renamed and edited":   {risky, "", files{"src/renamed.go": "import z|" + risky}, ""},
		"re-indented":          {risky, "func a() {|if ok {|  x := weak(1)|  use(x)|}|}", nil, ""},
		"line edited":          {risky, "func a() {|key := weak(size)|use(key)|}", nil, ""},
		"line wrapped":         {risky, "func a() {|// why|x := weak(|1,|)|use(x)|}", nil, ""},
		"moved down the file":  {risky + "|" + calm, calm + "|" + risky, nil, ""},
		"moved to a new file":  {risky + "|" + calm, calm, files{"src/b.go": "package b|" + risky}, ""},
		"statements reordered": {"f {|weak(1)|one()|two()|}", "f {|one()|two()|weak(1)|}", nil, ""},
		"gains a suppression":  {risky, "func a() {|x := weak(1) // #nosec|use(x)|}", nil, ""},
		"loses a suppression":  {"func a() {|x := weak(1) // #nosec|use(x)|}", risky, nil, ""},

		"first of its kind":      {calm, calm + "|" + risky, nil, "src/a.go:8"},
		"second copy":            {risky, risky + "|" + risky, nil, "src/a.go:6"},
		"copy above":             {risky, "func c() {|x := weak(1)|done|" + risky, nil, "src/a.go:2"},
		"copy in another file":   {risky, risky, files{"src/b.go": risky}, "src/b.go:2"},
		"moved and copied":       {risky + "|" + calm, calm, files{"src/b.go": risky, "src/c.go": risky}, "src/c.go:2"},
		"added with suppression": {risky, risky + "|weak(2) // #nosec", nil, "src/a.go:5 suppressed"},
		"one fixed, one made":    {risky + "|" + calm, fixed + "|" + calm + "|y := weak(2)", nil, "src/a.go:11"},
		"fixed and made alike":   {risky + "|" + calm, fixed + "|" + calm + "|func c() {|x := weak(1)|use(x)|}", nil, "src/a.go:12"},
		"made in another file":   {risky, fixed, files{"src/b.go": "func c() {|x := weak(1)|use(x)|}"}, "src/b.go:2"},
		"made in a rewrite":      {"p|a|x := weak(1)|b|c|d|e|f", "p|g|h|i|j|k|token = weak(seed, n)", nil, "src/a.go:7"},
		"removed, another made":  {risky, "", files{"src/b.go": "func c() {|y := weak(2)|}"}, "src/b.go:2"},
	} {
		before, after := files{"src/a.go": c.before, "README": "x"}, files{"README": "x"}
		if c.after != "" {
			after["src/a.go"] = c.after
		}
		for path, text := range c.others {
			after[path] = text
		}
		for how, tools := range map[string][2]scanner{
			"relative":     {},
			"snippets":     {{snippets: true}, {snippets: true}},
			"checkouts":    {{prefix: "/home/ci/src/"}, {prefix: "D:/a/shop/"}},
			"sub-folder":   {{folder: "src/"}, {folder: "src/"}},
			"container":    {{folder: "src/", prefix: "/code/"}, {folder: "src/", prefix: "/code/"}},
			"side by side": {{prefix: "base/"}, {prefix: "../head/"}},
		} {
			got := places(New(before.side(tools[0].scan(before)), after.side(tools[1].scan(after)), editsBetween(before, after)))
			if got != c.want {
				t.Errorf("%s, %s: got %q, want %q", name, how, got, c.want)
			}
		}
	}
}

func TestNewWithoutContents(t *testing.T) {
	before := files{"a.go": risky + "|" + calm}
	for name, c := range map[string]struct {
		after files
		want  string
	}{
		"moved":                {files{"a.go": calm, "b.go": risky}, ""},
		"edited":               {files{"a.go": "func a() {|// why|y := weak(2)|use(x)|}|" + calm}, ""},
		"fixed and made alike": {files{"a.go": fixed + "|" + calm, "b.go": risky}, "b.go:2"},
	} {
		tool := scanner{snippets: true}
		if got := places(New(Side{Findings: tool.scan(before)}, Side{Findings: tool.scan(c.after)}, editsBetween(before, c.after))); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestNewAmongNamesakes(t *testing.T) {
	before := files{"api/main.go": risky, "cli/main.go": "import y|" + risky + "|" + calm}
	for name, c := range map[string]struct {
		api, cli  string
		want      string
		bySnippet bool // only a snippet can tell
	}{
		"one shifts":          {calm + "|" + risky, before["cli/main.go"], "", false},
		"both shift":          {calm + "|" + risky, "import z|" + before["cli/main.go"], "", false},
		"one added":           {risky, before["cli/main.go"] + "|weak(2)", "cli/main.go:12", false},
		"one fixed, one made": {fixed, before["cli/main.go"] + "|weak(2)", "cli/main.go:12", true},
	} {
		after := files{"api/main.go": c.api, "cli/main.go": c.cli}
		for _, snippets := range []bool{true, c.bySnippet} {
			scan := func(tree files) Side {
				return tree.side(append(scanner{"api/", "", snippets}.scan(tree), scanner{"cli/", "", snippets}.scan(tree)...))
			}
			if got := places(New(scan(before), scan(after), editsBetween(before, after))); got != c.want {
				t.Errorf("%s, snippets %t: got %q, want %q", name, snippets, got, c.want)
			}
		}
	}
}

func TestNewResolvesPaths(t *testing.T) {
	tree := files{"main.go": "x", "app/main.go": "x", "util.go": "x", "pay/handler.go": "x", "pay/iban.go": "x", "ship/handler.go": "x"}
	for written, want := range map[string]string{
		"main.go":                                 "main.go:2",
		"handler.go iban.go":                      "pay/handler.go:2, pay/iban.go:2",
		"/w/app/main.go /w/app/util.go":           "main.go:2, util.go:2",
		"/w/util.go /w/pay/iban.go /w/gen/new.go": "gen/new.go:2, pay/iban.go:2, util.go:2",
		"util.go pay/iban.go dist/main.go":        "dist/main.go:2, pay/iban.go:2, util.go:2",
		"util.go /usr/include/stdio.h":            "/usr/include/stdio.h:2, util.go:2",
	} {
		var findings []Finding
		for path := range strings.FieldsSeq(written) {
			findings = append(findings, Finding{Path: path, Line: 2})
		}
		if got := places(New(Side{}, tree.side(findings), nil)); got != want {
			t.Errorf("%s: got %q, want %q", written, got, want)
		}
	}
}

func TestNewBetweenFindings(t *testing.T) {
	at := func(path string, line int, message string, changes ...func(*Finding)) Finding {
		finding := Finding{Tool: "lint", Rule: "r", Severity: Medium, Path: path, Line: line, Message: message}
		for _, change := range changes {
			change(&finding)
		}
		return finding
	}
	graver := func(f *Finding) { f.Severity = High }
	printed := func(f *Finding) { f.Fingerprint = 7 }
	list := func(findings ...Finding) []Finding { return findings }
	tree := files{"a.go": "x", "b.go": "x", "edited.go": "x", "package.json": "x"}
	edits := []change.Edit{{From: "edited.go", To: "edited.go", Hunks: []change.Hunk{{Old: 2, New: 2, Added: 3}}}}

	for name, c := range map[string]struct {
		before, after []Finding
		want          string
	}{
		"untouched file":       {list(at("a.go", 5, "m")), list(at("b.go", 5, "m")), "b.go:5"},
		"shared fingerprint":   {list(at("a.go", 5, "m", printed)), list(at("b.go", 5, "m", printed)), "b.go:5"},
		"twice on a line":      {list(at("a.go", 5, "m")), list(at("a.go", 5, "m"), at("a.go", 5, "m")), "a.go:5"},
		"another rule":         {list(at("a.go", 5, "m")), list(at("a.go", 5, "m", func(f *Finding) { f.Rule = "s" })), "a.go:5"},
		"another tool":         {list(at("a.go", 5, "m")), list(at("a.go", 5, "m", func(f *Finding) { f.Tool = "vet" })), "a.go:5"},
		"graver":               {list(at("a.go", 5, "m")), list(at("a.go", 5, "m", graver)), "a.go:5"},
		"milder":               {list(at("a.go", 5, "m", graver)), list(at("a.go", 5, "m")), ""},
		"reworded":             {list(at("edited.go", 5, "m")), list(at("edited.go", 8, "n")), ""},
		"shifted, no edit":     {list(at("a.go", 5, "m")), list(at("a.go", 9, "m")), ""},
		"swapped, no edit":     {list(at("a.go", 5, "m")), list(at("a.go", 9, "n")), "a.go:9"},
		"other code, no edit":  {list(at("a.go", 5, "m", func(f *Finding) { f.Snippet = 1 })), list(at("a.go", 9, "m", func(f *Finding) { f.Snippet = 2 })), "a.go:9"},
		"shifted, one added":   {list(at("a.go", 5, "m")), list(at("a.go", 7, "n"), at("a.go", 9, "m")), "a.go:7"},
		"scan without an edit": {list(at("edited.go", 9, "m")), list(at("edited.go", 9, "m")), ""},
		"older test merge":     {list(at("edited.go", 9, "m", printed)), list(at("edited.go", 20, "m", printed)), ""},
		"another old line":     {list(at("edited.go", 9, "m")), list(at("edited.go", 20, "m")), "edited.go:20"},
		"one more location":    {list(at("a.go", 5, "m")), list(at("a.go", 5, "m", func(f *Finding) { f.Also = []Place{{Path: "b.go", Line: 2}} })), "b.go:2"},
		"no location":          {list(at("", 0, "in /tmp/a/x: 3 keys")), list(at("", 0, "in /tmp/b/x: 4 keys")), ""},
		"no location, other":   {list(at("", 0, "key TOKEN")), list(at("", 0, "key PASSWORD")), ":0"},
		"still vulnerable":     {list(at("package.json", 1, "libssl1.1 1.1.1c-r0")), list(at("package.json", 1, "libssl1.1 1.1.1d-r2")), ""},
		"another package":      {list(at("package.json", 1, "libssl1.1 1.1.1c")), list(at("package.json", 1, "libcrypto1.1 1.1.1c")), "package.json:1"},
		"no longer called":     {list(at("package.json", 1, "calls it", graver)), list(at("package.json", 1, "imports it")), ""},
		"another image tag":    {list(at("shop-9f2c41ab.tar", 1, "m")), list(at("shop-e07d55c1.tar", 1, "m")), ""},
		"generated file":       {list(at("/a/gen/x.go", 5, "m")), list(at("/b/gen/x.go", 9, "m")), ""},
	} {
		if got := places(New(tree.side(c.before), tree.side(c.after), edits)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestNewLooksAtTreesOnlyWhenNeeded(t *testing.T) {
	before := files{"a.go": risky}
	unreadable := func(tree files) Side {
		return Side{
			Findings: scanner{}.scan(tree),
			Files:    func() ([]string, error) { return nil, errors.New("no list") },
			Contents: func([]string) (map[string][]byte, error) { return nil, errors.New("no blob") },
		}
	}
	for text, want := range map[string]string{
		calm + "|" + risky:          "",
		risky + "|weak(2)":          "finding the files that a scan names: no list",
		"func a() {|x := weak(2)|}": "reading the changed files that a scan names: no blob",
	} {
		after := files{"a.go": text}
		if got := places(New(unreadable(before), unreadable(after), editsBetween(before, after))); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func shuffled[T any](random *rand.Rand, list []T) []T {
	list = slices.Clone(list)
	random.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
	return list
}

func TestNewIgnoresOrderAndKeepsCount(t *testing.T) {
	for seed := range uint64(1000) {
		random := rand.New(rand.NewPCG(seed, 0))
		pick := func(from ...string) string { return from[random.IntN(len(from))] }
		text := func() string {
			lines := []string{"package p"}
			for range random.IntN(8) {
				lines = append(lines, pick("weak(1)", "weak(2)", "  weak(1)", "weak(1) #nosec", "one()", "two()"))
			}
			return strings.Join(lines, "|")
		}
		before, after := files{}, files{}
		for _, path := range []string{"main.go", "api/main.go", "cli/main.go", "cli/util.go"} {
			before[path] = text()
			after[path] = pick(before[path], text())
		}
		tools := []scanner{{"api/", pick("", "/w/"), seed%2 == 0}, {pick("", "cli/"), pick("", "/w/"), seed%2 == 0}}
		scan := func(tree files) []Finding {
			findings := append(tools[0].scan(tree), tools[1].scan(tree)...)
			for i := range findings {
				findings[i].Severity, findings[i].Message = Severity(pick("low", "low", "high")), pick("m", "n")
			}
			return findings
		}
		old, fresh, edits := scan(before), scan(after), editsBetween(before, after)

		want, err := New(before.side(old), after.side(fresh), edits)
		if err != nil || len(want) < len(fresh)-len(old) {
			t.Fatalf("seed %d: %d findings became %d, but %d are new (%v)", seed, len(old), len(fresh), len(want), err)
		}
		got, err := New(before.side(shuffled(random, old)), after.side(shuffled(random, fresh)), shuffled(random, edits))
		if diff := cmp.Diff(want, got); diff != "" || err != nil {
			t.Fatalf("seed %d: %v\n%s", seed, err, diff)
		}
	}
}

// largeReport has about 400 bytes for each result, and 20 results in each file.
func largeReport(results int, prefix string, shift int) string {
	list := make([]string, results)
	for i := range list {
		list[i] = fmt.Sprintf(`{"ruleId":"G%d","level":"warning","message":{"text":"The value of item%d reaches a query unchecked."},`+
			`"locations":[{"physicalLocation":{"artifactLocation":{"uri":"%ssrc/part%d/handler.go"},"region":{"startLine":%d,"startColumn":5,`+
			`"endColumn":40,"snippet":{"text":"rows, err := db.Query(item%[2]d)"}}}}],"partialFingerprints":{"primaryLocationLineHash":"%016[2]x:1"}}`,
			i%50, i, prefix, i/20, 10+i%20*7+shift)
	}
	return sarif(`"tool":{"driver":{"name":"lint"}},"results":[` + strings.Join(list, ",") + `]`)
}

func BenchmarkRead(b *testing.B) {
	for _, results := range []int{25_000, 250_000} {
		text := largeReport(results, "", 0)
		b.Run(fmt.Sprint(results), func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			for b.Loop() {
				if _, err := Read(strings.NewReader(text)); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkNew(b *testing.B) {
	for _, results := range []int{25_000, 250_000} {
		tree := files{}
		for i := range results / 20 {
			tree[fmt.Sprintf("src/part%d/handler.go", i)] = ""
		}
		side := func(b *testing.B, prefix string, shift int) Side {
			report, err := Read(strings.NewReader(largeReport(results, prefix, shift)))
			if err != nil {
				b.Fatal(err)
			}
			return tree.side(report.Findings)
		}
		for _, c := range []struct {
			name, prefix string
			shift        int
		}{{"unchanged", "", 0}, {"all shifted in another checkout", "/ci/", 1}} {
			b.Run(fmt.Sprint(c.name, "/", results), func(b *testing.B) {
				baseline, head := side(b, "", 0), side(b, c.prefix, c.shift)
				b.ReportAllocs()
				for b.Loop() {
					if fresh, err := New(baseline, head, nil); len(fresh) > 0 || err != nil {
						b.Fatal(len(fresh), err)
					}
				}
			})
		}
	}
}
