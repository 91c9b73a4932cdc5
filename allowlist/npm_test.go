package allowlist_test

import (
	"fmt"
	"path"
	"strings"
	"testing"

	"exitcheck/allowlist/internal/manifest"
)

// npmDefault is for the cases in which it matters that a registry is the default one.
var npmDefault = manifest.DefaultRegistry[manifest.NPM]

func packageJSON(dependencies, more string) string {
	return "{\"name\": \"app\",\n\"dependencies\": {\"left\": \"^1.0.0\"" + dependencies + "}" + more + "}"
}

func installed(name, version, more string) string {
	return fmt.Sprintf(`"node_modules/%s": {"version": %q, "resolved": "https://npm.example.com/%[1]s/-/%[3]s-%[2]s.tgz", "integrity": "sha512-AAAA"%[4]s}`, name, version, path.Base(name), more)
}

func packageLock(entries ...string) string {
	return "{\"lockfileVersion\": 3, \"packages\": {\"\": {},\n" + strings.Join(entries, ",\n") + "}}"
}

const (
	pnpmLock = `lockfileVersion: '9.0'
importers:
  .:
    dependencies:
      left: {specifier: ^1.0.0, version: 1.0.0}
packages:
  left@1.0.0:
    resolution: {integrity: sha512-AAAA}
snapshots:
  left@1.0.0: {}
`
	yarnLock = `# yarn lockfile v1
left@^1.0.0, left@~1.0.0:
  version "1.0.0"
  resolved "https://npm.example.com/left/-/left-1.0.0.tgz#abcd"
  integrity sha512-AAAA
`
	berryLock = `__metadata:
  version: 6
  cacheKey: 8
"left@npm:^1.0.0":
  version: 1.0.0
  resolution: "left@npm:1.0.0"
  checksum: aaaa
`
)

func TestPackageJSON(t *testing.T) {
	base := files{"package.json": packageJSON("", "")}
	edit := func(dependencies, more string) files { return files{"package.json": packageJSON(dependencies, more)} }
	spec := func(spec string) files { return files{"package.json": swap(packageJSON("", ""), "^1.0.0", spec)} }
	from := func(source string) []string { return says("package.json:2 left comes from `" + source + "`") }
	refused := says("package.json:2 evil is not on")
	workspace := edit("", `, "workspaces": ["packages/*"]`)
	tell(t, []story{
		{name: "scope", base: base, edit: edit(`, "@types/node": "*"`, ""), allow: "npm @types/*"},
		{name: "peer", base: base, edit: edit("", `, "peerDependencies": {"evil": "1"}`), want: refused},
		{name: "the last of two sections counts", base: base, edit: edit("", `, "dependencies": {"evil": "1"}`), want: refused},
		{name: "alias", base: base, edit: spec("npm:evil@1"), allow: "npm left", want: refused},
		{name: "alias without a version", base: base, edit: spec("npm:evil"), allow: "npm left", want: refused},
		{name: "alias that starts with a digit", base: base, edit: spec("npm:7zip"), allow: "npm left", want: says("package.json:2 7zip is not on")},
		{name: "git", base: base, edit: spec("git+https://me:s3cret@example.net/x/left.git#main"), allow: "npm left", want: from("example.net/x/left")},
		{name: "shorthand", base: base, edit: spec("Fork/left"), allow: "npm left", want: from("github.com/fork/left")},
		{name: "allowed repository", base: base, edit: spec("github:Fork/left#v2"), allow: "npm left from https://github.com/Fork/left.git"},
		{name: "another spelling and revision", base: spec("fork/left#a"), edit: spec("git+ssh://git@github.com/fork/left.git#b")},
		{name: "tarball", base: base, edit: spec("https://example.net/l.tgz?token=s3cret"), want: says("package.json:2 left comes from `example.net/l.tgz?")},
		{name: "archive in the repository", base: base, edit: with(spec("file:left.tgz"), files{"left.tgz": ""}), want: from("./left.tgz")},
		{name: "an entry for one source allows no other", base: base, edit: edit(`, "evil": "1"`, ""), allow: "npm evil from example.net/x", want: refused},
		{name: "override with an alias", base: base, edit: edit("", `, "overrides": {"left": {"deep": "npm:evil@1"}}`), transitive: true, want: refused},
		{name: "override with a URL", base: base, edit: edit("", `, "resolutions": {"**/@a/b/left": "https://example.net/l.tgz"}`), want: from("example.net/l.tgz")},
		{name: "override out of range", base: base, edit: edit("", `, "pnpm": {"overrides": {"a@1>left@>=1": "0.1.0"}}`), allow: "npm left@>=1", want: says("package.json:2 left is at `0.1.0`")},
		{name: "override that pins", base: base, edit: edit("", `, "overrides": {"deep": "2.0.0", "left": "$left"}`)},
		{name: "patch", base: base, edit: spec("patch:left@npm%3A1.0.0#./fix.diff"), want: says("? package.json:2")},
		{name: "range within the entry's", base: base, edit: spec("~1.4.0"), allow: "npm left@>=1.2, <2"},
		{name: "range beyond the entry's", base: base, edit: spec(">=1.4.0"), allow: "npm left@^1.2", want: says("package.json:2 left is required as `>=1.4.0`")},
		{name: "tag", base: base, edit: spec("latest"), allow: "npm left@^1.2", want: says("package.json:2 left is required as `latest`")},
		{name: "new member", base: workspace, edit: files{"packages/ui/package.json": `{"name": "@acme/ui", "version": "1.0.0", "dependencies": {"left": "^1.0.0"}}`, "packages/web/package.json": `{"dependencies": {"@acme/ui": "^1.0.0"}}`}},
		{name: "a folder that is no member", base: workspace, edit: files{"other/package.json": `{"name": "evil", "version": "1.0.0"}`, "packages/web/package.json": `{"dependencies": {"evil": "^1.0.0"}}`}, want: says("packages/web/package.json:1 evil is not on")},
		{name: "a member of another version", base: workspace, edit: files{"packages/evil/package.json": `{"name": "evil", "version": "0.1.0"}`, "packages/web/package.json": `{"dependencies": {"evil": "^1.0.0"}}`}, want: says("packages/web/package.json:1 evil is not on")},
		{name: "a member gives way to the registry", base: spec("workspace:*"), edit: base, want: says("package.json:2 left is not on")},
		{name: "fixture that becomes a member", base: with(base, files{"fixtures/a/package.json": `{"dependencies": {"evil": "1"}}`}), edit: edit("", `, "workspaces": ["fixtures/*"]`), want: says("fixtures/a/package.json:1 evil")},
		{name: "fixture that is excluded", base: files{"pnpm-workspace.yaml": "packages: ['p/**', '!**/fixtures/**']"}, edit: files{"p/fixtures/a/package.json": `{"dependencies": {"evil": "1"}}`}},
		{name: "catalog", base: base, edit: with(edit(`, "evil": "catalog:"`, ""), files{"pnpm-workspace.yaml": "catalog:\n  evil: ^1.0.0\n"}), want: says("pnpm-workspace.yaml:2 evil is not on")},
		{name: "move to a catalog", base: base, edit: with(spec("catalog:"), files{"pnpm-workspace.yaml": "catalog:\n  left: ^1.0.0\n"}), allow: "npm left@^1"},
		{name: "workspace override", base: base, edit: files{"pnpm-workspace.yaml": "x: &x {overrides: {left: 'github:fork/left'}}\n<<: *x\n"}, want: says("pnpm-workspace.yaml:1 left comes from")},
		{name: "npmrc", base: base, edit: files{".npmrc": "//example.net/:_authToken=s3cret\n@acme:registry = \"https://me:s3cret@example.net/\"\n"}, allow: "npm **", want: says(".npmrc:2 .npmrc adds the registry `example.net`")},
		{name: "allowed registry", base: base, edit: files{".npmrc": "@acme:registry=https://example.net/\n", "package.json": packageJSON(`, "@acme/ui": "1.0.0"`, "")}, allow: "npm from example.net; @acme/* from example.net"},
		{name: "public registry named", base: base, edit: files{".npmrc": "registry=https://" + npmDefault + "/\nsave-exact=true\n"}},
		{name: "private scope made public", base: files{".npmrc": "@acme:registry=https://example.net"}, edit: files{".npmrc": "@acme:registry=https://" + npmDefault}, want: says(".npmrc:1")},
		{name: "yarnrc", base: base, edit: files{".yarnrc.yml": "npmScopes:\n  acme:\n    npmRegistryServer: https://example.net\n", ".yarnrc": `registry "https://example.org"`}, want: says(".yarnrc:1", ".yarnrc.yml:2")},
	})
}

func TestNodeLocks(t *testing.T) {
	left := installed("left", "1.0.0", "")
	base := files{"package.json": packageJSON("", ""), "package-lock.json": packageLock(left)}
	lock := func(entries ...string) files { return files{"package-lock.json": packageLock(entries...)} }
	const needsDeep = `, "dependencies": {"deep": "1"}`
	deep, bumped := installed("deep", "1.0.0", ""), installed("left", "1.1.0", needsDeep)
	refused := says("package-lock.json:3 deep is not on")
	const legacy = `"dependencies": {"left": {"version": "1.0.0", "resolved": "https://npm.example.com/left/-/left-1.0.0.tgz", "integrity": "sha1-BBBB"}}`
	pnpm, yarn, berry := files{"pnpm-lock.yaml": pnpmLock}, files{"yarn.lock": yarnLock}, files{"yarn.lock": berryLock}
	tell(t, []story{
		{name: "one objection, in package.json", base: base, edit: with(lock(left, deep), files{"package.json": packageJSON(`, "deep": "1"`, "")}), transitive: true, want: says("package.json:2 deep is not on")},
		{name: "pulled in by a bump", base: base, edit: lock(bumped, deep), transitive: true},
		{name: "pulled in, checked", base: base, edit: lock(bumped, deep), want: refused},
		{name: "pulled in and imported", base: base, edit: with(lock(bumped, deep), files{"a.ts": `import x from "deep/x"`}), transitive: true, want: refused},
		{name: "pulled in by nothing", base: base, edit: lock(left, deep), transitive: true, want: refused},
		{name: "pulled in by itself", base: base, edit: lock(left, installed("deep", "1.0.0", needsDeep)), transitive: true, want: refused},
		{name: "pulled in by a forged edge", base: base, edit: lock(installed("left", "1.0.0", needsDeep), deep), transitive: true, want: refused},
		{name: "pulled in from another host", base: base, edit: lock(bumped, swap(deep, "npm.example.com", "example.net")), transitive: true, want: says("package-lock.json:3 deep comes from `example.net`")},
		{name: "another host", base: base, edit: lock(swap(left, "npm.example.com", "npm.example.com@example.net")), allow: "npm left", want: says("package-lock.json:2 left comes from `example.net`")},
		{name: "another package's tarball", base: base, edit: lock(swap(left, "left/-/left", "evil/-/evil")), want: says("package-lock.json:2 left comes from `npm.example.com/evil/-/evil-1.0.0.tgz`")},
		{name: "another version's tarball", base: base, edit: lock(swap(left, "left-1.0.0", "left-0.1.0")), want: says("package-lock.json:2 left comes from")},
		{name: "changed hash", base: base, edit: lock(swap(left, "AAAA", "BBBB")), allow: "npm **; from **", want: says("package-lock.json:2 left has another hash")},
		{name: "weaker hash", base: base, edit: lock(swap(left, "sha512-AAAA", "sha1-BBBB")), want: says("package-lock.json:2 left has another hash")},
		{name: "the lock settles a range", base: base, edit: with(lock(installed("left", "1.6.0", "")), files{"package.json": swap(packageJSON("", ""), "^1.0.0", "^1.1.0")}), allow: "npm left@>=1.5"},
		{name: "the lock settles it too low", base: base, edit: with(lock(installed("left", "1.2.0", "")), files{"package.json": swap(packageJSON("", ""), "^1.0.0", "^1.1.0")}), allow: "npm left@>=1.5", want: says("package.json:2 left is at `1.2.0`")},
		{name: "version 1 to 3", base: files{"package-lock.json": `{"lockfileVersion": 1, ` + legacy + `}`}, edit: lock(left)},
		{name: "the old tree of version 2", base: base, edit: files{"package-lock.json": swap(packageLock(left), `"lockfileVersion": 3`, swap(legacy, "npm.example.com", "example.net", "sha1-BBBB", "sha512-AAAA"))}, want: says("package-lock.json:1 left comes from")},
		{name: "npm to Yarn", base: base, edit: files{"package-lock.json": gone, "yarn.lock": yarnLock}},
		{name: "Yarn to Berry", base: yarn, edit: berry},
		{name: "Yarn, changed hash", base: yarn, edit: files{"yarn.lock": swap(yarnLock, "#abcd", "#dcba")}, want: says("yarn.lock:2 left has another hash")},
		{name: "Yarn, a name added to an entry", base: yarn, edit: files{"yarn.lock": swap(yarnLock, "left@~1.0.0", "evil@1")}, transitive: true, want: says("yarn.lock:2 evil is not on")},
		{name: "Berry, new cache key", base: berry, edit: files{"yarn.lock": swap(berryLock, "cacheKey: 8", "cacheKey: 10c0", "aaaa", "10c0/bbbb")}},
		{name: "Berry, changed hash", base: berry, edit: files{"yarn.lock": swap(berryLock, "aaaa", "bbbb")}, want: says("yarn.lock:4 left has another hash")},
		{name: "Berry, another resolution", base: berry, edit: files{"yarn.lock": swap(berryLock, "left@npm:1.0.0", "evil@npm:1.0.0")}, want: says("yarn.lock:4 evil is not on")},
		{name: "Berry, another archive", base: berry, edit: files{"yarn.lock": swap(berryLock, "npm:1.0.0", "npm:1.0.0::__archiveUrl=https%3A%2F%2Fexample.net%2Fl.tgz")}, want: says("yarn.lock:4 left comes from `example.net/l.tgz`")},
		{name: "pnpm 5 to 9", base: files{"pnpm-lock.yaml": "lockfileVersion: 5.4\npackages:\n  /left/1.0.0_peer@2.0.0: {resolution: {integrity: sha512-AAAA}}\n"}, edit: pnpm},
		{name: "pnpm 6 to 9", base: files{"pnpm-lock.yaml": "lockfileVersion: '6.0'\npackages:\n  /left@1.0.0(@a/peer@2.0.0): {resolution: {integrity: sha512-AAAA}}\n"}, edit: pnpm},
		{name: "pnpm, tarball", base: pnpm, edit: files{"pnpm-lock.yaml": swap(pnpmLock, "AAAA}", "AAAA, tarball: 'https://example.net/l.tgz'}")}, want: says("pnpm-lock.yaml:7 left comes from")},
		{name: "pnpm, second document", base: pnpm, edit: files{"pnpm-lock.yaml": pnpmLock + "---\n" + swap(pnpmLock, "left", "evil")}, transitive: true, want: says("pnpm-lock.yaml:18 evil is not on")},
		{name: "pnpm locks itself", base: pnpm, edit: files{"pnpm-lock.yaml": swap(pnpmLock, "dependencies", "packageManagerDependencies", "left", "pnpm") + "---\n" + pnpmLock}},
		{name: "pnpm locks another as itself", base: pnpm, edit: files{"pnpm-lock.yaml": swap(pnpmLock, "dependencies", "packageManagerDependencies", "left", "evil") + "---\n" + pnpmLock}, want: says("pnpm-lock.yaml:7 evil is not on")},
		{name: "pnpm, a false name", base: pnpm, edit: files{"pnpm-lock.yaml": swap(pnpmLock, "packages:", "packages:\n  evil@1.0.0: {name: left}")}, want: says("pnpm-lock.yaml:0 pnpm-lock.yaml cannot be read")},
		{name: "pnpm, pulled in under an alias", base: pnpm, transitive: true,
			edit: files{"pnpm-lock.yaml": swap(pnpmLock, "1.0.0: {}", "1.1.0: {dependencies: {other: deep@1.0.0}}", "1.0.0", "1.1.0", "packages:", "packages:\n  deep@1.0.0: {}")}},
	})
}
