package shortcuts

import (
	"path"
	"slices"
	"strings"

	"exitcheck/text/lazy"
)

// inFolder reports whether any folder above the file has one of these names.
func inFolder(file string, names ...string) bool {
	for folder := range strings.SplitSeq(path.Dir(file), "/") {
		if slices.Contains(names, folder) {
			return true
		}
	}
	return false
}

// vendorTree matches what `go mod vendor` and `cargo vendor` write: a folder for each module or crate.
var vendorTree = lazy.Regexp(`^vendor/[^/]+/|/vendor/[\w-]+\.[\w.-]+/`)

// isVendored reports whether the file is a bundle or an installed copy that no runner takes tests from.
// A folder's name alone does not tell: a shop has vendors too.
func isVendored(file string) bool {
	lang := languageOf(file)
	switch {
	case lang == &golang:
		// `./...` passes over the packages below a vendor folder, but not the one in it.
		return inFolder(path.Dir(file), "vendor") || inFolder(file, "node_modules") && !lang.isTestFile(file)
	case inFolder(file, "node_modules", ".yarn", "site-packages"):
		return true
	case isNamedForRunner(file):
		return false
	case lang == &javascript && (inFolder(aboveSources(file), "dist") || strings.HasSuffix(file, ".min.js")):
		return true
	}
	return inFolder(file, "vendor") && vendorTree.MatchString(aboveSources(file)) && !strings.HasPrefix(file, "vendor/tests/")
}

// isNamedForRunner reports whether a runner that searches every folder takes the file by its name.
func isNamedForRunner(file string) bool {
	switch path.Ext(file) {
	case ".py":
		return pyTestName.MatchString(file) || path.Base(file) == "conftest.py"
	case ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts":
		return jsRunnerName.MatchString(file)
	}
	return false
}

// aboveSources cuts a path at its root of sources, below which folders name packages and features.
func aboveSources(file string) string {
	for _, root := range []string{"/src/", "/java/", "/kotlin/"} {
		if i := strings.Index("/"+file, root); i >= 0 {
			file = file[:i]
		}
	}
	return file
}

func inFixtureFolder(file string) bool {
	return inFolder(file, "testdata", "test-data", "test_data", "fixtures", "__fixtures__", "__testfixtures__")
}

// isFixture reports whether the file is data for tests, which no build compiles and no runner takes for a test.
func isFixture(file string) bool {
	if strings.Contains(file, "src/test/resources/") {
		return !strings.Contains(file, "META-INF/services/") && path.Base(file) != "junit-platform.properties"
	}
	switch path.Ext(file) {
	case ".go":
		return inFolder(file, "testdata")
	case ".java", ".rs", ".kt", ".cs":
		return inFixtureFolder(aboveSources(file))
	}
	return inFixtureFolder(file) && !isNamedForRunner(file)
}

// isSample reports whether the file illustrates or measures the product, and is no part of it.
func isSample(file string) bool {
	return inFolder(aboveSources(file), "examples", "_examples", "samples", "docs", "benches", "benchmarks", "benchmark", "playground")
}

func inTestFolder(file string) bool {
	return inFolder(file, "test", "tests", "__tests__", "spec", "e2e", "testFixtures", "androidTest", "integrationTest")
}

var prose = lazy.Regexp(`(?i)\.(md|mdx|rst|adoc)$|(^|/)(licen[cs]e|copying|notice|readme)(-\w+)?(\.txt)?$`)

func isGitSetting(file string) bool {
	return slices.Contains([]string{".gitattributes", ".gitignore", ".gitmodules"}, path.Base(file))
}
