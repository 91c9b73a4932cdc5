package shortcuts

import (
	"slices"
	"strings"
	"sync"

	"exitcheck/text/lazy"
)

// A purpose is what a command, a task or a tool's settings are for.
type purpose uint8

const (
	unknownPurpose purpose = iota
	builds                 // it may come and go, but its failure must count
	verifies               // it checks, and its name does not say what
	runsTests
	lints
	checksTypes
)

func (p purpose) checks() bool { return p >= verifies }

// standsFor reports whether a check may take the place of another.
func (p purpose) standsFor(other purpose) bool {
	return p.checks() && (p == other || other == verifies)
}

// A checker is a program whose name alone does not say what it checks, or whose files are of one language.
type checker struct {
	purpose
	language *language // nil: any
}

// checkers go by their program, or by that and its subcommand.
var checkers = sync.OnceValue(func() map[string]checker {
	known := map[string]checker{}
	add := func(p purpose, lang *language, names string) {
		for name := range strings.FieldsSeq(names) {
			known[strings.ReplaceAll(name, "+", " ")] = checker{p, lang}
		}
	}
	add(runsTests, &golang, "go+test gotestsum ginkgo")
	add(lints, &golang, "go+vet golangci-lint golangci staticcheck gosec govulncheck revive")
	add(runsTests, &javascript, "jest vitest mocha _mocha ava tap tape borp uvu jasmine karma playwright+test playwright cypress+run cypress bun+test deno+test node+--test")
	add(lints, &javascript, "eslint oxlint biome+check biome+lint biome+ci biome standard xo knip")
	add(checksTypes, &javascript, "tsc tsgo vue-tsc tsd tstyche svelte-check tsconfig")
	add(runsTests, &python, "pytest py.test unittest tox nox")
	add(lints, &python, "ruff+check ruff flake8 pylint pycodestyle bandit")
	add(checksTypes, &python, "mypy pyright basedpyright ty+check pyrefly")
	add(runsTests, &rust, "cargo+test cargo+nextest nextest")
	add(lints, &rust, "cargo+clippy cargo+check cargo+audit cargo+deny clippy")
	add(runsTests, nil, "rspec phpunit pest ctest bats")
	add(lints, nil, "pre-commit prek semgrep trivy grype snyk gitleaks codeql zizmor rubocop phpstan psalm phpcs detekt checkov tfsec")
	return known
})

var (
	wordOfName = lazy.Regexp(`[A-Z]?[a-z0-9]+|[A-Z]+`)

	testWord   = lazy.Regexp(`^(\w*tests?|specs?|e2e|unit|integration|smoke)$`)
	typesWord  = lazy.Regexp(`^(typechecks?|typing|tsc|mypy|pyright)$`)
	lintWord   = lazy.Regexp(`^(\w*lint(s|er|ers|ing)?|vet|clippy|audit|\w*scan(ner)?|codeql|trivy|snyk|semgrep|gitleaks|gosec)$`)
	verifyWord = lazy.Regexp(`^(\w*checks?|verify|validate)$`)
	// A task with such a word is for a person at a keyboard, whatever it runs.
	manualWord = lazy.Regexp(`^(watch|fix|update|bench\w*|debug|dev|ui|profile|record|write)$`)
	// A command with such a word prepares a check or clears up after it.
	choreWord = lazy.Regexp(`^(install|uninstall|add|get|sync|setup|prepare|init|ensure|deps|download|upload|pull|push|login|publish|report|results?|` +
		`clean|cleanup|gen|generate|create|delete|serve|start|stop|up|down|seed|cache|version|help|latest|attest)$`)
)

// wordsOf splits a name such as test:unit or integrationTest.
func wordsOf(name string) []string {
	words := wordOfName.FindAllString(name[:min(len(name), maxKey)], -1)
	for i, word := range words {
		words[i] = strings.ToLower(word)
	}
	return words
}

// purposeOf returns what a name says that its task or program does.
func purposeOf(name string) purpose {
	words := wordsOf(name)
	has := func(e *lazy.Expression) bool { return slices.ContainsFunc(words, e.MatchString) }
	switch {
	case has(manualWord) || has(choreWord):
		return unknownPurpose
	case (slices.Contains(words, "build") || slices.Contains(words, "compile")) && !slices.Contains(words, "and"):
		return builds
	case has(typesWord), (has(verifyWord) || has(testWord)) && (slices.Contains(words, "types") || slices.Contains(words, "type")):
		return checksTypes
	case has(lintWord):
		return lints
	case has(testWord):
		return runsTests
	case has(verifyWord):
		return verifies
	}
	return unknownPurpose
}

// among reports whether a word is in a list that is separated by spaces.
func among(word, list string) bool {
	for item := range strings.FieldsSeq(list) {
		if item == word {
			return true
		}
	}
	return false
}
