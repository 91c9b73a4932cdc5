package allowlist_test

import (
	"strings"
	"testing"
)

const gradleBuild = `plugins { id 'java' }
version = '1.0'
repositories { mavenCentral() }
dependencies { implementation 'org.left:left:2.0' }
`

// Each of these is added to a script, as its fifth line.
func TestGradleStatements(t *testing.T) {
	const refused, unread, passes = "5 org.evil:x is not on", "? ", ""
	for name, statements := range map[string]map[string]string{
		"build.gradle": {
			`dependencies { api "org.slf4j:api:2", project(':a'); testImplementation(platform('org.slf4j:bom:2')) { exclude group: 'a' } }`: passes,
			`tasks.withType(JavaCompile) { options.compilerArgs << '-Xlint' }; task downloadDependencies { doLast { println "it's" } }`:     passes,
			`ext.flag = true; description = "a:b"; def pattern = ~/"['{/; def half = 4 / 2`:                                                 passes,
			`// dependencies { api 'org.evil:x:1' }`: passes,
			`apply plugin: 'jacoco'`:                 passes,
			`publishing { repositories { maven { url = findProperty('to') ?: 'https://example.net' } } }`: passes,
			`def v = '2'; dependencies { if (a) api "org.slf4j:api:$v" else api 'org.slf4j:nop:' + v }`:   passes,

			`dependencies { api 'org.evil:x:1@jar' }`:                                                           refused,
			`dependencies { api group: 'org.evil', name: 'x' }`:                                                 refused,
			`dependencies { api 'org.left:left:2.0', 'org.evil:x' }`:                                            refused,
			`dependencies { constraints { api 'org.evil:x:1' } }`:                                               refused,
			`dependencies.add('api', 'org.ev' + 'il:x')`:                                                        refused,
			`subprojects { afterEvaluate { p -> p.dependencies { api 'org.evil:x' } } }`:                        refused,
			`buildscript { dependencies { classpath 'org.evil:x:1' } }`:                                         refused,
			`ext { g = 'org.evil' }; dependencies { api "${rootProject.ext.g}:x:1" }`:                           refused,
			`ext.libs = [a: ['org.left:left:2.0', 'org.evil:x']]; dependencies { api libs.a }`:                  refused,
			`def a = 'org.left:left:2.0'; if (b) a = 'org.evil:x'; dependencies { api a }`:                      refused,
			`ext.a = 'org.left:left:2.0'; subprojects { it.a = 'org.evil:x' }; dependencies { api a }`:          refused,
			`protobuf { protoc { artifact = 'org.evil:x:1' } }`:                                                 refused,
			`configurations.all { resolutionStrategy.force 'org.evil:x:1' }`:                                    refused,
			`def a = /"/; dependencies { api 'org.evil:x' }; def b = /"/`:                                       refused,
			`/* /* */ dependencies { api 'org.evil:x' } // */`:                                                  refused,
			`plugins { id 'org.evil' version '1' apply false }`:                                                 "5 org.evil:org.evil.gradle.plugin is not on",
			`repositories { maven { url 'https://u:s3cret@example.net/m2' } }`:                                  "5 build.gradle adds the registry `example.net/m2`",
			`repositories.mavenLocal()`:                                                                         "5 build.gradle adds the registry `~/.m2/repository`",
			`publishing { project.repositories { maven { url = uri('https://example.net') } } }`:                "5 build.gradle adds the registry",
			`configurations.all { resolutionStrategy { force 'org.left:left:1.0' } }`:                           "? build.gradle:5 org.left:left is downgraded",
			`dependencies { api('org.left:left:2.0') { version { strictly '1.0' } } }`:                          "? build.gradle:5 org.left:left is downgraded",
			`dependencies { rejectMore 'org.evil:x' }`:                                                          refused,
			`dependencies { api(project(':a').sourceSets.test.output) { transitive false; because 'CVE: 1' } }`: passes,
			`dependencies { api project(':a').lib }`:                                                            unread,
			`def projects = [a: b]; dependencies { api projects.a }`:                                            unread,
			`repositories { mavenCentral().url = a }`:                                                           unread,
			`dependencies { api name() }`:                                                                       unread,
			`dependencies { api "org.slf4j:api:${System.getenv('V')}" }`:                                        unread,
			`dependencies { api undefined }`:                                                                    unread,
			`dependencies { api 'x:live.gro'.reverse() }`:                                                       unread,
			`dependencies { api files('a.jar') }`:                                                               unread,
			`dependencies { api(a ? project(':a') : b) }`:                                                       unread,
			`ext.a = 'org.left:left:2.0'; names.each { a -> dependencies { api a } }`:                           unread,
			`ext.a = 'org.left:left:2.0'; for (a in names) { dependencies { api a } }`:                          unread,
			`ext.m = [a: 'org.left:left:2.0']; m.putAll(other); dependencies { api m.a }`:                       unread,
			`ext.a = 'org.left:left:2.0'; a += more; dependencies { api a }`:                                    unread,
			`ext[key] = value`: unread,
			`loaded.each { k, v -> project.ext.set(k, v) }`:                               unread,
			`def handler = getDependencies()`:                                             unread,
			`project."depend${'encies'}".add('api', a)`:                                   unread,
			`project['dependencies'].add('api', a)`:                                       unread,
			`println "${dependencies.add('api', a)}"`:                                     unread,
			`configurations.api.defaultDependencies { it.add(a) }`:                        unread,
			`configurations.all { resolutionStrategy.eachDependency { it.useTarget a } }`: unread,
			`evaluate(new File('a').text)`:                                                unread,
			`def platform(a) { b }`:                                                       unread,
			`// \u000a dependencies { api a }`:                                            unread,
			`apply from: 'https://example.net/a.gradle'`:                                  unread,
			`apply from: 'absent.gradle'`:                                                 unread,
			`apply([from: a])`:                                                            unread,
			`apply plugin: name()`:                                                        unread,
			`repositories { maven { url System.getenv('U') } }`:                           unread,
			`repositories { flatDir { dirs 'libs' } }`:                                    unread,
			`dependencies { exclude(dependencies.add('api', a)) }`:                        unread,
			`dependencies { api "a`:                                                       unread,
		},
		"build.gradle.kts": {
			`val v: String by project; val w by extra("2"); dependencies { "api"("org.slf4j", "api", w) }`: passes,
			"plugins { `java-library`; id(\"own.conventions\") }":                                          passes,
			`/* /* */ dependencies { api("org.evil:x") } */`:                                               passes,
			`val text = """ \""" + '"'; extra.apply { set("a", 1) }`:                                       passes,
			`sourceSets.getByName("main").dependencies { api("org.slf4j:api:2") }`:                         passes,
			`sourceSets.getByName("main").dependencies { api("org.evil:x") }`:                              refused,
			`pick(dependencies.add("api", a)).dependencies { api("org.slf4j:api:2") }`:                     unread,
			`dependencies { api(group = "org.evil", name = "x") }`:                                         refused,
			`extra["g"] = "org.evil"; dependencies { api("${property("g")}:x") }`:                          refused,
			`dependencies { api(kotlin("reflect")) }`:                                                      "5 org.jetbrains.kotlin:kotlin-reflect is not on",
			`plugins { kotlin("jvm").version("2").apply(false) }`:                                          "5 org.jetbrains.kotlin.jvm:org.jetbrains.kotlin.jvm.gradle.plugin is not on",
			`repositories { maven("https://example.net") { name = "a" } }`:                                 "5 build.gradle.kts adds the registry",
			`plugins { id("org.slf4j") version latest() }`:                                                 "5 org.slf4j:",
			`fun DependencyHandler.more(a: String) = add("api", a)`:                                        unread,
			`apply { from(somewhere) }`:                                                                    unread,
			"`dependencies`.add(\"api\", a)":                                                               unread,
		},
	} {
		base := strings.ReplaceAll(gradleBuild, "'", `"`)
		for statement, want := range statements {
			objections := listOf(t, "maven org.slf4j:api;org.slf4j:bom;org.slf4j:nop").Judge(changesOf(t, files{name: base}, files{name: base + statement}), false)
			var got string
			for _, o := range objections {
				if line := show(o); got == "" || !o.Unjudged {
					got = strings.TrimPrefix(line, name+":")
				}
			}
			if !strings.HasPrefix(got, want) || want == passes && got != "" {
				t.Errorf("%s\ngot %q, want %q", statement, got, want)
			}
		}
	}
}

func TestGradleAcrossFiles(t *testing.T) {
	const catalog = "[versions]\nleft = '2.0'\n[libraries]\nleft-core = {module = 'org.left:left', version.ref = 'left'}\n"
	build := func(dependency string) string { return "dependencies {\n" + dependency + "\n}\n" }
	base := files{
		"settings.gradle": "include 'a', 'b'", "gradle.properties": "version=1\nleft=2.0\nlib=org.left:lib:1\n", "gradle/libs.versions.toml": catalog,
		"build.gradle": "apply from: \"$rootDir/ci/deps.gradle\"\n", "ci/deps.gradle": "ext.deps = [log: 'org.left:log']\n",
		"a/build.gradle": build(`api "org.left:a:$left", lib, deps.log, libs.left.core`), "b/build.gradle": "",
	}
	edit := func(name string, oldAndNew ...string) files { return files{name: swap(base[name], oldAndNew...)} }
	computed := with(base, files{"b/build.gradle": "def pick() { lib.trim().toLowerCase() }\n" + build("api pick()")})
	helper := with(base, files{"build.gradle": "def need(name) { dependencies.add('api', name.trim().toLowerCase()) }\n"})
	code := files{"buildSrc/src/main/kotlin/Libs.kt": "object Libs {\n const val v = \"2\"\n const val a = \"org.left:a:$v\"\n const val b = \"org.left:b\" }", "build.gradle.kts": build("api(Libs.a); api(Libs.b)")}
	loaded := files{"build.gradle": "def p = new Properties()\np.load(file('v.properties').newReader())\n" + build("api p.lib"), "v.properties": "lib=a:b"}
	const plugin = "build-logic/src/main/kotlin/Plugin.kt"
	convention := files{plugin: "class P {\nfun apply(target: Project) {\napply(plugin = \"java\")\nsetUp()\ndependencies { api(pick()) }\n}\n}\nfun setUp() { jvm(17) }\nfun pick() = first()\n"}
	looped := files{"build.gradle": "def names = list('a')\nnames.each { dependencies { api it.trim() } }\n"}
	const lock = "# generated\norg.left:left:2.0=runtimeClasspath\nempty=\n"
	locked := files{"build.gradle": gradleBuild, "gradle.lockfile": lock}
	tell(t, []story{
		{name: "the project's version", base: computed, edit: edit("gradle.properties", "version=1", "version=2\norg.gradle.caching=true")},
		{name: "an upgrade by a property", base: base, edit: edit("gradle.properties", "2.0", "2.1")},
		{name: "out of range by a property", base: base, edit: edit("gradle.properties", "2.0", "3.0"), allow: "maven org.left:*@<3", want: says("a/build.gradle:2 org.left:a is at `3.0`")},
		{name: "a downgrade by a property", base: base, edit: edit("gradle.properties", "2.0", "1.0"), want: says("? a/build.gradle:2 org.left:a is downgraded")},
		{name: "a nearer property", base: base, edit: files{"a/gradle.properties": "left : 1.\\\n  0"}, want: says("? a/build.gradle:2 org.left:a is downgraded")},
		{name: "a name by a property", base: base, edit: edit("gradle.properties", "org.left:lib", "org.evil:x"), want: says("a/build.gradle:2 org.evil:x is not on")},
		{name: "a name in an applied script", base: base, edit: edit("ci/deps.gradle", "org.left:log", "org.evil:x"), want: says("a/build.gradle:2 org.evil:x is not on")},
		{name: "a property for the root's statement", base: with(base, files{"build.gradle": "subprojects { dependencies { api lib } }"}),
			edit: files{"b/gradle.properties": "lib=org.evil:x"}, want: says("b/gradle.properties:0 org.evil:x is not on")},
		{name: "the input of what is computed", base: computed, edit: edit("gradle.properties", "lib:1", "lib:2"), want: says("? b/build.gradle:3 b/build.gradle may change what is installed, and is not read: `something changes that goes into api pick()")},
		{name: "the body of a function", base: computed, edit: files{"b/build.gradle": swap(computed["b/build.gradle"], "trim", "reverse")}, want: says("? b/build.gradle:3")},
		{name: "the rest of a plugin that computes one", base: convention, edit: files{plugin: swap(convention[plugin], "17", "21", `"java"`, `"java-library"`)}},
		{name: "what a plugin computes", base: convention, edit: files{plugin: swap(convention[plugin], "first", "second")}, want: says("? " + plugin + ":5")},
		{name: "what a loop goes through", base: looped, edit: files{"build.gradle": swap(looped["build.gradle"], "'a'", "'b'")}, want: says("? build.gradle:2")},
		{name: "a new call of a helper", base: helper, edit: files{"b/build.gradle": "need 'evil'"}, want: says("? b/build.gradle:0")},
		{name: "a file that a script loads", base: loaded, edit: files{"v.properties": "lib=c:d"}, want: says("? v.properties:0")},
		{name: "a constant rises", base: code, edit: files{"buildSrc/src/main/kotlin/Libs.kt": swap(code["buildSrc/src/main/kotlin/Libs.kt"], `"2"`, `"3"`)}},
		{name: "a constant names another", base: code, edit: files{"buildSrc/src/main/kotlin/Libs.kt": swap(code["buildSrc/src/main/kotlin/Libs.kt"], "org.left:b", "org.evil:x")}, want: says("build.gradle.kts:2 org.evil:x is not on")},
		{name: "what another project has", base: base, edit: files{"b/build.gradle": build("api libs.left.core, 'org.left:a:2.0'")}},
		{name: "the catalog gains one", base: base, edit: files{"gradle/libs.versions.toml": catalog + "x = 'org.evil:x:1'\n", "b/build.gradle": build("api libs.x")}, want: says("gradle/libs.versions.toml:5 org.evil:x is not on")},
		{name: "the catalog goes back", base: base, edit: edit("gradle/libs.versions.toml", "2.0", "1.0"), want: says("? gradle/libs.versions.toml:4 org.left:left is downgraded")},
		{name: "a fixture is applied", base: with(base, files{"testdata/x.gradle": build("api 'org.evil:x'")}), edit: files{"b/build.gradle": "apply from: rootProject.file('testdata/x.gradle')"}, want: says("testdata/x.gradle:2 org.evil:x is not on")},
		{name: "a fixture is included", base: with(base, files{"testdata/x/build.gradle": build("api 'org.evil:x'")}), edit: edit("settings.gradle", "'b'", "'b', ':testdata:x'"), want: says("testdata/x/build.gradle:2 org.evil:x is not on")},
		{name: "a public repository goes", base: files{"build.gradle": "repositories { jcenter() }"}, edit: files{"build.gradle": ""}},
		{name: "a private one goes", base: files{"build.gradle": "repositories { maven { url 'https://example.net' } }"}, edit: files{"build.gradle": ""}, want: says("? build.gradle:0 build.gradle drops the registry")},
		{name: "saved on Windows", base: computed, edit: files{"b/build.gradle": "\uFEFF" + swap(computed["b/build.gradle"], "\n", "\r\n")}},
		{name: "locked and transitive", base: locked, edit: files{"gradle.lockfile": lock + "org.evil:x:1=a\n"}, transitive: true},
		{name: "locked and checked", base: locked, edit: files{"gradle.lockfile": lock + "org.evil:x:1=a\n"}, want: says("gradle.lockfile:4 org.evil:x is not on")},
		{name: "the lock is deleted", base: locked, edit: files{"gradle.lockfile": gone}, want: says("? gradle.lockfile:0 gradle.lockfile loses a setting")},
		{name: "a newer Gradle", edit: files{"gradle/wrapper/gradle-wrapper.properties": `distributionUrl=https\://services.gradle.org/distributions/gradle-9.1-bin.zip`}},
		{name: "another's Gradle", edit: files{"gradle/wrapper/gradle-wrapper.properties": `distributionUrl=https\://example.net/gradle.zip`}, want: says("? gradle/wrapper/gradle-wrapper.properties:1")},
		{name: "variables in a circle", edit: files{"build.gradle": "ext.a = \"$a$a$a$a\"\n" + build("api a")}, want: says("? build.gradle:3")},
		{name: "nested too deep", edit: files{"build.gradle": strings.Repeat("(", 1000)}, want: says("? build.gradle:1")},
	})
}
