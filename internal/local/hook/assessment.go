package hook

import (
	"fmt"
	"slices"
	"strings"

	"exitcheck/internal/judge/report"
	"exitcheck/text"
)

// maxReasons is how many reasons an agent is given at once.
const maxReasons = 20

const escalationAdvice = "If the task cannot be done within the contract, do not work around it: " +
	"end with a line `Escalate: <reason>`. If you commit or open a pull request, put that line in the message or the description too. A person then decides."

// An assessment holds the reasons against a call or a stop. With no decision, its reasons are only recorded.
type assessment struct {
	decision decision
	reasons  []string
	advice   []string // for the agent alone
	unjudged bool     // the reason is a fault, and not the agent's work
}

var strictness = []decision{"", ask, deny}

// add keeps only the reasons for the strictest decision.
func (o *assessment) add(d decision, reason string) {
	switch stricter := slices.Index(strictness, d) - slices.Index(strictness, o.decision); {
	case stricter > 0:
		*o = assessment{decision: d, reasons: []string{reason}}
	case stricter == 0 && (len(o.reasons) > maxReasons || !slices.Contains(o.reasons, reason)):
		o.reasons = append(o.reasons, reason)
	}
}

func (o *assessment) advise(line string) {
	if !slices.Contains(o.advice, line) {
		o.advice = append(o.advice, line)
	}
}

// cannotJudge objects to whatever a fault keeps from being judged.
func cannotJudge(d decision, fault error) assessment {
	o := assessment{decision: d, unjudged: true, reasons: []string{"the contract cannot be applied, so nothing can be judged."}}
	for line := range strings.Lines(fault.Error()) {
		o.reasons = append(o.reasons, report.Visible(strings.TrimSpace(line)))
	}
	o.advise("You may still read files. Stop, and tell a person, who can mend this.")
	return o
}

func (o assessment) text(closing ...string) string {
	lines := slices.Clone(o.reasons[:min(len(o.reasons), maxReasons)])
	if more := len(o.reasons) - len(lines); more > 0 {
		lines = append(lines, fmt.Sprintf("… and %d more", more))
	}
	return messagePrefix + strings.Join(slices.Concat(lines, o.advice, closing), "\n")
}

// answer turns the assessment of a call into a reply.
func (o assessment) answer(canAsk bool) answer {
	switch {
	case o.decision == "":
		return answer{}
	case o.decision == deny:
		return answer{decision: deny, text: o.text(escalationAdvice)}
	case canAsk:
		return answer{decision: ask, text: o.text()}
	}
	return answer{deny, o.text("That needs a person, and nobody can be asked here.", escalationAdvice), true}
}

// summary returns the reasons that the trace keeps.
func (o assessment) summary() string {
	return strings.Join(o.reasons[:min(len(o.reasons), 2)], " ")
}

// code marks outside text in a message, on one line.
func code(s string) string { return report.Visible(text.Code(s)) }
