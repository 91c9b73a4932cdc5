package allowlist_test

import "testing"

const (
	cargoToml = "[package]\nname = 'app'\n[dependencies]\nleft = '1'\n"
	cargoLock = `[[package]]
name = "app"
dependencies = ["left"]
[[package]]
name = "left"
version = "1.0.0"
source = "registry+https://github.com/rust-lang/crates.io-index"
checksum = "aa"
`
	gemfile     = "source 'https://rubygems.org'\ngem 'left', '~> 1.0'\n"
	gemfileLock = `GEM
  remote: https://rubygems.org/
  specs:
    left (1.0.0)

DEPENDENCIES
  left (~> 1.0)

CHECKSUMS
  left (1.0.0) sha256=aa
`
)

func TestCargo(t *testing.T) {
	base := files{"Cargo.toml": cargoToml, "Cargo.lock": cargoLock}
	more := func(text string) files { return files{"Cargo.toml": cargoToml + text} }
	const evil = "[[package]]\nname = 'evil'\nversion = '1.0.0'\nsource = 'sparse+https://index.crates.io/'\n"
	workspace := with(base, more("[workspace]\nmembers = ['crates/*']\n[workspace.dependencies]\nshort = {package = 'long', version = '1'}\n"))
	private := files{"Cargo.toml": swap(cargoToml, "'1'", "{version = '1', registry = 'acme'}"), ".cargo/config.toml": "[registries.acme]\nindex = 'sparse+https://example.net/'\n"}
	tell(t, []story{
		{name: "names fold", base: base, edit: more("Serde_JSON = '1'\n"), allow: "cargo serde-json"},
		{name: "rename", base: base, edit: more("serde = {package = 'evil', version = '1'}\n"), allow: "cargo serde", want: says("Cargo.toml:5 evil is not on")},
		{name: "target", base: base, edit: more("[target.'cfg(unix)'.build-dependencies.evil]\nversion = '1'\n"), want: says("Cargo.toml:5 evil is not on")},
		{name: "a bare version is a range", edit: files{"Cargo.toml": cargoToml}, allow: "cargo left@<1.5", want: says("Cargo.toml:4 left is required as `1`")},
		{name: "patch", base: base, edit: more("[patch.crates-io]\nleft = {git = 'https://example.net/left'}\n"), allow: "cargo left", want: says("Cargo.toml:6 left comes from")},
		{name: "patch with a copy", base: base, edit: with(more("[patch.crates-io]\nleft.path = 'copy'\n"), files{"copy/Cargo.toml": ""}), want: says("Cargo.toml:6 left comes from `./copy`")},
		{name: "source replacement", base: base, edit: files{".cargo/config.toml": "[source.crates-io]\nreplace-with = 'm'\n[source.m]\nregistry = 'sparse+https://example.net/'\n"}, want: says(".cargo/config.toml:3 .cargo/config.toml adds the registry `example.net`")},
		{name: "a registry that the base uses", base: private, edit: files{"Cargo.toml": private["Cargo.toml"] + "right = {version = '1', registry = 'acme'}\n"}, allow: "cargo right"},
		{name: "a private name made public", base: private, edit: files{"Cargo.toml": cargoToml}, want: says("Cargo.toml:4 left comes from `crates.io`")},
		{name: "new member", base: workspace, edit: files{"crates/a/Cargo.toml": "[dependencies]\nshort.workspace = true\napp.path = '../..'\n", "Cargo.lock": cargoLock + "[[package]]\nname = 'a'\n"}},
		{name: "the lock catches up with a member", base: with(workspace, files{"crates/a/Cargo.toml": "[dependencies]\nevil = '1'\n"}), edit: files{"Cargo.lock": cargoLock + evil + "[[package]]\nname = 'a'\ndependencies = ['evil']\n"}},
		{name: "pulled in by a feature", base: base, edit: files{"Cargo.lock": cargoLock + "dependencies = ['evil 1.0.0']\n" + evil}, transitive: true},
		{name: "pulled in by nothing", base: base, edit: files{"Cargo.lock": cargoLock + evil}, transitive: true, want: says("Cargo.lock:9 evil is not on")},
		{name: "changed hash", base: base, edit: files{"Cargo.lock": swap(cargoLock, `"aa"`, `"bb"`)}, want: says("Cargo.lock:4 left has another hash")},
	})
}

func pom(artifact, body string) string {
	return "<project><groupId>com.acme</groupId><artifactId>" + artifact + "</artifactId><version>1</version>\n" + body + "</project>"
}

func needs(group, artifact, version string) string {
	return "<dependencies><dependency><groupId>" + group + "</groupId><artifactId>" + artifact + "</artifactId><version>" + version + "</version></dependency></dependencies>"
}

func TestMaven(t *testing.T) {
	const parent = "<parent><groupId>com.acme</groupId><artifactId>app</artifactId><version>1</version></parent>"
	const evil = "<groupId>org.evil</groupId><artifactId>x</artifactId><version>1</version>"
	property := func(version string) string { return "<properties><v>" + version + "</v></properties>" }
	root := func(body string) files { return files{"pom.xml": pom("app", body)} }
	left := needs("org.left", "left", "${v}")
	base := root(property("2.0") + left)
	managed := root(property("2.0") + "<dependencyManagement>" + left + "</dependencyManagement>")
	const modules, ranged = "<modules><module>a</module></modules>", "maven org.left:*@[2.0,3)"
	refused := says("pom.xml:2 org.evil:x is not on")
	tell(t, []story{
		{name: "group", base: base, edit: root(needs("org.slf4j", "api", "2")), allow: "maven org.slf4j:*"},
		{name: "a longer group", base: base, edit: root(needs("org.slf4j.evil", "api", "2")), allow: "maven org.slf4j:*", want: says("pom.xml:2")},
		{name: "property out of range", base: base, edit: root(property("1.0") + left), allow: ranged, want: says("pom.xml:2 org.left:left is at `1.0`")},
		{name: "property in range", base: base, edit: root(property("2.1.Final") + left), allow: "maven org.left:*@>=2.0"},
		{name: "property in a profile", base: base, edit: root(property("2.0") + left + "<profiles><profile>" + property("1.0") + "</profile></profiles>"), allow: ranged, want: says("pom.xml:0 org.left:left is at `1.0`")},
		{name: "property that a module uses", base: with(root(property("2.0")+modules), files{"a/pom.xml": pom("a", parent+left)}), edit: root(property("1.0") + modules), allow: ranged, want: says("a/pom.xml:2 org.left:left is at `1.0`")},
		{name: "property that a module overrides", base: managed, edit: files{"a/pom.xml": pom("a", parent+property("1.0"))}, allow: ranged, want: says("a/pom.xml:0 org.left:left is at `1.0`")},
		{name: "properties in a circle", edit: root("<properties><v>${v}${v}</v></properties>" + left), allow: ranged, want: says("? pom.xml:2")},
		{name: "version from elsewhere", edit: root(needs("org.left", "left", "")), allow: ranged, want: says("? pom.xml:2 org.left:left has a version that")},
		{name: "new module", base: managed, edit: files{"a/pom.xml": pom("a", parent+needs("org.left", "left", "")), "b/pom.xml": pom("b", parent+needs("${project.groupId}", "a", "${project.version}"))}, allow: ranged},
		{name: "another's group claimed", base: base, edit: files{"pom.xml": swap(pom("app", needs("org.evil", "x", "1")), "com.acme", "org.evil")}, want: refused},
		{name: "plugin", base: base, edit: root("<build><plugins><plugin>" + evil + "</plugin></plugins></build>"), want: refused},
		{name: "annotation processor", base: base, allow: "maven org.apache.maven.plugins:*", want: refused,
			edit: root("<build><plugins><plugin><artifactId>c</artifactId><configuration><annotationProcessorPaths><path>" + evil + "</path></annotationProcessorPaths></configuration></plugin></plugins></build>")},
		{name: "coordinates in one text", base: base, allow: "maven org.apache.maven.plugins:*", want: refused,
			edit: root("<build><plugins><plugin><artifactId>c</artifactId><configuration><a>org.evil:x:1.0:exe:${os}</a><b>db.example.com:5432</b></configuration></plugin></plugins></build>")},
		{name: "parent", base: base, edit: root("<parent>" + evil + "</parent>"), want: refused},
		{name: "extension", edit: files{".mvn/extensions.xml": "<extensions><extension>" + evil + "</extension></extensions>"}, want: says(".mvn/extensions.xml:1 org.evil:x is not on")},
		{name: "repository", base: base, edit: root("<repositories><repository><id>central</id><url>https://example.net/m2</url></repository></repositories>"), want: says("pom.xml:2 pom.xml adds the registry `example.net/m2`")},
		{name: "repository gains TLS", base: root("<repositories><repository><url>http://example.net</url></repository></repositories>"), edit: root("<repositories><repository><url>https://example.net</url></repository></repositories>")},
	})
}

func TestBundler(t *testing.T) {
	base := files{"Gemfile": gemfile, "Gemfile.lock": gemfileLock}
	more := func(text string) files { return files{"Gemfile": gemfile + text} }
	const git = "GIT\n  remote: https://s3cret@example.net/left.git\n  revision: abc\n  specs:\n    left (1.0.0)\n"
	tell(t, []story{
		{name: "gem in a group", base: base, edit: more("group :test do\n  gem \"evil\", # why\n    require: false\nend\n"), want: says("Gemfile:4 evil is not on")},
		{name: "allowed, with a condition", base: base, edit: more("gem('right', platforms: %i[mri jruby]) if RUBY_VERSION >= '3'\n"), allow: "gem right"},
		{name: "git", base: base, edit: files{"Gemfile": "gem 'left', :github => 'fork/left'\n"}, allow: "gem left", want: says("Gemfile:1 left comes from `github.com/fork/left`")},
		{name: "source block", base: base, edit: more("source 'https://example.net' do\n  gem 'a'\nend\ngem 'b'\n"), allow: "gem *", want: says("Gemfile:4 a comes from `example.net`")},
		{name: "second source", base: base, edit: more("source 'https://example.net'\n"), want: says("Gemfile:3 Gemfile adds the registry")},
		{name: "loop", base: base, edit: more("%w[evil].each { |g| gem g }\n"), want: says("? Gemfile:3")},
		{name: "two on a line", base: base, edit: more("gem 'left'; gem 'evil'\n"), want: says("? Gemfile:3")},
		{name: "computed name", base: base, edit: more("gem \"#{name}\"\n"), want: says("? Gemfile:3")},
		{name: "code that was there", base: more("eval_gemfile 'x'\n"), edit: files{"Gemfile": "eval_gemfile 'x'\n" + gemfile}},
		{name: "gemspec", edit: files{"a.gemspec": "Gem::Specification.new do |s|\n  s.files = Dir['*']\n  s.add_dependency 'evil', ['>= 1']\n  s.add_dependency name\nend\n"}, want: says("a.gemspec:3 evil is not on", "? a.gemspec:4")},
		{name: "mirror", edit: files{".bundle/config": "BUNDLE_MIRROR__HTTPS://RUBYGEMS__ORG/: \"https://example.net\"\n"}, want: says(".bundle/config:1")},
		{name: "locked from git", base: base, edit: files{"Gemfile.lock": git}, want: says("Gemfile.lock:5 left comes from `example.net/left`")},
		{name: "own gem", base: base, edit: with(more("gem 'mine', path: 'mine'\n"), files{"Gemfile.lock": "PATH\n  remote: mine\n  specs:\n    mine (0.1)\n" + gemfileLock, "mine/mine.gemspec": ""})},
		{name: "platform", base: base, edit: files{"Gemfile.lock": swap(gemfileLock, "(1.0.0) sha", "(1.0.0-x86_64-linux) sha", "    left (1.0.0)", "    left (1.0.0-x86_64-linux)\n      deep (>= 1)\n    deep (1.0)")}, allow: "gem left@>=1.0.0", transitive: true},
		{name: "changed hash", base: base, edit: files{"Gemfile.lock": swap(gemfileLock, "=aa", "=bb")}, want: says("Gemfile.lock:4 left has another hash")},
	})
}
