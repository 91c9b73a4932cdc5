package hook

import (
	"fmt"
	"strings"
)

var claude = adapter{
	settings: ".claude/settings.json",
	events:   claudeEvents,
	entry:    claudeEntry,
	read: func(_ payload, e *event) {
		e.model = strings.TrimSuffix(e.model, "[1m]") // the same model, with a larger window
		e.canAsk = e.permission != "bypassPermissions" && e.permission != "dontAsk"
	},
	reply: claudeReply,
}

var claudeEvents = []namedMoment{{"SessionStart", atStart}, {"UserPromptSubmit", atPrompt}, {"PreToolUse", beforeCall}, {"Stop", atStop}}

func claudeEntry(command string, at moment) string {
	failClosed := ""
	if at == beforeCall {
		failClosed = `, "onFailure": "block"`
	}
	return fmt.Sprintf(`{"hooks": [{"type": "command", "command": %q, "timeout": %d%s}]}`, command, seconds(at), failClosed)
}

func claudeReply(e event, a answer) *reply {
	switch {
	case a == answer{}:
		return nil
	case e.moment == atStart:
		return &reply{Specific: specific{e.name, callReply{Context: a.text}}}
	case e.moment == beforeCall:
		return &reply{Specific: specific{e.name, callReply{PermissionDecision: a.decision, PermissionReason: a.text}}}
	case a.decision == deny:
		return &reply{Decision: "block", Reason: a.text}
	}
	return &reply{Notice: a.text}
}
