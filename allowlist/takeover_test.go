package allowlist_test

import "testing"

func TestNamesThatMoveToARegistry(t *testing.T) {
	const members = `, "workspaces": ["p/*"]`
	root := func(dependencies, more string) files { return files{"package.json": packageJSON(dependencies, more)} }
	const lib = `{"name": "lib", "version": "1.0.0"}`
	workspace := with(root(`, "lib": "*"`, members), files{"p/lib/package.json": lib})
	siblings := with(root("", members), files{"p/lib/package.json": lib, "p/a/package.json": `{"dependencies": {"lib": "*", "right": "1"}}`})
	moved := says("package.json:2 lib now comes from the registry `" + npmDefault + "`")
	git := root(`, "lib": "github:acme/lib"`, "")
	modules := files{"pom.xml": pom("app", "<modules><module>a</module><module>b</module></modules>"), "a/pom.xml": pom("a", ""), "b/pom.xml": pom("b", needs("com.acme", "a", "1"))}
	tell(t, []story{
		{name: "member removed", base: workspace, edit: files{"p/lib/package.json": gone}, want: moved},
		{name: "member removed, allowed", base: workspace, edit: files{"p/lib/package.json": gone}, allow: "npm lib"},
		{name: "member removed with its use", base: workspace, edit: with(root("", members), files{"p/lib/package.json": gone})},
		{name: "member moved", base: workspace, edit: files{"p/lib/package.json": gone, "p/core/package.json": lib}},
		{name: "member unlisted", base: workspace, edit: root(`, "lib": "*"`, ""), want: moved},
		{name: "member renamed", base: siblings, edit: files{"p/lib/package.json": swap(lib, "lib", "core")}, want: says("p/a/package.json:1 lib now comes")},
		{name: "a range that the member meets", base: workspace, edit: root(`, "lib": "^1"`, members)},
		{name: "a range that it does not", base: workspace, edit: root(`, "lib": "^9"`, members), want: moved},
		{name: "from git", base: git, edit: root(`, "lib": "^9"`, ""), want: moved},
		{name: "from git, allowed", base: git, edit: root(`, "lib": "^9"`, ""), allow: "npm lib"},
		{name: "Cargo", base: files{"Cargo.toml": swap(cargoToml, "'1'", "{git = 'https://example.net/l'}")}, edit: files{"Cargo.toml": cargoToml}, want: says("Cargo.toml:4 left now comes")},
		{name: "pip", base: files{"requirements.txt": "left @ https://example.net/l.zip"}, edit: files{"requirements.txt": "left"}, want: says("requirements.txt:1 left now comes")},
		{name: "Bundler", base: files{"Gemfile": "gem 'left', github: 'a/left'"}, edit: files{"Gemfile": "gem 'left'"}, want: says("Gemfile:1 left now comes")},
		{name: "Maven", base: modules, edit: files{"pom.xml": pom("app", "<modules><module>b</module></modules>"), "a/pom.xml": gone}, want: says("b/pom.xml:2 com.acme:a now comes")},
		{name: "Go drops a fork", base: files{"go.mod": goMod + "replace example.org/old/lib => example.net/fork v1.0.0\n"}, edit: files{"go.mod": goMod}},
		{name: "what a sibling uses", base: siblings, edit: files{"p/b/package.json": `{"dependencies": {"right": "1"}}`}},
		{name: "the same outside the workspace", base: siblings, edit: files{"q/package.json": `{"dependencies": {"right": "1"}}`}, want: says("q/package.json:1 right is not on")},
		{name: "what a sibling takes from the workspace", base: siblings, edit: files{"p/b/package.json": `{"dependencies": {"lib": "^9"}}`}, want: says("p/b/package.json:1 lib is not on")},
		{name: "built by its namesake", base: files{"pyproject.toml": pyproject}, edit: files{"pyproject.toml": pyproject + "[build-system]\nrequires = ['app']\n"}, want: says("pyproject.toml:5 app is not on")},
	})
}
