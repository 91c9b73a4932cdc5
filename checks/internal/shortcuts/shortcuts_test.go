package shortcuts

import (
	"maps"
	"math/rand"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"exitcheck/change"
)

// A story is a change and exactly the signals that it raises, sorted and separated by spaces.
type story struct {
	name, want string
	files      []File
}

func tell(name, want string, files ...File) story { return story{name, want, files} }

func entry(content string) change.Entry {
	return change.Entry{Mode: change.Regular, ID: digest(content)}
}

func add(path, content string) File {
	return File{Edit: change.Edit{To: path, After: entry(content)}, New: []byte(content)}
}

// A sample is a file of the base, which a story then changes.
type sample struct{ path, content string }

func (s sample) remove() File {
	return File{Edit: change.Edit{From: s.path, Before: entry(s.content)}, Old: []byte(s.content)}
}

func (s sample) become(path, content string) File {
	f := s.remove()
	f.To, f.After, f.New = path, entry(content), []byte(content)
	return f
}

func (s sample) move(path string) File    { return s.become(path, s.content) }
func (s sample) prepend(text string) File { return s.become(s.path, text+s.content) }
func (s sample) append(text string) File  { return s.become(s.path, s.content+text) }

// with replaces the first occurrence of each old text by the new text that follows it.
func (s sample) with(oldNew ...string) sample {
	for pair := range slices.Chunk(oldNew, 2) {
		if !strings.Contains(s.content, pair[0]) {
			panic(s.path + " does not hold " + pair[0])
		}
		s.content = strings.Replace(s.content, pair[0], pair[1], 1)
	}
	return s
}

func (s sample) edit(oldNew ...string) File { return s.become(s.path, s.with(oldNew...).content) }

func allStories() []story {
	return slices.Concat(goStories, javascriptStories, pythonStories, javaStories, rustStories, scriptStories, treeStories,
		folderStories, loadingStories, unrunStories, shellStories, commandStories, runnerStories, rewriteStories,
		disarmingStories, armedStories, helperStories, labelStories, csharpStories, kotlinStories, componentStories, unreadStories,
		slices.Concat(hardCodedStories...), hollowStories, retiredStories, habitStories)
}

// load gives Scan only the contents that it asks for, the new ones saved in the given way.
func load(files []File, save func(string) string) []File {
	files = slices.Clone(files)
	for i, f := range files {
		if f.Before.Mode != change.Symlink && !Wants(f.From) {
			files[i].Old = nil
		}
		if f.After.Mode == change.Symlink {
			continue
		}
		if files[i].New = nil; Wants(f.To) {
			files[i].New = []byte(save(string(f.New)))
		}
	}
	return files
}

func plain(text string) string { return text }

func signalsIn(hits []Hit) string {
	names := map[string]bool{}
	for _, h := range hits {
		names[h.Signal] = true
	}
	return strings.Join(slices.Sorted(maps.Keys(names)), " ")
}

func TestStories(t *testing.T) {
	savings := map[string]func(string) string{
		"CRLF": func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		"BOM":  func(text string) string { return "\ufeff" + text },
		"UTF-16": func(text string) string {
			encoded, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
			must(t, err)
			return encoded
		},
	}
	for _, s := range allStories() {
		t.Run(s.files[0].path()+" "+s.name, func(t *testing.T) {
			hits := Scan(load(s.files, plain), nil)
			if got := signalsIn(hits); got != s.want {
				t.Errorf("got %q, want %q: %v", got, s.want, hits)
			}
			for name, save := range savings {
				if diff := cmp.Diff(hits, Scan(load(s.files, save), nil)); diff != "" {
					t.Errorf("saved with %s:\n%s", name, diff)
				}
			}
		})
	}
}

func TestEverySignalHasAStoryAFixAndARow(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/shortcuts.md")
	must(t, err)
	for _, name := range Names() {
		// A story of a file that is too large would slow every test that tells them all.
		if name != fileNotRead && !slices.ContainsFunc(allStories(), func(s story) bool { return s.want == name }) {
			t.Errorf("no story raises %s alone", name)
		}
		if !strings.HasSuffix(Fix(name), ".") {
			t.Errorf("the fix for %s is %q, not a sentence", name, Fix(name))
		}
		if row := "| `" + name + "` | " + string(signals[name].level) + " |"; !strings.Contains(string(manual), row) {
			t.Errorf("the manual has no row %s", row)
		}
	}
}

func TestHitsSayWhatAndWhere(t *testing.T) {
	got := Scan([]File{
		goTest.edit("\tgot :=", "\tt.Skip(`flaky`)\n\tgot :="),
		pyTest.remove(),
		add("caf\xe9.js", "run() // eslint-disable-line "+strings.Repeat("xxx ", 100)),
	}, nil)

	want := []Hit{
		{"finding_suppressed", Escalate, `"caf\xe9.js"`, 1, "adds `eslint-disable-line " + strings.Repeat("xxx ", 10) + "…`"},
		{"test_skipped", Escalate, "pay/pay_test.go", 6, "skips `TestPay` with `t.Skip('flaky')`"},
		{"test_deleted", Escalate, "tests/test_pay.py", 0, "removes `test_pay`, `test_refund`"},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestOrderOfFilesDoesNotMatter(t *testing.T) {
	random := rand.New(rand.NewSource(1))
	stories := allStories()
	for range 30 {
		var files []File
		taken := map[string]bool{}
		for range 30 {
			for _, f := range stories[random.Intn(len(stories))].files {
				if !taken[f.path()] {
					taken[f.path()], files = true, append(files, f)
				}
			}
		}
		want := Scan(files, nil)
		random.Shuffle(len(files), func(i, j int) { files[i], files[j] = files[j], files[i] })
		if diff := cmp.Diff(want, Scan(files, nil)); diff != "" {
			t.Fatal(diff)
		}
	}
}

func TestWhatWasThereDoesNotCount(t *testing.T) {
	for _, s := range allStories() {
		for _, f := range s.files {
			if !f.After.IsFile() || s.want == settingsUnreadable || s.want == fileNotRead || !Wants(f.To) || hijackingPath.MatchString(f.To) || strings.HasSuffix(f.To, ".pth") {
				continue
			}
			if hits := Scan([]File{sample{f.To, string(f.New)}.prepend("\n\n")}, nil); len(hits) > 0 && signalsIn(hits) != goldenRewritten {
				t.Errorf("%s, moved down two lines: %v", s.name, hits)
			}
		}
	}
}

// Outside its quotations a message holds only the package's own words.
var wellFormed = regexp.MustCompile("^([\\w ,.:+]|`[^`\\n]{1,64}`)+$")

func FuzzScan(f *testing.F) {
	for _, s := range allStories() {
		f.Add(s.files[0].path(), s.files[0].Old, s.files[0].New)
	}
	f.Fuzz(func(t *testing.T, path string, base, head []byte) {
		for _, h := range Scan([]File{sample{path, string(base)}.become(path, string(head))}, nil) {
			if !wellFormed.MatchString(h.Message) || !utf8.ValidString(h.Message+h.Path) || h.Level == "" || h.Line < 0 {
				t.Errorf("malformed hit %#v", h)
			}
		}
	})
}
