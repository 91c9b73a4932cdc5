package allowlist_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestSafeguardsMayOnlyGetStronger(t *testing.T) {
	for _, c := range []struct{ file, form, weak, strong string }{
		{".npmrc", "min-release-age=%s", "1", "7"},
		{".npmrc", "\uFEFFminimum-release-age = \"%s\" # minutes\r\n", "60", "1440"},
		{".npmrc", "before=%s", "2026-06-01", "2026-01-01"},
		{".npmrc", "ignore-scripts=%s", "false", "true"},
		{".yarnrc", "--install.ignore-scripts %s", "false", "true"},
		{"pnpm-workspace.yaml", "minimumReleaseAge: %s", "0", "1440"},
		{".yarnrc.yml", "npmMinimalAgeGate: %s", "1440", "3d"},
		{".yarnrc.yml", "enableScripts: %s", "true", "false"},
		{"pyproject.toml", "[tool.uv]\nexclude-newer = '%s'", "3 days", "1 week"},
		{"uv.toml", "exclude-newer = '%s'", "PT12H", "P1DT1H"},
		{"pip.conf", "[install]\nuploaded-prior-to = %s", "P1D", "P7D"},
		{"requirements.txt", "--uploaded-prior-to=%s", "P1D", "P7D"},
		{"poetry.toml", "[solver]\nmin-release-age = %s", "1", "7"},
		{".cargo/config.toml", "[registry]\nglobal-min-publish-age = '%s'", "2 weeks", "1 month"},
		{"Gemfile", "source 'https://rubygems.org', cooldown: %s", "0", "7"},
		{".bundle/config", "BUNDLE_COOLDOWN: \"%s\"", "1", "7"},
	} {
		weak, strong := files{c.file: fmt.Sprintf(c.form, c.weak)}, files{c.file: fmt.Sprintf(c.form, c.strong)}
		tell(t, []story{
			{name: c.form + " lowered", base: strong, edit: weak, want: says("? " + c.file)},
			{name: c.form + " left out", base: strong, edit: files{c.file: ""}, want: says("? " + c.file + ":0 " + c.file + " loses a setting")},
			{name: c.form + " deleted", base: with(strong, files{"README.md": ""}), edit: files{c.file: gone}, want: says("? " + c.file + ":0")},
			{name: c.form + " raised", base: weak, edit: strong},
			{name: c.form + " added", edit: strong},
		})
	}
	week := files{"package.json": packageJSON("", ""), ".npmrc": "minimum-release-age=10080"}
	pnpm := func(text string) files { return files{"pnpm-workspace.yaml": text} }
	tell(t, []story{
		{name: "moved to another file", base: week, edit: with(pnpm("minimumReleaseAge: 10080"), files{".npmrc": ""})},
		{name: "overruled by another file", base: week, edit: pnpm("minimumReleaseAge: 1"),
			want: says("? pnpm-workspace.yaml:1 pnpm-workspace.yaml makes installs less safe, from `minimum-release-age = 10080` to `minimumReleaseAge = 1`")},
		{name: "set twice", base: week, edit: files{".npmrc": week[".npmrc"] + "\nminimum-release-age=0"}, want: says("? .npmrc:2")},
		{name: "left to a variable", base: week, edit: files{".npmrc": "minimum-release-age=${AGE}"}, want: says("? .npmrc:0")},
		{name: "exemptions", base: pnpm("minimumReleaseAgeExclude: [a]"), edit: pnpm("minimumReleaseAgeExclude: [a, b, c]"), want: says("? pnpm-workspace.yaml:1", "? pnpm-workspace.yaml:1")},
		{name: "fewer exemptions", base: pnpm("minimumReleaseAgeExclude: [a, b]"), edit: pnpm("minimumReleaseAgeExclude: [a]")},
		{name: "the same builds in a new spelling", base: pnpm("onlyBuiltDependencies: [a]"), edit: pnpm("allowBuilds: {a: true, b: false}")},
		{name: "another build", base: pnpm("onlyBuiltDependencies: [a]"), edit: pnpm("allowBuilds: {a: true, b: true}"), want: says("? pnpm-workspace.yaml:1")},
		{name: "the project goes", base: week, edit: files{"package.json": gone, ".npmrc": gone}},
		{name: "the project moves", base: week, edit: files{"package.json": gone, ".npmrc": gone, "web/package.json": week["package.json"], "web/.npmrc": week[".npmrc"]}},
		{name: "it moves without its settings", base: week, edit: files{"package.json": gone, ".npmrc": gone, "web/package.json": week["package.json"]}, want: says("? .npmrc:0")},
	})
}

func TestInstallScripts(t *testing.T) {
	scripts := func(text string) files { return files{"package.json": `{"scripts": {` + text + `}}`} }
	lock := func(version, more string) files {
		return files{"package-lock.json": packageLock(installed("left", version, more))}
	}
	const scripted = `, "hasInstallScript": true`
	prepare := scripts(`"prepare": "husky"`)
	tell(t, []story{
		{name: "new", base: scripts(""), edit: scripts(`"postinstall": "sh x"`), want: says("? package.json:1 package.json adds a script that runs on install: `postinstall: sh x`")},
		{name: "altered", base: prepare, edit: scripts(`"prepare": "husky && sh x"`), want: says("? package.json:1")},
		{name: "another script", base: prepare, edit: scripts(`"prepare": "husky", "test": "jest"`)},
		{name: "removed", base: prepare, edit: scripts("")},
		{name: "moved", base: prepare, edit: files{"package.json": gone, "web/package.json": prepare["package.json"]}},
		{name: "an upgrade gains one", base: lock("1.0.0", ""), edit: lock("1.1.0", scripted), want: says("? package-lock.json:2 left brings a new install script")},
		{name: "an upgrade keeps one", base: lock("1.0.0", scripted), edit: lock("1.1.0", scripted)},
		{name: "a lock that tells replaces one that does not", base: files{"yarn.lock": yarnLock}, edit: with(files{"yarn.lock": ""}, lock("1.0.0", scripted))},
		{name: "by its name", base: files{"Cargo.toml": cargoToml, "package.json": "{}"}, edit: files{"build.rs": "", "binding.gyp": "", "src/build.rs": ""}, want: says("? binding.gyp:0", "? build.rs:0")},
		{name: "Cargo", edit: files{"Cargo.toml": "[package]\nbuild = 'make.rs'"}, want: says("? Cargo.toml:2")},
		{name: "Python", edit: files{"pyproject.toml": "[build-system]\nbackend-path = ['.']\n[tool.hatch.build.hooks.custom]"}, want: says("? pyproject.toml:2", "? pyproject.toml:3")},
		{name: "gem", edit: files{"a.gemspec": "s.extensions = ['ext/extconf.rb']"}, want: says("? a.gemspec:1")},
	})
}

func TestAPrivateRegistryMayNotGo(t *testing.T) {
	const url = "https://me:s3cret@example.net/r"
	for file, text := range map[string]string{
		".npmrc": "@acme:registry=" + url, ".yarnrc.yml": "npmRegistryServer: " + url,
		"requirements.txt": "--extra-index-url " + url, "pip.conf": "[global]\nindex-url = " + url, "pyproject.toml": "[[tool.uv.index]]\nurl = '" + url + "'",
		".cargo/config.toml": "[registries.acme]\nindex = '" + url + "'", "Gemfile": "source '" + url + "'",
		"pom.xml": pom("app", "<repositories><repository><url>"+url+"</url></repository></repositories>"),
	} {
		base := files{file: text, "README.md": ""}
		tell(t, []story{
			{name: file, base: base, edit: files{file: gone}, want: says("? " + file + ":0 " + file + " drops the registry `example.net/r`")},
			{name: file + " with other credentials", base: base, edit: files{file: strings.ReplaceAll(text, "me:s3cret@", "")}},
		})
	}
	const index, mirror = "-i " + url + "\n", "[source.m]\nregistry = '" + url + "'\n"
	scopes := files{".npmrc": "@a:registry=" + url + "\n@b:registry=" + url}
	tell(t, []story{
		{name: "one scope of two", base: scopes, edit: files{".npmrc": "@a:registry=" + url}, want: says("? .npmrc:0")},
		{name: "moved to another file", base: files{".npmrc": "registry=" + url}, edit: files{".npmrc": gone, ".yarnrc.yml": "npmRegistryServer: " + url}},
		{name: "replaced by an allowed one", base: files{".npmrc": "registry=" + url}, edit: files{".npmrc": "registry=https://example.org"}, allow: "npm from example.org"},
		{name: "the public one", base: files{".npmrc": "registry=https://" + npmDefault}, edit: files{".npmrc": ""}},
		{name: "with all that it served", base: files{"requirements.txt": "a", "requirements-ml.txt": index + "b"}, edit: files{"requirements-ml.txt": gone}},
		{name: "another file's index does not serve", base: files{"requirements.txt": index + "a", "requirements-ml.txt": index + "b"}, edit: files{"requirements.txt": "a"}, want: says("? requirements.txt:0")},
		{name: "Cargo's mirror is no longer used", base: files{".cargo/config.toml": mirror + "[source.crates-io]\nreplace-with = 'm'"}, edit: files{".cargo/config.toml": mirror}, want: says("? .cargo/config.toml:0")},
		{name: "settings that are not read", base: files{".condarc": "", "src/environment.yml": ""}, edit: files{".condarc": gone}, want: says("? .condarc:0")},
	})
}
