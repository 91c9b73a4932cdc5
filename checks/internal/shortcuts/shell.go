package shortcuts

import (
	"slices"
	"strings"
)

var (
	makeAssignment  = lazily(`^(?:export |override )?(\w+) ?[:+?]*= ?(.*)$`)
	shellAssignment = lazily(`^(?:export |local |readonly )?(\w+)\+?=(?:"([^"]*)"|'([^']*)'|\(([^()]*)\)|(\S*))$`)
	variableUse     = lazily(`\$(?:\(\w+\)|\{\w+(?:\[@\])?\}|\w+)`)
)

// maxValue is the most bytes of a variable that are kept, since variables made of variables can double with each line.
const maxValue = 1000

// expandVariables writes into each check the values that its own file gives its variables.
// A variable that is set more than once has all its values, since any may be the one in force.
func expandVariables(commands []command, isMakefile bool) {
	assignment := shellAssignment
	if isMakefile {
		assignment = makeAssignment
	}
	values := map[string]string{}
	expand := func(text string) string {
		return variableUse.ReplaceAllStringFunc(text, func(use string) string {
			if value, isSet := values[strings.Trim(use, "$(){}[@]")]; isSet {
				return value
			}
			return use
		})
	}
	for _, c := range commands {
		if match := assignment.FindStringSubmatch(c.text); match != nil {
			value := strings.TrimSpace(expand(strings.Join(match[2:], "")) + " " + values[match[1]])
			values[match[1]] = value[:min(len(value), maxValue)]
		}
	}
	for i, c := range commands {
		if c.check != "" && !c.always {
			commands[i].text = strings.Join(strings.Fields(expand(c.text)), " ")
		}
	}
}

var (
	nestedText = lazily(`"[^"]*"|'[^']*'|\$\([^()]* [^()]*\)|` + "`[^`]*`")
	listSign   = lazily(`\|\||&&|;`)
	// These read a runner's output, and fail if it tells of a failure.
	passesFailureOn = lazily(`\b(?:tparse|gotestfmt|tap-\w+|faucet)\b|-set-exit-code`)
)

// markPipes marks the checks whose status a pipe loses, unless their file sees to that.
func markPipes(commands []command) {
	keepsStatus := func(c command) bool {
		return strings.Contains(c.text, "o pipefail") && !strings.Contains(c.text, "+o pipefail") || strings.Contains(c.text, "PIPESTATUS")
	}
	if slices.ContainsFunc(commands, keepsStatus) {
		return
	}
	for i, c := range commands {
		if c.check == "" || !strings.Contains(c.text, "|") {
			continue
		}
		commands[i].masked = slices.ContainsFunc(listSign.Split(nestedText.ReplaceAllString(c.text, ""), -1), func(pipeline string) bool {
			last := strings.LastIndexByte(pipeline, '|')
			return last > 0 && (runsTests.MatchString(pipeline[:last]) || runsLinter.MatchString(pipeline[:last])) && !passesFailureOn.MatchString(pipeline[last:])
		})
	}
}

// failsPipes holds for a choice of shell that sets pipefail, as `shell: bash` does in a workflow and the default does not.
func (s setting) failsPipes() bool {
	return s.name() == "shell" && s.value == "bash" || strings.Contains(s.value, "pipefail") && (s.name() == "shell" || s.name() == "set")
}
