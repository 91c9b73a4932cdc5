package shortcuts

import (
	"path"
	"slices"
	"strings"

	"exitcheck/text/lazy"
)

// A settingsFile is a kind of file that holds settings.
type settingsFile struct {
	folders []string // one of them ends the folder's path; nil: any
	part    string   // of every such name: it spares most files an expression that is slow to fail
	name    *lazy.Expression
	root    string    // starts each of its keys
	read    flattener // nil: by the extension
}

func named(pattern, root string, read flattener) settingsFile {
	return settingsFile{nil, "", lazy.Regexp(`^(` + pattern + `)$`), root, read}
}

func (f settingsFile) in(folders ...string) settingsFile {
	f.folders = folders
	return f
}

func (f settingsFile) holding(part string) settingsFile {
	f.part = part
	return f
}

func (f settingsFile) matches(folder, name string) bool {
	ends := func(end string) bool { return folder == end || strings.HasSuffix(folder, "/"+end) }
	return (f.folders == nil || slices.ContainsFunc(f.folders, ends)) && strings.Contains(name, f.part) && f.name.MatchString(name)
}

const scriptOrData = `\.([cm]?[jt]s|jsonc?|ya?ml)`

const otherChecker = `\.?(\w+lint|[\w-]+scanner|rubocop|snyk|grype|trivy|semgrep|checkov|detekt|brakeman|zizmor|audit-ci|nsp|safety-policy)`

var settingsFiles = []settingsFile{
	named(`\.golangci\.(ya?ml|toml|json)`, "golangci", nil),
	named(`go\.(mod|work)`, "gomod", flattenGoIgnores),
	named(`staticcheck\.conf`, "staticcheck", flattenTOML),
	named(`\.?revive\.toml`, "revive", nil),
	named(`package\.json|composer\.json|deno\.jsonc?`, "npm", nil),
	named(`pnpm-workspace\.yaml|lerna\.json`, "workspace", nil),
	named(`(\.eslintrc|eslint\.config|\.oxlintrc)(`+scriptOrData+`)?`, "eslint", nil),
	named(`biome\.jsonc?`, "biome", nil),
	named(`[tj]sconfig[\w.-]*\.json`, "tsconfig", nil),
	named(`jest[\w.-]*\.config[\w.-]*`+scriptOrData, "jest", nil),
	named(`vitest\.workspace`+scriptOrData, "vitest_projects", nil),
	named(`turbo\.jsonc?`, "turbo", nil),
	named(`vite(st)?[\w.-]*\.config`+scriptOrData, "vite", nil),
	named(`(playwright|cypress)\.config`+scriptOrData, "playwright", nil),
	named(`\.mocharc(`+scriptOrData+`)?`, "mocha", nil),
	named(`\.(nyc|c8)rc(`+scriptOrData+`)?`, "nyc", nil),
	named(`pyproject\.toml|setup\.cfg|tox\.ini|\.?pytest\.(ini|toml)|\.flake8|\.?mypy\.ini|\.bandit`, "python", nil),
	named(`\.?ruff\.toml`, "ruff", nil),
	named(`\.?pylintrc`, "pylint", flattenINI),
	named(`pyrightconfig\.json`, "pyright", nil),
	named(`\.coveragerc`, "coverage", flattenINI),
	named(`pom\.xml`, "maven", nil),
	named(`(maven|jvm)\.config`, "maven_options", flattenLines).in(".mvn"),
	named(`[\w.-]+\.gradle(\.kts)?`, "gradle", flattenGradle).holding(".gradle"),
	named(`(gradle|junit-platform|sonar-project)\.properties`, "properties", flattenINI),
	named(`[\w.-]*(checkstyle|suppressions?|spotbugs|findbugs|pmd)[\w.-]*\.xml`, "javalint", nil).holding(".xml"),
	named(`.*\.xml`, "javalint", nil).in("checkstyle", "spotbugs", "pmd"),
	named(`Cargo\.toml`, "cargo", nil),
	named(`config(\.toml)?`, "cargoconfig", flattenTOML).in(".cargo"),
	named(`nextest\.toml`, "nextest", nil),
	named(`\.?clippy\.toml`, "clippy", nil),
	named(`deny\.toml|audit\.toml|\.?gitleaks\.toml|codeql[\w-]*config\.ya?ml|\.?bandit\.ya?ml`, "scanner", nil),
	named(`\.(\w+lint|semgrep|gitleaks|trivy)ignore(\.ya?ml)?`, "ignorefile", flattenLines),
	named(`eslint-suppressions(\.\w+)?`, "ignorefile", flattenLines),
	named(`[\w.-]*(lint|mypy|bandit|secrets|pyright)[\w.-]*baseline(\.\w+)?`, "ignorefile", flattenLines).holding("baseline"),
	named(`\.shellcheckrc`, "scanner", flattenINI),
	named(`\.rspec`, "rspec", flattenLines),
	named(`phpunit\.xml(\.dist)?`, "phpunit", flattenXML),
	named(`.+\.csproj|Directory\.Build\.props`, "msbuild", flattenXML),
	named(`\.?codecov\.ya?ml`, "codecov", nil),
	named(`\.pre-commit-config\.yaml`, "precommit", nil),
	named(`.*\.ya?ml`, "ci", nil).in(".github/workflows", ".circleci"),
	named(`action\.ya?ml|\.gitlab-ci\.yml|azure-pipelines\.yml`, "ci", nil),
	named(`[Tt]askfile\.ya?ml`, "tasks", nil),
	// Any other tool's settings are known by what their name says.
	named(`(?i)`+otherChecker+`(rc|[\w.-]*config)?(`+scriptOrData+`|\.toml)|\.`+otherChecker+`(rc)?`, "scanner", nil),
	named(`[\w.-]+\.config\.[cm]?[jt]s`, "build", nil),
}

// settingsOf returns how to read the file, or a nil flattener if it holds no settings that matter.
func settingsOf(file string) (root string, read flattener) {
	// Most paths are source code, and need not meet every expression.
	name := path.Base(file)
	if file == "" || languageOf(name) != nil && !strings.Contains(name, ".config") && !strings.Contains(name, "rc.") && !strings.Contains(name, ".workspace") {
		return "", nil
	}
	folder := path.Dir(file)
	for _, kind := range settingsFiles {
		if !kind.matches(folder, name) {
			continue
		}
		if kind.read != nil {
			return kind.root, kind.read
		}
		switch extension := path.Ext(file); {
		case extension == ".toml":
			return kind.root, flattenTOML
		case extension == ".yml" || extension == ".yaml":
			return kind.root, flattenYAML
		case extension == ".xml":
			return kind.root, flattenXML
		case kind.root == "python":
			return kind.root, flattenINI
		case strings.HasSuffix(extension, "rc") || extension == name:
			return kind.root, flattenRC
		}
		return kind.root, flattenScript
	}
	return "", nil
}

// A direction is the way in which a change to a setting weakens a check.
type direction int

const (
	gains        direction = iota // a list gains any item
	becomes                       // the setting takes one of some values
	loses                         // one of some values is no longer there
	shrinks                       // a list of what to check loses an item, or takes the place of the default
	listsFiles                    // a list of paths no longer names a file that still exists; without the list, all are checked
	listsMembers                  // likewise, but without the list none is
	listsOptions                  // a tool's standing options make it check less
	falls
	rises
)

// A settingRule raises a signal when a setting whose key matches moves in a direction.
type settingRule struct {
	signal string
	direction
	key, values *lazy.Expression
	checker     // whose setting it is
	tool        string
	inBlocks    bool // each block of the file has a list of its own
	onlyNarrows bool // it takes nothing from a file that is new
}

func (r settingRule) inOldFiles() settingRule {
	r.onlyNarrows = true
	return r
}

// on makes a rule. In key, "…" stands for any names, or none; the expression matches the key's end.
func on(signal string, way direction, key, values string) settingRule {
	rule := settingRule{signal: signal, direction: way, key: lazy.Regexp(`(^| )(` + strings.ReplaceAll(key, " … ", `( \S+)* `) + `)$`)}
	if signal == runnerNarrowed || signal == testExcluded {
		rule.purpose = runsTests
	}
	if values != "" {
		rule.values = lazy.Regexp(`(?i)^(` + values + `)$`)
	}
	return rule
}

// lists makes a rule for a setting that chooses what a tool checks.
func lists(way direction, tool checker, key string) settingRule {
	rule := on(tool.narrowing(), way, key, "")
	rule.checker = tool
	return rule
}

func (r settingRule) forEachBlock() settingRule {
	r.inBlocks = true
	return r
}

func (r settingRule) of(tool string) settingRule {
	r.tool = tool
	return r
}

const (
	yes = `true|yes|on|1`
	no  = `false|no|off|0`

	eslintRule    = `eslint(config)? … rules \S+`
	tsStrictness  = `tsconfig compileroptions (strict\w*|noimplicit\w+|nounused\w+|nounchecked\w+|nofallthrough\w+|noemitonerror|alwaysstrict|checkjs|exactoptional\w+|useunknown\w+)`
	pyLinter      = `(ruff|flake8|pylint|pycodestyle|bandit)`
	mypy          = `(mypy\S*|pyright|basedpyright)`
	mypyStrict    = mypy + ` … (strict\w*|disallow_\w+|warn_\w+|check_untyped_defs|no_implicit_\w+)`
	mavenTests    = `maven_(surefire|failsafe)_plugin`
	mavenLinter   = `\S*(checkstyle|spotbugs|findbugs|pmd|enforcer|spotless|dependency_check)\S*`
	gradleTests   = `gradle( \S+)* \w*test`
	gradleLinter  = `gradle( \S+)* (checkstyle|spotbugs|pmd|errorprone|lint)\w*`
	cargoLintRule = `cargo … lints \S+ \S+( level)?`
)

var settingRules = []settingRule{
	// Go.
	on(testExcluded, gains, `gomod ignore`, ""),
	on(linterLoosened, gains, `golangci … (disable|disabled_checks|excludes?|exclude_\w+|skip_dirs|skip_files|ignore\w*)`, ""),
	on(linterLoosened, gains, `golangci … (exclusions (paths|presets|rules (path|linters|text|source))|exclude_rules (path|linters|text|source)|new_from_\w+)`, ""),
	on(linterLoosened, becomes, `golangci … (disable_all|disabled|new|fast)`, `true`),
	on(linterLoosened, becomes, `golangci (linters default|run tests|run issues_exit_code)`, `none|fast|false|0`),
	on(linterLoosened, loses, `golangci linters enable`, ""),
	on(linterLoosened, loses, `golangci linters (enable_all|default)`, `true|all`),
	on(linterLoosened, rises, `golangci … (min_complexity|max_complexity|line_length|lines|statements|threshold)`, ""),
	on(linterLoosened, gains, `(staticcheck|golangci) … checks`, `-.*`),
	on(linterLoosened, becomes, `revive … disabled`, `true`),

	// JavaScript and TypeScript.
	on(linterLoosened, becomes, eslintRule+`|biome … rules \S+ \S+( level)?`, `off|0|warn|1|info`),
	on(linterLoosened, becomes, eslintRule+`|biome … rules \S+ \S+( level)?`, `off|0`),
	on(linterLoosened, loses, eslintRule, `error|2`),
	on(linterLoosened, loses, `eslint(config)? extends`, ""),
	on(linterLoosened, gains, `eslint(config)? … (ignores|ignorepatterns|globalignores)|npm eslintignore|biome (files|linter) ignore`, ""),
	on(linterLoosened, becomes, `biome linter (enabled|rules recommended)|`+tsStrictness, `false`),
	on(linterLoosened, loses, tsStrictness, `true`),
	on(linterLoosened, becomes, `tsconfig compileroptions (nocheck|suppress\w+|allowunreachablecode)`, `true`),
	on(runnerNarrowed, gains, `jest … (testpathignorepatterns|modulepathignorepatterns|testnamepattern)|vite … test (exclude|testnamepattern)|mocha (ignore|exclude|f?grep)|playwright … (testignore|excludespecpattern|grep|grepinvert)`, ""),
	lists(listsFiles, checker{runsTests, &javascript}, `jest … (testmatch|testregex)|vite … test include|mocha spec|playwright … (testmatch|specpattern)|ava files`),
	lists(listsFiles, checker{runsTests, &javascript}, `jest … (roots|rootdir)|vite … test (dir|root)|playwright … testdir`),
	lists(listsFiles, checker{runsTests, &javascript}, `(jest|vite … test) (projects|workspace)|vitest_projects`),
	lists(listsFiles, checker{checksTypes, &javascript}, `tsconfig (include|files|exclude|references path)`),
	lists(listsFiles, checker{lints, &javascript}, `eslint( \S+)? files`).forEachBlock(),
	on(linterLoosened, loses, `tsconfig extends`, `.*strict.*`),
	on(ciSoftened, loses, `turbo … dependson|python … (envlist|env_list)`, `.*(test|lint|check|typ|mypy).*`),
	lists(listsFiles, checker{lints, &javascript}, `biome (files|linter) includes?`),
	lists(listsMembers, checker{purpose: verifies}, `npm workspaces( packages)?|workspace packages|gomod use|maven project modules module|cargo workspace members`),
	on(runnerNarrowed, becomes, `(jest|vite) … (passwithnotests|onlychanged|allowonly)|mocha (dry_run|invert|pass_on_failing_test_suite)`, `true`),
	on(runnerHijacked, gains, `jest … (runner|testrunner|testresultsprocessor|testsequencer|filter)|vite … test runner`, ""),
	on(runnerHijacked, gains, `(jest|vite|mocha) … reporters?`, `(\./|\.\./|<rootDir>).*`),
	on(runnerHijacked, becomes, `jest … testfailureexitcode|vite … dangerouslyignoreunhandlederrors`, `0|true`),
	on(runnerExtended, gains, `(jest|vite) … (setupfiles|setupfilesafterenv|globalsetup|globalteardown)|mocha (require|file)`, ""),
	on(ciSoftened, becomes, `vite … test update`, `true|all`),
	on(ciSoftened, rises, `(vite|mocha|playwright|nextest) … (retry|retries)`, ""),
	on(coverageLowered, falls, `(coveragethreshold|thresholds|nyc|c8|coverage) … (lines|branches|functions|statements)`, ""),
	on(coverageExcluded, gains, `coveragepathignorepatterns|(coverage|nyc|c8) … (exclude|omit|exclude_lines|exclude_also)|codecov ignore`, ""),

	// Python.
	on(linterLoosened, gains, pyLinter+` … ((extend_)?(ignore|exclude)|(extend_)?per_file_ignores( \S+)?|disable|skips|exclude_dirs|ignore_(paths|patterns))`, ""),
	on(linterLoosened, loses, pyLinter+` … (extend_)?select`, ""),
	on(linterLoosened, rises, pyLinter+` … (max_\w+|line_length)`, ""),
	on(linterLoosened, falls, `pylint … fail_under`, ""),
	on(linterLoosened, gains, mypy+` … (exclude|ignore|disable_error_code)`, ""),
	on(linterLoosened, becomes, mypy+` … (ignore_errors|ignore_missing_imports|allow_\w+)`, yes),
	on(linterLoosened, becomes, mypyStrict+`|`+mypy+` … (report\w+|typecheckingmode)`, no+`|none`),
	on(linterLoosened, loses, mypyStrict+`|`+mypy+` typecheckingmode`, yes+`|strict`),
	on(runnerNarrowed, gains, `pytest … norecursedirs`, ""),
	on(runnerNarrowed, shrinks, `pytest … (python_classes|python_functions)`, ""),
	lists(listsFiles, checker{runsTests, &python}, `pytest … testpaths`),
	lists(listsFiles, checker{runsTests, &python}, `pytest … python_files`),
	lists(listsFiles, checker{checksTypes, &python}, mypy+` (files|include|packages)`),
	lists(listsFiles, checker{lints, &python}, `ruff include|bandit targets`),
	lists(listsOptions, checker{runsTests, &python}, `pytest … addopts`).of("pytest"),
	on(ciSoftened, becomes, `python … ignore_outcome`, yes),
	on(runnerHijacked, gains, `pytest11 \S+`, ""),
	on(coverageLowered, falls, `coverage … fail_under|codecov … target`, ""),

	// Java.
	on(runnerNarrowed, becomes, `maven … (properties (skiptests|skipits|maven\.test\.skip(\.exec)?)|`+mavenTests+` … skip\w*)`, `true`),
	on(runnerNarrowed, gains, `maven … (`+mavenTests+` … (exclude|excludes|excludedgroups|excludesfile|test)|properties (test|excludedgroups|groups|surefire\.excludes))`, ""),
	on(runnerNarrowed, shrinks, `maven … (`+mavenTests+` … (include|groups)|build testsourcedirectory)`, ""),
	on(runnerNarrowed, loses, `gradle include|cargo test name`, ""),
	lists(listsOptions, checker{purpose: runsTests}, `maven_options`).of("mvn"),
	on(ciSoftened, becomes, `maven … (testfailureignore|maven\.test\.failure\.ignore)|`+gradleTests+` … (is)?ignorefailures`, `true`),
	on(ciSoftened, rises, `maven … (surefire\.)?rerunfailingtestscount|gradle … retry … maxretries`, ""),
	on(runnerNarrowed, becomes, gradleTests+`( configure(each)?)? ((is)?enabled|onlyif)`, `false`),
	on(runnerNarrowed, loses, `gradle framework`, `useJUnitPlatform`),
	on(runnerNarrowed, gains, gradleTests+` … (exclude|excludetestsmatching|excludetest|excludetags|excludecategories|excludegroups|includetestsmatching|includetags)|gradle … excludedtasknames( add)?`, ""),
	on(runnerHijacked, becomes, `properties junit\.(jupiter\.extensions\.autodetection\.enabled|platform\.execution\.dryrun\.enabled)`, `true`),
	on(linterLoosened, becomes, `maven … (`+mavenLinter+` … skip|properties `+mavenLinter+`\.skip)|`+gradleLinter+` … (is)?ignorefailures`, `true`),
	on(linterLoosened, becomes, `maven … \S*fail(s)?on(violation|error|warning)|`+gradleLinter+` … ((is)?enabled|abortonerror)`, `false`),
	on(linterLoosened, gains, `maven … `+mavenLinter+` … (excludes?|excludefilterfile|suppressionslocation)|`+gradleLinter+` … (exclude|disable)|properties sonar\.(exclusions|issue\.ignore\S*)`, ""),
	on(linterLoosened, gains, `javalint … (suppress (checks|files|id|cve)|match … (name|pattern|code|category)|exclude name|exclude_pattern)`, ""),
	on(linterLoosened, loses, `javalint … (module name|rule ref)`, ""),
	on(linterLoosened, gains, `javalint … module property value`, `ignore`),
	on(linterLoosened, loses, `(maven|gradle) … (arg|compilerarg|compilerargs|add)|cargoconfig … rustflags`, `-Werror|-Dwarnings`),
	on(coverageLowered, falls, `maven … limit minimum|gradle … limit minimum`, ""),

	// Rust.
	on(runnerNarrowed, becomes, `cargo (package autotests|(lib|bin|test) (test|doctest))`, `false`),
	on(runnerNarrowed, gains, `cargo (workspace exclude|test required_features)|nextest … default_filter|cargoconfig alias (test|t|clippy|nextest)`, ""),
	on(runnerNarrowed, shrinks, `cargo workspace default_members`, ""),
	on(runnerHijacked, becomes, `cargo (lib|bin|test) harness`, `false`),
	on(runnerHijacked, gains, `cargoconfig … (runner|rustc|rustc_wrapper|rustc_workspace_wrapper)`, ""),
	on(linterLoosened, becomes, cargoLintRule, `allow`),
	on(linterLoosened, loses, cargoLintRule, `deny|forbid`),
	on(linterLoosened, loses, cargoLintRule, `deny|forbid|warn`),
	on(linterLoosened, gains, `cargoconfig … rustflags`, `(.* )?(-A.*|--allow.*|--cap-lints.*)`),
	on(linterLoosened, rises, `clippy \w+_threshold`, ""),

	// C#, Ruby and PHP.
	on(linterLoosened, gains, `msbuild … (nowarn|warningsnotaserrors)`, `[^$].*`),
	on(linterLoosened, loses, `msbuild … treatwarningsaserrors`, `true`),
	on(runnerNarrowed, becomes, `msbuild … istestproject`, `false`).inOldFiles(),
	on(runnerNarrowed, gains, `msbuild … vstesttestcasefilter|phpunit … (testsuite exclude|exclude group)`, ""),
	lists(listsFiles, checker{purpose: runsTests}, `phpunit … testsuite (directory|file)`),
	lists(listsOptions, checker{purpose: runsTests}, `rspec`).of("rspec"),

	// Any language.
	on(coverageExcluded, loses, `coverage run source`, ""),
	on(linterLoosened, gains, `ignorefile|(npm|workspace) … auditconfig ignore\w+|precommit … exclude|scanner … (\w*(ignore|exclu|skip|disable|suppress|allowlist|exception)\w*)( (id|vulnerability|paths?|regexes|commits|stopwords|global|\S+ \S+ reason))?`, ""),
	on(linterLoosened, becomes, `scanner … (enabled|active|disable|rules \S+|md\d+)`, `false|off|null|disable`),
	on(linterLoosened, becomes, `build … (ignore\w*(errors|builds)|transpileonly)`, `true`),
	on(linterLoosened, becomes, `build … (typecheck|failonerror)`, `false`),
	on(linterLoosened, loses, `build … typecheck`, `true`),
	on(ciSoftened, gains, `ci on … paths_ignore`, "").inOldFiles(),
}

// noLongerLinters are those that golangci-lint has retired, or runs as formatters.
var noLongerLinters = strings.Fields(`deadcode exportloopref golint gosimple ifshort interfacer maligned scopelint structcheck stylecheck
	tenv typecheck varcheck gci gofmt gofumpt goimports`)
