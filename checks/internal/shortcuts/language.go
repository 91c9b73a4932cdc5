package shortcuts

import (
	"path"
	"strings"
)

// A language holds all that is particular to one language and its usual test runners.
type language struct {
	syntax
	isTestFile func(path string) bool
	// blocks finds the tests and what groups them.
	blocks func(*outline) []block
	// limits lists what keeps a whole file from running, or lets it run only sometimes.
	limits func(*outline) []restraint
	// declared finds the names that product code offers to tests.
	declared func(*outline) []int

	function           string // the keyword that declares one, if there is any
	assertIsKeyword    bool
	failureIsException bool // catching Exception catches a failed assertion
	// asserts knows the assertions that only this language has.
	asserts func(*outline, int) bool

	skips      []pattern // they skip whenever they are reached
	maybeSkips []pattern // they skip on a condition, or forgive a failure
	rules      []rule
	// marks finds what no rule can state, such as suppressions that are written as code.
	marks func(*outline) []mark
}

// A rule raises a signal wherever the change adds a match of its pattern.
type rule struct {
	signal string
	verb   string // starts the message
	pattern
}

const (
	focuses     = "runs only some tests with"
	endsRun     = "ends the run with"
	altersRun   = "alters results with"
	detects     = "asks whether a test is running with"
	alwaysEqual = "makes every comparison succeed with"
)

func languageOf(file string) *language {
	switch strings.ToLower(path.Ext(file)) {
	case ".go":
		return &golang
	case ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte":
		return &javascript
	case ".py", ".pyi":
		return &python
	case ".java":
		return &java
	case ".rs":
		return &rust
	case ".cs":
		return &csharp
	case ".kt":
		return &kotlin
	}
	return nil
}

// The conditions below are for [pattern.when].

func inTests(o *outline, i int) bool {
	return o.testFile || o.owner[i] >= 0 && o.blocks[o.owner[i]].forTests
}

func inTestBody(o *outline, i int) bool { return o.owner[i] >= 0 && o.blocks[o.owner[i]].isTest }

func inProduct(o *outline, i int) bool { return !inTests(o, i) && !o.supportsTests }

// unqualified holds for a name that is neither a member nor being declared.
func unqualified(o *outline, i int) bool {
	return !o.oneOf(i-1, ".", "function", "def", "func", "fn", "fun")
}

func unqualifiedInTests(o *outline, i int) bool { return inTests(o, i) && unqualified(o, i) }
