package allowlist_test

import "testing"

const goMod = "module example.com/acme/app\ngo 1.24\nrequire example.org/old/lib v1.5.0\n"

func TestGo(t *testing.T) {
	const sum = "example.org/old/lib v1.5.0 h1:aaa=\nexample.org/old/lib v1.5.0/go.mod h1:bbb=\n"
	const iban, indirect = "require example.net/x/iban v1.0.0\n", "require example.net/x/iban v1.0.0 // indirect\n"
	const imports = "package app\nimport _ \"example.net/x/iban/check\"\n"
	base := files{"go.mod": goMod, "go.sum": sum}
	mod := func(more string) files { return files{"go.mod": goMod + more} }
	refused := says("go.mod:4 example.net/x/iban is not on the allowlist")
	tell(t, []story{
		{name: "new module", base: base, edit: with(mod(iban), files{"go.sum": sum + "example.net/x/iban v1.0.0 h1:c=\n"}), want: refused},
		{name: "allowed module", base: base, edit: mod(iban), allow: "go example.net/x/**"},
		{name: "names keep their case", base: base, edit: mod(iban), allow: "go example.net/X/**", want: refused},
		{name: "dots do not lead out of a pattern", base: base, edit: mod("require example.net/x/../y v1.0.0\n"), allow: "go example.net/x/**", want: says("go.mod:4")},
		{name: "bump", base: base, edit: files{"go.mod": swap(goMod, "v1.5.0", "v1.6.1-0.20240101000000-abcdefabcdef")}, allow: "go example.org/old/lib@>=1.5"},
		{name: "downgrade out of range", base: base, edit: files{"go.mod": swap(goMod, "v1.5.0", "v1.4.0")}, allow: "go example.org/**; example.org/old/lib@>=v1.5.0",
			want: says("go.mod:3 example.org/old/lib is at `v1.4.0`, outside the allowed `>=v1.5.0`")},
		{name: "downgrade by replace", base: base, edit: mod("replace example.org/old/lib => example.org/old/lib v1.0.0\n"), allow: "go example.org/old/lib@>=1.5", want: says("go.mod:4 example.org/old/lib is at `v1.0.0`")},
		{name: "removal and other directives", base: base, edit: files{"go.mod": "module example.com/acme/app\ngo 1.25\ntoolchain go1.25.1-x\ngodebug panicnil=1\nignore ./web\nexclude example.org/a v1.0.0\nretract v0.1.0\n"}},
		{name: "replace with a fork", base: base, edit: mod("replace example.org/old/lib => example.net/fork/lib v1.5.0\n"), allow: "go example.org/**", want: says("go.mod:4 example.org/old/lib comes from `example.net/fork/lib`")},
		{name: "allowed fork", base: base, edit: mod("replace example.org/old/lib => example.net/fork/lib v1.5.0\n"), allow: "go example.org/old/lib from example.net/fork/*"},
		{name: "fork that is an allowed module", base: base, edit: mod("replace example.org/old/lib => example.net/fork/lib v1.5.0\n"), allow: "go example.net/fork/lib"},
		{name: "replace with a copy", base: base, edit: with(mod("replace example.org/old/lib => ./copy\n"), files{"copy/go.mod": "module example.org/old/lib\n"}), want: says("go.mod:4 example.org/old/lib comes from `./copy`")},
		{name: "copy of a new module", base: base, edit: with(mod(iban+"replace example.net/x/iban => ./copy\n"), files{"copy/go.mod": "module example.net/x/iban\n"}), want: says("go.mod:5 example.net/x/iban is not on")},
		{name: "replace outside the repository", base: base, edit: mod("replace example.org/old/lib => ../lib\n"), want: says("go.mod:4 example.org/old/lib comes from `../lib`")},
		{name: "own new module", base: base, edit: with(mod("require example.com/acme/app/api v0.0.0\nreplace example.com/acme/app/api => ./api\n"), files{"api/go.mod": swap(goMod, "acme/app", "acme/app/api")})},
		{name: "replace in go.work", base: base, edit: files{"go.work": "go 1.24\nuse .\nreplace example.org/old/lib => example.net/fork/lib v1.0.0\n"}, want: says("go.work:3 example.org/old/lib comes from")},
		{name: "go.work uses a copy", base: base, edit: files{"go.work": "go 1.24\nuse .\nuse ./copy\n", "copy/go.mod": "module example.org/old/lib\n"}, want: says("go.work:3 example.org/old/lib comes from `./copy`")},
		{name: "go.work gains a member", base: base, edit: with(mod("require example.com/acme/tools v0.0.0\n"), files{"go.work": "go 1.24\nuse .\nuse ./tools\n", "tools/go.mod": "module example.com/acme/tools\n"})},
		{name: "moved module", base: base, edit: files{"go.mod": gone, "go.sum": gone, "server/go.mod": goMod, "server/go.sum": sum}},
		{name: "changed hash", base: base, edit: files{"go.sum": swap(sum, "aaa", "ccc")}, allow: "go **", want: says("go.sum:1 example.org/old/lib has another hash")},
		{name: "second hash", base: base, edit: files{"go.sum": sum + "example.org/old/lib v1.5.0 h1:ccc=\n"}, want: says("go.sum:3 example.org/old/lib has another hash")},
		{name: "sums outside the build list", base: base, edit: files{"go.sum": sum + "example.net/x/iban v1.0.0/go.mod h1:c=\nexample.org/old/lib v1.0.0 h1:d=\n"}, allow: "go example.org/old/lib@>=1.5"},
		{name: "a sum is not a dependency", base: with(base, files{"go.sum": sum + "example.net/x/iban v1.0.0 h1:c=\n"}), edit: mod(iban), want: refused},
		{name: "indirect, checked", base: base, edit: mod(indirect), want: refused},
		{name: "indirect, allowed", base: base, edit: mod(indirect), transitive: true},
		{name: "indirect but imported", base: base, edit: with(mod(indirect), files{"pay/pay.go": imports}), transitive: true, want: refused},
		{name: "indirect but a tool", base: base, edit: mod(indirect + "tool example.net/x/iban/cmd/gen\n"), transitive: true, want: refused},
		{name: "indirect and named in a comment", base: base, edit: with(mod(indirect), files{"pay.go": "package app\n// import \"example.net/x/iban\"\n"}), transitive: true},
		{name: "imported by another module that has it", base: with(base, files{"b/go.mod": "module b\n" + iban}), edit: with(mod(indirect), files{"b/b.go": imports}), transitive: true},
		{name: "indirect becomes direct", base: mod(indirect), edit: with(mod(iban), files{"pay.go": imports})},
		{name: "fixture", base: base, edit: files{"scan/testdata/go.mod": goMod + iban, "scan/testdata/bad/go.mod": "{"}},
		{name: "fixture moved into the build", base: files{"testdata/go.mod": goMod}, edit: files{"testdata/go.mod": gone, "go.mod": goMod}, want: says("go.mod:3 example.org/old/lib is not on")},
		{name: "fixture that a replace brings in", base: with(base, files{"testdata/m/go.mod": "module example.com/acme/app/m\n" + iban}),
			edit: mod("require example.com/acme/app/m v0.0.0\nreplace example.com/acme/app/m => ./testdata/m\n"), want: says("testdata/m/go.mod:2 example.net/x/iban is not on")},
		{name: "fixture that go.work uses", base: files{"go.work": "use ./testdata/m\n", "testdata/m/go.mod": goMod}, edit: files{"testdata/m/go.mod": goMod + iban}, want: says("testdata/m/go.mod:4 example.net/x/iban")},
	})
}

func TestVendoredCode(t *testing.T) {
	const list, code = "# example.org/old/lib v1.5.0\n## explicit\nexample.org/old/lib\n", "vendor/example.org/old/lib/"
	base := files{"go.mod": goMod, "vendor/modules.txt": list, code + "a.go": "package lib", code + "b.go": "package lib"}
	edited := func(file string) []string {
		return says(code + file + ":0 example.org/old/lib has vendored code that changed")
	}
	crate := files{"vendor/left/.cargo-checksum.json": "{}", "vendor/left/Cargo.toml": "[package]\nname='left'\nversion='1.0.0'\n", "vendor/left/lib.rs": ""}
	tell(t, []story{
		{name: "edit", base: base, edit: files{code + "a.go": "package lib // mine"}, allow: "go **", want: edited("a.go")},
		{name: "added file", base: base, edit: files{code + "c.go": "package lib"}, want: edited("c.go")},
		{name: "removed file", base: base, edit: files{code + "b.go": gone}, want: edited("b.go")},
		{name: "bump only in the list", base: base, edit: files{code + "a.go": "x", "vendor/modules.txt": swap(list, "v1.5.0", "v1.6.0")}, want: edited("a.go")},
		{name: "bump", base: base, edit: files{code + "a.go": "x", code + "package.json": "{", "vendor/modules.txt": swap(list, "v1.5.0", "v1.6.0"), "go.mod": swap(goMod, "v1.5.0", "v1.6.0")}, want: says("? " + code + "a.go:0 example.org/old/lib has new vendored code")},
		{name: "a package is dropped", base: with(base, files{code + "sub/c.go": "x", "vendor/modules.txt": list + "example.org/old/lib/sub\n"}), edit: files{code + "sub/c.go": gone, "vendor/modules.txt": list}},
		{name: "another package of the module", base: base, edit: files{code + "sub/c.go": "x", "vendor/modules.txt": list + "example.org/old/lib/sub\n"}, want: says("? " + code + "sub/c.go:0")},
		{name: "code of no module", base: base, edit: files{"vendor/example.net/x/x.go": "x"}, want: says("vendor/example.net/x/x.go:0 example.net/x has vendored")},
		{name: "vendoring ends", base: base, edit: files{"vendor/modules.txt": gone, code + "a.go": gone, code + "b.go": gone}},
		{name: "vendoring starts", base: files{"go.mod": goMod}, edit: base, want: says("? vendor:0 vendor may change")},
		{name: "crate edited", base: crate, edit: files{"vendor/left/lib.rs": "x"}, want: says("vendor/left/lib.rs:0 left has vendored")},
		{name: "crate bumped", base: crate, edit: files{"vendor/left/lib.rs": "x", "vendor/left/Cargo.toml": "[package]\nname='left'\nversion='1.1.0'\n[dev-dependencies]\nright='1'\n"}, want: says("? vendor/left/Cargo.toml:0 left has new vendored code")},
		{name: "crate added", edit: crate, want: says("? vendor/left/")},
		{name: "crate removed", base: crate, edit: files{"vendor/left/.cargo-checksum.json": gone, "vendor/left/Cargo.toml": gone, "vendor/left/lib.rs": gone}},
		{name: "other copies", base: files{"a/Gemfile": "", "b/composer.json": ""}, edit: files{"a/vendor/cache/a-1.0.gem": "", "b/vendor/x/y/z.php": "", "c/_vendor/six.py": "", ".yarn/cache/a.zip": ""},
			want: says("? .yarn/cache:0 .yarn/cache has new vendored code", "? a/vendor:0", "? b/vendor:0", "? c/_vendor:0")},
		{name: "a shop's vendors", base: files{"package.json": "{}"}, edit: files{"src/vendor/list.js": "", "vendor/.keep": ""}},
		{name: "node_modules", edit: files{"node_modules/a/a.js": "", "node_modules/b/b.js": ""}, want: says("? node_modules:0")},
		{name: "cached gem", base: files{"vendor/cache/a-1.0.gem": "1"}, edit: files{"vendor/cache/a-1.0.gem": "2"}, want: says("vendor/cache/a-1.0.gem:0 a-1.0 has vendored")},
	})
}
