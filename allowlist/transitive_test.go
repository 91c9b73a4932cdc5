package allowlist_test

import "testing"

func TestWhatMakesADependencyDirect(t *testing.T) {
	node := files{"package-lock.json": packageLock(installed("left", "1.0.0", ""))}
	script := func(text string) files {
		return files{"a.js": text, "package-lock.json": packageLock(installed("left", "1.1.0", `, "dependencies": {"deep": "1"}`), installed("deep", "1.0.0", ""))}
	}
	python := files{"pyproject.toml": pyproject, "uv.lock": uvLock}
	pulled := func(name, text string) files {
		return files{name: text, "uv.lock": uvLock + "dependencies = [{name = 'deep'}]\n[[package]]\nname = 'deep'\nversion = '1'\n"}
	}
	const indirect = goMod + "require example.net/x v1.0.0 // indirect\n"
	tell(t, []story{
		{name: "comments", base: node, edit: script("// import x from 'deep'\n/* it's\nrequire('deep') */"), transitive: true},
		{name: "comment marks in strings", base: node, edit: script("a = ' /*' + \"//\"; require(/* why */ 'deep')"), transitive: true, want: says("package-lock.json:3 deep is not on")},
		{name: "docstring", base: python, edit: pulled("a.py", "\"\"\"\nimport deep\n\"\"\"\n# so: import deep\n"), transitive: true},
		{name: "after a docstring", base: python, edit: pulled("a.py", "'''a'''\nb = '\"\"\"' # '''\nimport deep\n"), transitive: true, want: says("uv.lock:8 deep is not on")},
		{name: "export", base: python, edit: pulled("requirements.txt", "deep==1\n"), transitive: true},
		{name: "export of another version", base: python, edit: pulled("requirements.txt", "deep==2\n"), transitive: true, want: says("requirements.txt:1 deep is not on")},
		{name: "already installed", base: files{"go.mod": indirect}, edit: files{"go.mod": swap(indirect, " // indirect", ""), "a.go": "package a\nimport _ \"example.net/x\""}, transitive: true},
	})
}
