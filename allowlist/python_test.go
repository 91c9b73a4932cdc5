package allowlist_test

import "testing"

const (
	pyproject = "[project]\nname = 'app'\ndependencies = ['left>=1']\n"
	uvLock    = `version = 1
[[package]]
name = "left"
version = "1.0"
source = { registry = "https://pypi.org/simple" }
wheels = [{ url = "https://files.pythonhosted.org/packages/aa/left-1.0-py3-none-any.whl", hash = "sha256:aa" }]
`
	poetryLock = `[metadata]
lock-version = "2.0"
[[package]]
name = "Left"
version = "1.0"
files = [{file = "left-1.0-py3-none-any.whl", hash = "sha256:aa"}]
`
)

func TestRequirements(t *testing.T) {
	const left = "left==1.0\n"
	base := files{"requirements.txt": left}
	more := func(text string) files { return files{"requirements.txt": left + text} }
	refused := says("requirements.txt:2 evil is not on")
	hashed := files{"requirements.txt": "left==1.0 \\\n  --hash=sha256:aa\n"}
	tell(t, []story{
		{name: "names fold", base: base, edit: more("Zope.Interface_X[a] >= 1 ; python_version < '3'\n"), allow: "pypi zope-interface-x"},
		{name: "respelled", base: base, edit: files{"requirements.txt": "# why\nLEFT == 1.0  # pinned\n"}},
		{name: "continued", base: base, edit: more("ev\\\nil\n"), want: refused},
		{name: "a comment does not continue", base: base, edit: files{"requirements.txt": "# note \\\nevil\n"}, want: refused},
		{name: "a form feed ends a comment", base: base, edit: files{"requirements.txt": "# note\fevil\n"}, want: refused},
		{name: "another coding", base: base, edit: files{"requirements.txt": "# coding: utf-7\n# +AAo-evil\n"}, want: says("requirements.txt:0 requirements.txt cannot be read")},
		{name: "URL", base: base, edit: files{"requirements.txt": "left @ git+https://me:s3cret@example.net/x/left.git@v1 ; os_name == 'nt'\n"}, allow: "pypi left", want: says("requirements.txt:1 left comes from `example.net/x/left`")},
		{name: "egg", base: base, edit: more("-e git+ssh://git@example.net/x.git#egg=left\n"), want: says("requirements.txt:2 left comes from `example.net/x`")},
		{name: "bare URL", base: base, edit: more("https://example.net/x.zip\n"), want: says("requirements.txt:2 example.net/x.zip is not on")},
		{name: "wheel in the repository", base: base, edit: with(more("left-1.0-py3-none-any.whl\n"), files{"left-1.0-py3-none-any.whl": ""}), want: says("requirements.txt:2 left comes from")},
		{name: "the project itself", base: base, edit: more("-e .[test]\n")},
		{name: "index", base: base, edit: more("--extra-index-url=https://${USER}:s3cret@example.net/simple/\n"), allow: "pypi *", want: says("requirements.txt:2 requirements.txt adds the registry `example.net/simple`")},
		{name: "shortened option", base: base, edit: more("--extra https://me:s3cret@example.net\n"), want: says("? requirements.txt:2")},
		{name: "pip.conf", edit: files{"pip.conf": "[global]\nextra-index-url =\n  https://example.net\n"}, want: says("pip.conf:3")},
		{name: "new include", base: with(base, files{"notes/more.txt": "evil\n"}), edit: more("-rnotes/more.txt\n"), want: says("notes/more.txt:1 evil is not on")},
		{name: "edit to an included file", base: with(more("-r testdata/more.txt\n"), files{"testdata/more.txt": ""}), edit: files{"testdata/more.txt": "evil\n", "words.txt": "any words"}, want: says("testdata/more.txt:1 evil")},
		{name: "includes in a circle", base: base, edit: with(more("-r a.txt\n"), files{"a.txt": "-r requirements.txt\n-r a.txt\n"})},
		{name: "include from elsewhere", base: base, edit: more("-r https://example.net/r.txt\n"), want: says("? requirements.txt:2")},
		{name: "include from outside", base: base, edit: more("-r ../r.txt\n"), want: says("? requirements.txt:2")},
		{name: "split in two", base: base, edit: files{"requirements.txt": "-r requirements/base.txt\n", "requirements/base.txt": left}},
		{name: "constraints install nothing", base: base, edit: with(more("-c pins.txt\n"), files{"pins.txt": "deep==2\n"})},
		{name: "constraints can downgrade", base: base, edit: files{"constraints.txt": "left==0.1\n"}, allow: "pypi left@>=1", want: says("constraints.txt:1 left is at `0.1`")},
		{name: "constraints installed from below", base: files{"constraints.txt": "evil==1\n"}, edit: files{"app/requirements.txt": "-r ../constraints.txt\n"}, want: says("constraints.txt:1 evil is not on")},
		{name: "changed hash", base: hashed, edit: files{"requirements.txt": "left==1.0 --hash=sha256:bb\n"}, want: says("requirements.txt:1 left has another hash")},
		{name: "another wheel's hash", base: hashed, edit: files{"requirements.txt": "left==1.0 --hash=sha256:aa --hash sha256:bb\n"}},
		{name: "compiled", base: base, edit: more("deep==1\n    # via\n    #   -c c.txt\n    #   left\n"), transitive: true},
		{name: "compiled on another layer", base: base, edit: more("deep==1\n    # via\n    #   -r base.txt\n    #   left\n"), transitive: true},
		{name: "compiled and asked for", base: base, edit: more("evil==1\n    # via\n    #   -r requirements.in\n    #   left\n"), transitive: true, want: refused},
		{name: "compiled and imported", base: base, edit: with(more("evil==1  # via left\n"), files{"a.py": "import os, evil.x as y\n"}), transitive: true, want: refused},
		{name: "prose", edit: files{"docs/requirements/pay.txt": "Refuse a bad IBAN and/or BIC.\n"}, want: says("? docs/requirements/pay.txt:0")},
	})
}

func TestPythonProjects(t *testing.T) {
	base := files{"pyproject.toml": pyproject, "uv.lock": uvLock}
	more := func(text string) files { return files{"pyproject.toml": pyproject + text} }
	refused := says("pyproject.toml:5 evil is not on")
	poetry := files{"poetry.lock": poetryLock}
	tell(t, []story{
		{name: "group", base: base, edit: more("[dependency-groups]\ndev = ['evil', {include-group = 'x'}, 'app[test]']\n"), want: refused},
		{name: "build system", base: base, edit: more("[build-system]\nrequires = ['evil']\n"), want: refused},
		{name: "Poetry", base: base, edit: more("[tool.poetry.group.x.dependencies]\nEvil = [{version = '^1'}]\npython = '^3'\n"), want: refused},
		{name: "Poetry's caret", edit: files{"pyproject.toml": "[tool.poetry.dependencies]\nleft = '^1.4'\n"}, allow: "pypi left@>=1.2,<2"},
		{name: "other tools", base: base, edit: more("[tool.ruff]\nline-length = 100\n")},
		{name: "uv source", base: base, edit: more("[tool.uv.sources]\nleft = {git = 'https://example.net/left'}\n"), allow: "pypi left", want: says("pyproject.toml:3 left comes from `example.net/left`")},
		{name: "uv index", base: more("[[tool.uv.index]]\nname = 'x'\nurl = 'https://example.net'\n"), edit: more("[[tool.uv.index]]\nname = 'x'\nurl = 'https://example.org'\n"), want: says("pyproject.toml:4 pyproject.toml adds the registry")},
		{name: "a build hook's needs", base: base, edit: more("[tool.hatch.build.hooks.x]\ndependencies = ['evil']\n"), want: says("? pyproject.toml:5")},
		{name: "a list that Hatch reads", base: with(more("[tool.hatch.metadata.hooks.requirements_txt]\nfiles = ['list.txt']\n"), files{"list.txt": ""}), edit: files{"list.txt": "evil"}, want: says("list.txt:1 evil is not on")},
		{name: "a list that tox reads", base: files{"tox.ini": "[testenv]\ndeps = -r{toxinidir}/list.txt\n", "list.txt": ""}, edit: files{"list.txt": "evil"}, want: says("list.txt:1 evil is not on")},
		{name: "a list that setuptools reads", base: files{"setup.cfg": "[options]\ninstall_requires = file: list.txt\n", "list.txt": ""}, edit: files{"list.txt": "evil"}, want: says("list.txt:1 evil is not on")},
		{name: "tox's needs", base: base, edit: more("[tool.tox.env_run_base]\ndeps = ['evil']\n"), want: says("? pyproject.toml:5")},
		{name: "tox's own file", base: base, edit: files{"tox.toml": "[env.x]\ndeps = ['evil']\n"}, want: says("? tox.toml:2")},
		{name: "a package as a table", base: more("[tool.pixi.dependencies]\na = {version = '1'}\n"), edit: more("[tool.pixi.dependencies]\nb = {version = '1'}\n"), want: says("? pyproject.toml:5")},
		{name: "tox's other settings", base: more("[tool.tox.env.a]\ndeps = ['x']\n"), edit: more("[tool.tox.env.b]\ncommands = [['y']]\ndeps = ['x']\n")},
		{name: "uv override", base: base, edit: more("[tool.uv]\noverride-dependencies = ['left @ https://example.net/l.zip']\n"), want: says("pyproject.toml:5 left comes from")},
		{name: "uv member", base: base, edit: files{"pyproject.toml": swap(pyproject, "'left>=1'", "'left>=1', 'core'") + "[tool.uv]\nworkspace.members = ['libs/*']\nsources.core.workspace = true\n", "libs/core/pyproject.toml": swap(pyproject, "app", "core")}},
		{name: "uv, another host for a wheel", base: base, edit: files{"uv.lock": swap(uvLock, "files.pythonhosted.org", "example.net")}, want: says("uv.lock:6 left comes from `example.net`")},
		{name: "uv, another package's wheel", base: base, edit: files{"uv.lock": swap(uvLock, "left-1.0", "evil-1.0")}, want: says("uv.lock:6 left comes from")},
		{name: "uv, changed hash", base: base, edit: files{"uv.lock": swap(uvLock, "sha256:aa", "sha256:bb")}, want: says("uv.lock:2 left has another hash")},
		{name: "uv, bump", base: base, edit: files{"uv.lock": swap(uvLock, "1.0", "1.1", "sha256:aa", "sha256:bb")}},
		{name: "Poetry to uv", base: poetry, edit: files{"poetry.lock": gone, "uv.lock": uvLock}},
		{name: "Poetry, changed hash", base: poetry, edit: files{"poetry.lock": swap(poetryLock, ":aa", ":bb")}, want: says("poetry.lock:3 left has another hash")},
		{name: "Poetry, another index", base: poetry, edit: files{"poetry.lock": poetryLock + "[package.source]\ntype = 'legacy'\nurl = 'https://example.net/simple'\n"}, want: says("poetry.lock:3 left comes from")},
		{name: "setup.cfg, a linter's setting", edit: files{"setup.cfg": "[flake8]\nmax-line-length = 100\n"}},
		{name: "setup.cfg, a requirement", edit: files{"setup.cfg": "[options]\ninstall_requires =\n  evil>=1\n"}, want: says("? setup.cfg:3")},
	})
}
