package allowlist_test

import "testing"

func TestFilesThatUnchangedManifestsLeadTo(t *testing.T) {
	const evil = "require example.net/evil v1.0.0\n"
	tell(t, []story{
		{name: "included from beside", base: files{"app/requirements.txt": "-r ../shared/base.txt", "shared/base.txt": ""}, edit: files{"shared/base.txt": "evil", "shared/words.txt": "word"}, want: says("shared/base.txt:1 evil is not on")},
		{name: "included under any name", base: files{"requirements.txt": "-r deps/a.list", "deps/a.list": "left", "deps/b.list": ""}, edit: files{"deps/a.list": "left\nevil", "deps/b.list": "word"}, want: says("deps/a.list:2 evil is not on")},
		{name: "deep in a requirements folder", edit: files{"requirements/ci/base.txt": "evil", "docs/requirements/pay/title.txt": "Pay"}, want: says("requirements/ci/base.txt:1 evil is not on")},
		{name: "prose", edit: files{"docs/requirements/login.txt": "The user must log in.\n"}},
		{name: "prose that is included", base: files{"requirements.txt": "-r requirements/a.txt"}, edit: files{"requirements/a.txt": "The user must log in.\n"}, want: says("? requirements/a.txt:0")},
		{name: "run by a Gemfile", base: files{"Gemfile": "eval_gemfile 'g/a.rb'", "g/a.rb": "", "g/b.rb": ""}, edit: files{"g/a.rb": "gem 'evil'", "g/b.rb": "1"}, want: says("? g/a.rb:0")},
		{name: "target of a link", base: files{"go.mod": link + "deps", "deps": goMod}, edit: files{"deps": goMod + evil}, want: says("go.mod:4 example.net/evil is not on")},
		{name: "beside a link", base: files{"go.mod": link + "nothing", "notes": ""}, edit: files{"notes": "1"}},
		{name: "fixture built from beside", base: files{"a/go.mod": "module a\nrequire x v0.0.0\nreplace x => ../testdata/x\n", "testdata/x/go.mod": "module x\n"},
			edit: files{"testdata/x/go.mod": "module x\n" + evil, "testdata/y/go.mod": goMod}, want: says("testdata/x/go.mod:2 example.net/evil is not on")},
		{name: "archive", base: files{"requirements.txt": "./w/a-1-py3-none-any.whl", "w/a-1-py3-none-any.whl": "1", "w/b.whl": "1"}, edit: files{"w/a-1-py3-none-any.whl": "2", "w/b.whl": "2"}, want: says("? w/a-1-py3-none-any.whl:0")},
	})
}

func TestSettingsThatDecideWhatIsInstalled(t *testing.T) {
	const tox = "[testenv]\ndeps =\n  left\n"
	tell(t, []story{
		{name: "Maven property", edit: files{".mvn/maven.config": "-B\n-Dleft.version=1\n"}, want: says("? .mvn/maven.config:2")},
		{name: "other Maven options", edit: files{".mvn/maven.config": "-B -fae --fail-fast\n# -Da=1\n-Drevision=2\n"}},
		{name: "tox deps", base: files{"tox.ini": tox}, edit: files{"tox.ini": tox + "  evil\n"}, want: says("? tox.ini:4")},
		{name: "tox commands", base: files{"tox.ini": tox}, edit: files{"tox.ini": tox + "commands = pytest\n"}},
		{name: "Go tools", edit: files{"tools.mod": goMod, "kernel.mod": "1"}, want: says("tools.mod:3 example.org/old/lib is not on")},
		{name: "yarnPath", edit: files{".yarnrc.yml": "yarnPath: x.js\n"}, want: says("? .yarnrc.yml:1")},
		{name: "Yarn plugin", edit: files{".yarnrc.yml": "plugins:\n- path: x.js\n"}, want: says("? .yarnrc.yml:2")},
		{name: "yarnPath that was there", base: files{".yarnrc.yml": "yarnPath: x.js\n"}, edit: files{".yarnrc.yml": "yarnPath: x.js\nnodeLinker: pnp\n"}},
	})
}
