package allowlist_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"exitcheck/allowlist"
	"exitcheck/change"
)

type files map[string]string

// gone, as a file's text, removes it. A text that starts with link makes a symbolic link.
const gone, link = "\x00gone", "\x00link "

// A story is a change, a list, and the objections that it should meet.
type story struct {
	name       string
	base, edit files
	allow      string // "ECOSYSTEM ENTRY; ENTRY"
	transitive bool
	want       []string // each the start of "PATH:LINE SUBJECT MESSAGE", after "? " if unjudged
}

func with(base, edit files) files {
	head := files{}
	maps.Copy(head, base)
	maps.Copy(head, edit)
	maps.DeleteFunc(head, func(_, text string) bool { return text == gone })
	return head
}

func (f files) tree() fstest.MapFS {
	tree := fstest.MapFS{}
	for name, text := range f {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
		if target, ok := strings.CutPrefix(text, link); ok {
			tree[name] = &fstest.MapFile{Data: []byte(target), Mode: fs.ModeSymlink}
		}
	}
	return tree
}

func (f files) entry(name string) change.Entry {
	text, ok := f[name]
	if !ok {
		return change.Entry{}
	}
	entry := change.Entry{Mode: change.Regular, ID: fmt.Sprintf("%x", sha256.Sum256([]byte(text)))}
	if strings.HasPrefix(text, link) {
		entry.Mode = change.Symlink
	}
	return entry
}

func changedFiles(base, head files) []change.File {
	var changed []change.File
	for name := range with(base, head) { // in no order, which must not matter
		if base.entry(name) != head.entry(name) {
			changed = append(changed, change.File{Path: name, Before: base.entry(name), After: head.entry(name)})
		}
	}
	return changed
}

// changesOf also checks that the changes survive being stored.
func changesOf(t testing.TB, base, edit files) []allowlist.Change {
	t.Helper()
	head := with(base, edit)
	changes, err := allowlist.Changes(t.Context(), base.tree(), head.tree(), changedFiles(base, head))
	if err != nil {
		t.Fatal(err)
	}
	stored, err := json.Marshal(changes)
	if err != nil {
		t.Fatal(err)
	}
	var replayed []allowlist.Change
	if err := json.Unmarshal(stored, &replayed); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(changes, replayed); diff != "" {
		t.Fatalf("the changes did not survive JSON:\n%s", diff)
	}
	return replayed
}

func listOf(t testing.TB, allow string) *allowlist.List {
	t.Helper()
	var list allowlist.List
	if ecosystem, entries, ok := strings.Cut(allow, " "); ok {
		for entry := range strings.SplitSeq(entries, ";") {
			if err := list.Add(ecosystem, entry); err != nil {
				t.Fatal(err)
			}
		}
	}
	return &list
}

func tell(t *testing.T, stories []story) {
	for _, s := range stories {
		t.Run(s.name, func(t *testing.T) {
			changes := changesOf(t, s.base, s.edit)
			var got []string
			for _, o := range listOf(t, s.allow).Judge(changes, s.transitive) {
				got = append(got, show(o))
			}
			if !slices.EqualFunc(got, s.want, strings.HasPrefix) {
				t.Errorf("got %q\nwant %q\nfrom %+v", got, s.want, changes)
			}
			if strings.Contains(fmt.Sprint(changes), "s3cret") {
				t.Errorf("a credential is in %+v", changes)
			}
		})
	}
}

func show(o allowlist.Objection) string {
	line := fmt.Sprintf("%s:%d %s %s", o.Path, o.Line, o.Subject, o.Message)
	if o.Unjudged {
		return "? " + line
	}
	return line
}

func says(objections ...string) []string { return objections }

func swap(text string, oldAndNew ...string) string {
	swapped := strings.NewReplacer(oldAndNew...).Replace(text)
	if swapped == text {
		panic("nothing to swap for " + oldAndNew[0])
	}
	return swapped
}
