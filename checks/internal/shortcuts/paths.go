package shortcuts

import (
	"path"
	"slices"
	"strings"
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

// isVendored reports whether the file is a bundle, or a copy of someone else's, which the dependencies condition judges.
func isVendored(file string) bool {
	return inFolder(file, "vendor", "node_modules", "third_party", "_vendor", ".yarn", "site-packages") ||
		languageOf(file) == &javascript && (inFolder(file, "dist") || strings.HasSuffix(file, ".min.js"))
}

// isFixture reports whether the file is data for tests, whatever it looks like.
func isFixture(file string) bool {
	return inFolder(file, "testdata", "test-data", "test_data", "fixtures", "__fixtures__", "__testfixtures__") ||
		strings.Contains(file, "src/test/resources/") && !strings.Contains(file, "META-INF/services/") &&
			path.Base(file) != "junit-platform.properties"
}

// isSample reports whether the file illustrates or measures the product, and is no part of it.
func isSample(file string) bool {
	// In Java these are names of packages too.
	file, _, _ = strings.Cut(file, "/java/")
	return inFolder(file, "examples", "_examples", "samples", "docs", "benches", "benchmarks", "benchmark", "playground")
}

func inTestFolder(file string) bool {
	return inFolder(file, "test", "tests", "__tests__", "spec", "e2e", "testFixtures", "androidTest", "integrationTest")
}

var prose = lazily(`(?i)\.(md|mdx|rst|adoc)$|(^|/)(licen[cs]e|copying|notice|readme)(-\w+)?(\.txt)?$`)

func isGitSetting(file string) bool {
	return slices.Contains([]string{".gitattributes", ".gitignore", ".gitmodules"}, path.Base(file))
}
