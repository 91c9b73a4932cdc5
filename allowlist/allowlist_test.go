package allowlist_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"exitcheck/allowlist"
)

// samples holds a manifest of each kind that has one dependency.
var samples = files{
	"go.mod": goMod, "go.sum": "example.org/left v1.0.0 h1:a=\n", "vendor/modules.txt": "# example.org/left v1.0.0\nexample.org/left\n",
	"package.json": packageJSON("", ""), "package-lock.json": packageLock(installed("left", "1.0.0", "")),
	"pnpm-lock.yaml": pnpmLock, "yarn.lock": yarnLock, "berry/yarn.lock": berryLock,
	"requirements.txt": "# café\nleft==1.0 \\\n --hash=sha256:aa\n", "pyproject.toml": pyproject, "uv.lock": uvLock, "poetry.lock": poetryLock,
	"Cargo.toml": cargoToml, "Cargo.lock": cargoLock, "pom.xml": pom("café", needs("org.left", "left", "1")),
	"Gemfile": gemfile, "Gemfile.lock": gemfileLock, "a.gemspec": "s.add_dependency 'left'\n",
}

func TestFilesReadTheSameHoweverSaved(t *testing.T) {
	for name, text := range samples {
		want, err := allowlist.Read(name, []byte(text))
		if err != nil || len(want) != 1 {
			t.Fatalf("%s: got %v, %v; want one dependency", name, want, err)
		}
		wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		if err != nil {
			t.Fatal(err)
		}
		for _, saved := range []string{"\uFEFF" + text, strings.ReplaceAll(text, "\n", "\r\n"), strings.TrimSpace(text), wide} {
			if got, err := allowlist.Read(name, []byte(saved)); err != nil || !slices.Equal(got, want) {
				t.Errorf("%s saved as %q: got %v, %v; want %v", name, saved, got, err, want)
			}
			if changes := changesOf(t, files{name: text}, files{name: saved}); len(changes) > 0 {
				t.Errorf("%s saved as %q: got %+v", name, saved, changes)
			}
		}
	}
	if got, err := allowlist.Read("yarn.lock", []byte(swap("# note\n"+berryLock, "\n", "\r"))); err != nil || len(got) != 1 {
		t.Errorf("carriage returns alone: got %v, %v", got, err)
	}
	latin := `<?xml version="1.0" encoding="ISO-8859-1"?>` + pom("a", needs("org", "caf\xe9", "1"))
	if got, err := allowlist.Read("pom.xml", []byte(latin)); err != nil || got[0].Name != "org:café" {
		t.Errorf("Latin-1: got %v, %v", got, err)
	}
}

func TestBadFilesAreRefused(t *testing.T) {
	laughs := "a0: &a0 [x, x, x, x, x, x, x, x]\n"
	for i := range 9 {
		laughs += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 8))
	}
	for _, bad := range []struct{ name, text, want string }{
		{"package.json", "", "no JSON object"},
		{"package.json", "{\n\"dependencies\": {", "line 2"},
		{"package.json", "{} {}", "text follows"},
		{"package.json", `{"dependencies": ["evil"]}`, "line 1: dependencies must be a table"},
		{"package.json", `{"a":` + strings.Repeat("[", 5000), "limit of 200 levels"},
		{"package.json", strings.Repeat(",", 1_000_001), "limit of 1000000"},
		{"go.mod", strings.Repeat("a ", 1_000_001), "limit of 1000000"},
		{"Cargo.toml", strings.Repeat("a.", 1_000_001), "limit of 1000000"},
		{"pnpm-lock.yaml", "{" + strings.Repeat("a,", 500_001), "limit of 1000000"},
		{"go.sum", strings.Repeat("a v1 h\n", 100_001), "limit of 100000 packages"},
		{"requirements.txt", strings.Repeat("-r a.txt\n", 2001), "limit of 2000 registries"},
		{"go.sum", strings.Repeat(" ", 32<<20+1), "limit of 32 MiB"},
		{"package-lock.json", "{}", "no lockfileVersion"},
		{"pnpm-lock.yaml", laughs, "aliases stand for more than the limit"},
		{"pnpm-lock.yaml", "a: &a [*a]", "limit of 200 levels"},
		{"yarn.lock", yarnLock + "<<<<<<< HEAD\n", "line 6"},
		{"yarn.lock", swap(berryLock, "__metadata", "other"), "line 6: only a lock with __metadata"},
		{"Gemfile.lock", gemfileLock + "=======\n", "line 11"},
		{"Cargo.toml", "a = 1\nb = \n", "line 2"},
		{"Cargo.toml", "a = 1\na = 2\n", "line 2: a is given twice"},
		{"Cargo.toml", "a = " + strings.Repeat("[", 300) + strings.Repeat("]", 300), "limit of 200 levels"},
		{"Cargo.toml", "[" + strings.Repeat("a.", 300) + "a]", "limit of 200 levels"},
		{"Cargo.toml", "a = " + strings.Repeat("[", 20_000), "limit of 200 levels"},
		{"pom.xml", strings.Repeat("<a>", 300), "limit of 200 levels"},
		{"pom.xml", `<!DOCTYPE p [<!ENTITY e SYSTEM "other.xml">]><project>&e;</project>`, "&e;"},
		{"pom.xml", "<html/>", "not <project>"},
		{"requirements.txt", "a b https://me:s3cret@example.net\n", "line 1: a b https://…@example.net is not a requirement"},
		{"build.sbt", "", "recognised but not read"},
		{"main.go", "", "no manifest"},
	} {
		if _, err := allowlist.Read(bad.name, []byte(bad.text)); err == nil || !strings.Contains(err.Error(), bad.want) {
			t.Errorf("%s holding %.40q: got %v, want %q", bad.name, bad.text, err, bad.want)
		}
	}
}

func TestWhatCannotBeJudged(t *testing.T) {
	broken := files{"go.mod": goMod + "<<<<<<<\n"}
	tell(t, []story{
		{name: "unreadable head", base: files{"go.mod": goMod}, edit: broken, want: says("go.mod:0 go.mod cannot be read: `go.mod:4")},
		{name: "mended, with nothing to object to", base: broken, edit: files{"go.mod": goMod}, allow: "go example.org/**"},
		{name: "mended, as the lock shows", base: files{"package.json": "{", "yarn.lock": yarnLock}, edit: files{"package.json": packageJSON("", "")}},
		{name: "mended, and perhaps more", base: broken, edit: files{"go.mod": goMod}, want: says("? go.mod:0 go.mod cannot be read in the base")},
		{name: "not read", edit: files{"a/build.sbt": "", "b/Podfile": "", "deno.json": "", "setup.py": "", "testdata/setup.py": "", "web/.yarn/patches/pad-npm-1.3.0-5c4f.patch": ""},
			want: says("? a/build.sbt:0", "? b/Podfile:0", "? deno.json:0", "? setup.py:0", "? web/.yarn/patches/pad-npm-1.3.0-5c4f.patch:0")},
		{name: "other usual names", edit: files{
			"Gemfile.next": "gem 'evil'", "build/A.sqlproj": `<PackageReference Include="A" />`, "ci/envs/py312.yaml": "dependencies:\n- a",
			"dev-reqs.txt": "evil", "environment-dev.yml": "\uFEFFdependencies:\r\n- a", "go.lint.mod": goMod, "test-deps.txt": "a==1",
		}, want: says("Gemfile.next:1 evil", "? build/A.sqlproj:0", "? ci/envs/py312.yaml:0",
			"dev-reqs.txt:1 evil", "? environment-dev.yml:0", "go.lint.mod:3", "? test-deps.txt:0")},
		{name: "namesakes that list no dependencies", edit: files{
			"deploy/environment-prod.yml": "replicas: 2", "build/Sign.props": "<Project/>", "apt-deps.txt": "libssl-dev", "docs/requirements.txt": "It must answer with 422.",
		}},
		{name: "a module named setup", edit: files{"a/__init__.py": "", "a/setup.py": "def run(): pass", "b/__init__.py": "", "b/setup.py": "import setuptools"}, want: says("? b/setup.py:0")},
		{name: "not read, removed", base: files{"build.sbt": ""}, edit: files{"build.sbt": gone}},
		{name: "link", edit: files{"go.mod": link + "notes", "notes": goMod}, want: says("? go.mod:0", "go.mod:3 example.org/old/lib is not on")},
		{name: "link to nothing", edit: files{"go.mod": link + "../elsewhere"}, want: says("go.mod:0 go.mod cannot be read")},
		{name: "one name too often", edit: files{"requirements.txt": strings.Repeat("left\n", 2001)}, want: says("requirements.txt:0 requirements.txt cannot be read: `one package is mentioned more than the limit")},
	})
}

func TestLimitsHoldForAllManifestsTogether(t *testing.T) {
	var sum strings.Builder
	for i := range 70_000 {
		fmt.Fprintf(&sum, "m%d v1 h\n", i)
	}
	tell(t, []story{{name: "entries", edit: files{"a/go.sum": sum.String(), "b/go.sum": sum.String(), "c/go.sum": sum.String(), "d/go.sum": sum.String()},
		want: says("? c/go.sum:0 c/go.sum may change what is installed, and is not read: `the change's manifests together pass the limit of 200000 mentions")}})
}

func TestChangesAndTheirKeys(t *testing.T) {
	keys := func(folder, text string) (keys []string) {
		for _, c := range changesOf(t, files{folder + "requirements.txt": "a==1\nb==1\nc==1\n"}, files{folder + "requirements.txt": text}) {
			keys = append(keys, c.Key()+c.Previous)
		}
		return keys
	}
	want := []string{`version ["pypi" "a" "2" "" ""]1`, `removed ["pypi" "b" "1" "" ""]`, `added ["pypi" "d" "1" "" ""]`}
	for _, got := range [][]string{keys("", "a==2\nc==1\nd==1\n"), keys("app/", "\nD==1\nc==1\nA==2\n")} {
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	}
}

func TestWordsOfAnObjection(t *testing.T) {
	changes := changesOf(t, nil, files{"package.json": "{\"dependencies\": {\"a`\\n@b\": \"1\"}}"})
	want := []allowlist.Objection{{Subject: "a`\n@b", Message: "is not on the allowlist", Fix: "remove `a' @b`. Allowed: `@types/*`, `x@^1 from example.net`.", Path: "package.json", Line: 1}}
	if diff := cmp.Diff(want, listOf(t, "npm @types/*; x@^1 from example.net").Judge(changes, false)); diff != "" {
		t.Error(diff)
	}
}

func TestBadEntries(t *testing.T) {
	for _, bad := range [][3]string{
		{"golang", "x", "use one of cargo, gem, go"}, {"go", " ", "empty"}, {"go", "example.com/[x", "not a valid pattern"},
		{"go", "example.com/...", "/**"}, {"go", "x@newest", "not a range"}, {"npm", "x@", "not a range"},
		{"pypi", "x>=1", "NAME@RANGE"}, {"maven", "org.slf4j", "GROUP:ARTIFACT"}, {"maven", "a:b@^1", "not a range"},
		{"npm", "x from [", "source is not"}, {"npm", "https://me:s3cret@example.net", "example.net"},
	} {
		err := new(allowlist.List).Add(bad[0], bad[1])
		if err == nil || !strings.Contains(err.Error(), bad[2]) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%s %q: got %v, want %q", bad[0], bad[1], err, bad[2])
		}
	}
}

func TestOrderDoesNotMatter(t *testing.T) {
	changes := changesOf(t, nil, samples)
	list := listOf(t, "npm left@>=2")
	want := list.Judge(changes, true)
	if len(want) < 6 {
		t.Fatalf("got %+v, want an objection in each ecosystem", want)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 20 {
		again := changesOf(t, nil, samples)
		if diff := cmp.Diff(changes, again); diff != "" {
			t.Fatal(diff)
		}
		random.Shuffle(len(again), func(i, j int) { again[i], again[j] = again[j], again[i] })
		if diff := cmp.Diff(want, list.Judge(again, true)); diff != "" {
			t.Fatal(diff)
		}
	}
}

// watched notes the files that are opened, and can fail to.
type watched struct {
	fstest.MapFS
	opened map[string]bool
	fault  error
}

func (w watched) Open(name string) (fs.File, error) {
	if w.opened[name] = true; w.fault != nil {
		return nil, w.fault
	}
	return w.MapFS.Open(name)
}

func TestCostFollowsTheChange(t *testing.T) {
	base := files{"go.mod": goMod}
	for i := range 200 {
		base[fmt.Sprintf("m%d/go.mod", i)] = goMod
	}
	head := with(base, files{"m7/go.mod": goMod + "require example.net/x v1.0.0 // indirect\n", "m7/a.go": "package a", "README.md": ""})
	changed, opened := changedFiles(base, head), map[string]bool{}
	if _, err := allowlist.Changes(t.Context(), watched{base.tree(), opened, nil}, watched{head.tree(), opened, nil}, changed); err != nil {
		t.Fatal(err)
	}
	if got := slices.Sorted(maps.Keys(opened)); !slices.Equal(got, []string{"go.mod", "m7/a.go", "m7/go.mod"}) {
		t.Errorf("opened %q", got)
	}
	if got := allowlist.Reads(changed); !slices.Equal(got, []string{"m7/a.go", "m7/go.mod"}) {
		t.Errorf("Reads gave %q", got)
	}
}

func TestFaultsAreErrors(t *testing.T) {
	head := files{"go.mod": goMod}
	fault := errors.New("the network is down")
	if _, err := allowlist.Changes(t.Context(), fstest.MapFS{}, watched{head.tree(), map[string]bool{}, fault}, changedFiles(nil, head)); !errors.Is(err, fault) {
		t.Errorf("got %v, want %v", err, fault)
	}
	refused, err := allowlist.Changes(t.Context(), fstest.MapFS{}, watched{head.tree(), map[string]bool{}, fs.ErrInvalid}, changedFiles(nil, head))
	if err != nil || len(refused) != 1 || refused[0].Kind != allowlist.Unreadable {
		t.Errorf("a file that the tree refuses: got %+v, %v", refused, err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := allowlist.Changes(ctx, fstest.MapFS{}, head.tree(), changedFiles(nil, head)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want %v", err, context.Canceled)
	}
}

// FuzzManifests checks that any text gives changes that can be stored, and that an unreadable file never passes.
func FuzzManifests(f *testing.F) {
	seeds := with(samples, files{
		"go.work": "use ./a\n", "pnpm-workspace.yaml": "packages: [a/*]\noverrides: {a>b: 1}\n", ".npmrc": "registry=https://example.net\n",
		".cargo/config.toml": "[source.a]\nregistry = 'https://example.net'\n", "setup.cfg": "[options]\ninstall_requires = a\n",
	})
	names := slices.Sorted(maps.Keys(seeds))
	for i, name := range names {
		f.Add(uint8(i), seeds[name])
	}
	f.Fuzz(func(t *testing.T, kind uint8, text string) {
		name := names[int(kind)%len(names)]
		if strings.HasPrefix(text, "\x00") {
			t.Skip("that marks a link or a removal")
		}
		objections := listOf(t, "npm left@>=1").Judge(changesOf(t, files{name: seeds[name]}, files{name: text}), true)
		if _, err := allowlist.Read(name, []byte(text)); err != nil && len(objections) == 0 {
			t.Errorf("no objection, although %v", err)
		}
	})
}

func FuzzEntries(f *testing.F) {
	f.Add("left@>=1.2, <2 || ^3 from example.net/**", "^1.4")
	f.Add("a:b@[1,2)", "[1.5]")
	f.Fuzz(func(t *testing.T, entry, version string) {
		for _, ecosystem := range []string{"go", "npm", "pypi", "cargo", "maven", "gem"} {
			var list allowlist.List
			if list.Add(ecosystem, entry) != nil {
				continue
			}
			changes := []allowlist.Change{
				{Kind: allowlist.Added, Ecosystem: ecosystem, Name: "left", Version: version, Range: true},
				{Kind: allowlist.VersionChanged, Ecosystem: ecosystem, Name: "a:b", Version: version},
				{Kind: allowlist.HashChanged, Ecosystem: ecosystem, Name: "right"},
			}
			if !slices.ContainsFunc(list.Judge(changes, true), func(o allowlist.Objection) bool { return o.Subject == "right" }) {
				t.Errorf("%q lets a changed hash pass", entry)
			}
		}
	})
}

func BenchmarkLargeLock(b *testing.B) {
	var entries []string
	for i := range 20_000 {
		entries = append(entries, installed(fmt.Sprint("p", i), "1.0.0", fmt.Sprintf(`, "dependencies": {"p%d": "1"}`, i+1)))
	}
	base, head := files{"package-lock.json": packageLock(entries[:10_000]...)}, files{"package-lock.json": packageLock(entries...)}
	before, after, changed := base.tree(), head.tree(), changedFiles(base, head)
	for b.Loop() {
		if _, err := allowlist.Changes(b.Context(), before, after, changed); err != nil {
			b.Fatal(err)
		}
	}
}
