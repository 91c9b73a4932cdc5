package allowlist_test

import "testing"

func msbuild(properties, items string) string {
	return "<Project>\n<PropertyGroup>" + properties + "</PropertyGroup>\n<ItemGroup>" + items + "</ItemGroup>\n</Project>"
}

func TestNuGetProjects(t *testing.T) {
	const left = `<PackageReference Include="Left" Version="$(LeftVersion)"/>`
	const imports = `<Project><Import Project="$(MSBuildThisFileDirectory)eng\Versions.props"/></Project>`
	base := files{
		"Shop.sln": "", "Directory.Build.props": imports, "eng/Versions.props": msbuild("<Version>1</Version><LeftVersion>2.0.0</LeftVersion>", ""),
		"src/A/A.csproj": msbuild("", left), "src/B/B.csproj": msbuild("", ""),
	}
	versions := func(old, now string) files {
		return files{"eng/Versions.props": swap(base["eng/Versions.props"], old, now)}
	}
	b := func(properties, items string) files { return files{"src/B/B.csproj": msbuild(properties, items)} }
	raw := func(body string) files { return files{"src/B/B.csproj": "<Project>" + body + "</Project>"} }
	central := files{"Directory.Packages.props": msbuild("", `<PackageVersion Include="Left" Version="2.0.0"/>`), "src/B/B.csproj": msbuild("", "")}
	shared := with(base, files{"Directory.Build.targets": msbuild("<Logger>Left</Logger>", `<PackageReference Include="$(Logger)" Version="2.0.0"/>`)})
	listed := with(base, b("", `<Wanted Include="Left"/><PackageReference Include="@(Wanted)"/>`))
	refused, unread := says("src/B/B.csproj:3 Evil is not on"), says("? src/B/B.csproj:")
	tell(t, []story{
		{name: "the project's version", base: base, edit: versions(">1<", ">2<")},
		{name: "flags, files and projects", base: base, edit: b("<NoWarn>$(NoWarn);CS1</NoWarn>", `<None Include="a"/><Reference Include="System"/><ProjectReference Include="..\A\A.csproj"/>`)},
		{name: "allowed, in any case", base: base, edit: b("", `<PackageReference Include="serilog.sinks.file" Version="5.0.0"/>`), allow: "nuget Serilog.*@>=5"},
		{name: "what another project has", base: base, edit: b("", left)},
		{name: "new", base: base, edit: b("", `<packagereference include="Evil"><Version>1.0</Version></packagereference>`), want: refused},
		{name: "second in a list, and escaped", base: base, edit: b("", `<PackageReference Include="Left; %45vil" Version="2.0.0"/>`), want: refused},
		{name: "under a condition", base: base, edit: b("", `<PackageDownload Condition="false" Include="Evil" Version="[1.0]"/>`), want: refused},
		{name: "by a property", base: base, edit: b(`<N>Left</N><N Condition="a">Evil</N>`, `<PackageReference Include="$(n)" Version="2.0.0"/>`), want: refused},
		{name: "an SDK", base: base, edit: files{"src/B/B.csproj": `<Project Sdk="Microsoft.NET.Sdk;Evil/1.0"/>`}, want: says("src/B/B.csproj:1 Evil is not on")},
		{name: "an upgrade by an imported property", base: base, edit: versions("2.0.0", "2.1.0")},
		{name: "a downgrade by one", base: base, edit: versions("2.0.0", "1.0.0"), want: says("? src/A/A.csproj:3 Left is downgraded")},
		{name: "out of range by one", base: base, edit: versions("2.0.0", "2.*"), allow: "nuget left@[2.0,2.5)", want: says("src/A/A.csproj:3 Left is required as `2.*`")},
		{name: "a property for a shared item", base: shared, edit: b("<Logger>Evil</Logger>", ""), want: says("src/B/B.csproj:0 Evil is not on")},
		{name: "a function", base: base, edit: b("", `<PackageReference Include="$([System.String]::Concat('a','b'))"/>`), want: unread},
		{name: "a property from outside", base: base, edit: b("", `<PackageReference Include="Left" Version="$(FromCI)"/>`), want: unread},
		{name: "items that become packages", base: listed, edit: files{"src/B/B.csproj": swap(listed["src/B/B.csproj"], "Left", "Evil")}, want: unread},
		{name: "other items beside those", base: listed, edit: files{"src/B/B.csproj": swap(listed["src/B/B.csproj"], "<Wanted", `<None Include="a"/><Wanted`)}},
		{name: "a task's output", base: base, edit: raw(`<Target><CreateItem Include="Evil"><Output ItemName="PackageReference"/></CreateItem></Target>`), want: unread},
		{name: "a library file", base: base, edit: b("", `<Reference Include="a"><HintPath>lib\a.dll</HintPath></Reference>`), want: unread},
		{name: "an import of any file", base: base, edit: with(raw(`<Import Project="a.xml"/>`), files{"src/B/a.xml": ""}), want: unread},
		{name: "an edit to that file", base: with(raw(`<Import Project="a.xml"/>`), files{"src/B/a.xml": ""}), edit: files{"src/B/a.xml": "a"}, want: says("? src/B/a.xml:0")},
		{name: "a computed import", base: base, edit: raw(`<Import Project="$(Root)eng/Versions.props"/>`), want: unread},
		{name: "usual imports", base: base, edit: raw(`<Import Project="$(MSBuildToolsPath)\Microsoft.CSharp.targets"/><Import Project="$([MSBuild]::GetPathOfFileAbove('Directory.Build.props', '$(MSBuildThisFileDirectory)../'))"/>`)},
		{name: "an imported fixture", base: with(base, files{"src/B/testdata/a.props": msbuild("", `<PackageReference Include="Evil"/>`)}), edit: raw(`<Import Project="testdata/a.props"/>`), want: says("src/B/testdata/a.props:3 Evil is not on")},
		{name: "a source", base: base, edit: b("<RestoreSources>$(RestoreSources);https://example.net/v3</RestoreSources>", ""), want: says("src/B/B.csproj:2 src/B/B.csproj adds the registry `example.net/v3`")},
		{name: "other settings", base: base, edit: b("<RestoreConfigFile>a</RestoreConfigFile>", ""), want: unread},
		{name: "a central version is used", base: central, edit: b("", `<PackageReference Include="Left"/>`), allow: "nuget Left@>=2"},
		{name: "and overridden", base: central, edit: b("", `<PackageReference Include="Left" VersionOverride="1.0.0"/>`), want: says("? src/B/B.csproj:3 Left is downgraded")},
		{name: "a new central version", base: central, edit: files{"Directory.Packages.props": swap(central["Directory.Packages.props"], "Left", "Evil")}, want: says("Directory.Packages.props:3 Evil is not on")},
		{name: "broken", base: base, edit: raw("<a>"), want: says("src/B/B.csproj:0 src/B/B.csproj cannot be read")},
	})
}

func TestNuGetFiles(t *testing.T) {
	const lock = `{"version": 1, "dependencies": {"net8.0": {
"Left": {"type": "Direct", "resolved": "2.0.0", "contentHash": "aa"}}}}`
	const evil = `"Evil": {"type": "Transitive", "resolved": "1.0.0", "contentHash": "bb"}, "Left"`
	const config = `<configuration><packageSources><clear/>
<add key="a" value="https://u:s3cret@example.net/v3"/></packageSources></configuration>`
	base := files{"A.csproj": msbuild("", `<PackageReference Include="Left" Version="2.0.0"/>`), "packages.lock.json": lock}
	private := with(base, files{"NuGet.Config": config})
	tell(t, []story{
		{name: "pulled in", base: base, edit: files{"packages.lock.json": swap(lock, `"Left"`, evil, `"2.0.0"`, `"2.1.0", "dependencies": {"Evil": "1.0.0"}`)}, transitive: true},
		{name: "pulled in by nothing", base: base, edit: files{"packages.lock.json": swap(lock, `"Left"`, evil)}, transitive: true, want: says("packages.lock.json:2 Evil is not on")},
		{name: "another hash", base: base, edit: files{"packages.lock.json": swap(lock, "aa", "bb")}, want: says("packages.lock.json:2 Left has another hash")},
		{name: "no lock", base: base, edit: files{"packages.lock.json": gone}, want: says("? packages.lock.json:0")},
		{name: "packages.config", edit: files{"packages.config": `<packages><package id="Evil" version="1.0"/></packages>`}, want: says("packages.config:1 Evil is not on")},
		{name: "a tool", edit: files{".config/dotnet-tools.json": `{"tools": {"evil": {"version": "1.0.0"}}}`}, want: says(".config/dotnet-tools.json:1 evil is not on")},
		{name: "an SDK", edit: files{"global.json": `{/* a */ "sdk": {}, "msbuild-sdks": {"Evil": "1.0.0",}}`, "web/global.json": "[]"}, want: says("global.json:1 Evil is not on")},
		{name: "a new source", base: base, edit: files{"nuget.config": config}, want: says("nuget.config:2 nuget.config adds the registry `example.net/v3`")},
		{name: "an allowed source", base: base, edit: files{"nuget.config": config}, allow: "nuget from example.net/**"},
		{name: "the public source", base: base, edit: files{"nuget.config": swap(config, "u:s3cret@example.net/v3", "api.nuget.org/v3/index.json")}},
		{name: "beside a private one", base: private, edit: files{"NuGet.Config": swap(config, "<clear/>", `<clear/><add key="b" value="https://api.nuget.org/v3/index.json"/>`)}, want: says("NuGet.Config:1 NuGet.Config adds the registry `api.nuget.org")},
		{name: "no longer alone", base: private, edit: files{"NuGet.Config": swap(config, "<clear/>", "")}, want: says("? NuGet.Config:0 NuGet.Config loses a setting")},
	})
}

func TestComposer(t *testing.T) {
	const commit = "0123456789012345678901234567890123456789"
	project := func(needs, more string) files {
		return files{"composer.json": `{"require": {"php": "^8", "acme/left": "^2.1"` + needs + "}" + more + "}"}
	}
	entry := func(name, version, more string) string {
		return `{"name": "` + name + `", "version": "` + version + `", "dist": {"url": "https://api.github.com/repos/` + name + `/zipball/` + commit + `"}` + more + "}"
	}
	lock := func(entries string) files { return files{"composer.lock": `{"packages": [` + entries + "]}"} }
	left := entry("acme/left", "v2.1.0", "")
	base := with(project("", ""), lock(left))
	tell(t, []story{
		{name: "settings and the platform", base: base, edit: project(`, "ext-json": "*"`, `, "version": "2", "scripts": {"test": "phpunit"}, "config": {"sort-packages": true}`)},
		{name: "new", base: base, edit: project("", `, "require-dev": {"evil/x": "*"}`), want: says("composer.json:1 evil/x is not on")},
		{name: "in range", edit: project(`, "Acme/Right": "~2.2@beta | 2.5.*"`, ""), allow: "packagist acme/*@>=2, <3"},
		{name: "a tilde reaches the next major", edit: project(`, "acme/right": "~2.2"`, ""), allow: "packagist acme/left; acme/right@<2.5", want: says("composer.json:1 acme/right is required as")},
		{name: "pulled in", base: base, edit: lock(entry("acme/left", "v2.2.0", `, "require": {"evil/x": "*"}`) + "," + entry("evil/x", "1.0.0", "")), transitive: true},
		{name: "pulled in by nothing", base: base, edit: lock(left + "," + entry("evil/x", "1.0.0", "")), transitive: true, want: says("composer.lock:1 evil/x is not on")},
		{name: "a downgrade", base: base, edit: lock(entry("acme/left", "v2.0.0", "")), want: says("? composer.lock:1 acme/left is downgraded")},
		{name: "another commit", base: base, edit: lock(swap(left, "0123", "3210")), want: says("composer.lock:1 acme/left has another hash")},
		{name: "an upgrade from a fork", base: base, edit: lock(swap(left, "2.1.0", "2.2.0", "repos/acme", "repos/fork")), want: says("? composer.lock:1 composer.lock may change what is installed, and is not read: `acme/left is now downloaded from github.com/fork/left")},
		{name: "a branch moves", base: lock(entry("acme/left", "dev-main", "")), edit: lock(swap(entry("acme/left", "dev-main", ""), "0123", "3210"))},
		{name: "it becomes a plugin", base: base, edit: lock(entry("acme/left", "v2.2.0", `, "type": "composer-plugin"`)), want: says("? composer.lock:1 acme/left brings a new install script")},
		{name: "no lock", base: base, edit: files{"composer.lock": gone}, want: says("? composer.lock:0")},
		{name: "a repository", base: base, edit: project("", `, "repositories": [{"type": "vcs", "url": "https://s3cret@github.com/fork/left.git"}]`), want: says("composer.json:1 composer.json adds the registry `github.com/fork/left`")},
		{name: "an inline package", base: base, edit: project("", `, "repositories": {"a": {"type": "package", "package": `+swap(left, "repos/acme", "repos/fork")+"}}"), want: says("composer.json:1 acme/left comes from `github.com/fork/left`")},
		{name: "its own package", base: base, edit: with(project(`, "acme/own": "@dev"`, `, "repositories": [{"type": "path", "url": "packages/*"}]`), files{"packages/own/composer.json": `{"name": "acme/own"}`})},
		{name: "Packagist comes back", base: project("", `, "repositories": [{"packagist.org": false}]`), edit: project("", ""), want: says("? composer.json:0 composer.json loses a setting")},
		{name: "a script that an event runs", base: project("", `, "scripts": {"post-install-cmd": "@a", "a": "true"}`), edit: project("", `, "scripts": {"post-install-cmd": "@a", "a": ["true", "sh x"]}`), want: says("? composer.json:1 composer.json adds a script that runs on install: `a: sh x`")},
		{name: "a plugin may run", base: base, edit: project("", `, "config": {"allow-plugins": {"acme/left": true, "a/b": false}}`), want: says("? composer.json:1 composer.json adds a setting")},
		{name: "a patch", base: base, edit: project("", `, "extra": {"patches": {"acme/left": {"why": "a.patch"}}}`), want: says("? composer.json:1")},
	})
}

func TestBun(t *testing.T) {
	const lock = `{"lockfileVersion": 1, "workspaces": {"": {"dependencies": {"left": "^1",},},}, "packages": {
"left": ["left@1.0.0", "", {}, "sha512-aaaa"], // why
}}`
	base := files{"package.json": `{"dependencies": {"left": "^1"}}`, "bun.lock": lock, "bunfig.toml": "[install]\nminimumReleaseAge = 86400\n"}
	edit := func(oldAndNew ...string) files { return files{"bun.lock": swap(lock, oldAndNew...)} }
	const nested = `"left/@a/b": ["evil@1.0.0", "", {}, "sha512-bbbb"],`
	tell(t, []story{
		{name: "an alias that is pulled in", base: base, edit: edit("// why", nested, `1.0.0", "", {}`, `1.1.0", "", {"dependencies": {"@a/b": "npm:evil"}}`), transitive: true},
		{name: "pulled in by nothing", base: base, edit: edit("// why", nested), transitive: true, want: says("bun.lock:2 evil is not on")},
		{name: "another hash", base: base, edit: edit("aaaa", "bbbb"), want: says("bun.lock:2 left has another hash")},
		{name: "another registry", base: base, edit: edit(`"", {}`, `"https://example.net/left/-/left-1.0.0.tgz", {}`), want: says("bun.lock:2 left comes from `example.net`")},
		{name: "git", base: base, edit: edit(`1.0.0", "", {}, "sha512-aaaa"`, `github:fork/left#abc", {}, "fork-left-abc"`), want: says("bun.lock:2 left comes from `github.com/fork/left`")},
		{name: "settings for tests", base: base, edit: files{"bunfig.toml": base["bunfig.toml"] + "[test]\nroot = 'src'\n"}},
		{name: "a scope's registry", base: base, edit: files{"bunfig.toml": base["bunfig.toml"] + "scopes.a = {url = 'https://example.net', token = 's3cret'}"}, want: says("bunfig.toml:3 bunfig.toml adds the registry")},
		{name: "younger releases", base: base, edit: files{"bunfig.toml": "[install]\nminimumReleaseAge = 60\n"}, want: says("? bunfig.toml:2 bunfig.toml makes installs less safe")},
		{name: "a patch", base: base, edit: files{"package.json": `{"dependencies": {"left": "^1"}, "patchedDependencies": {"left@1.0.0": "a.patch"}}`}, want: says("? package.json:1")},
	})
}
