package hook

import (
	"fmt"
	"strings"
)

var claude = adapter{
	title:    "Claude Code",
	trust:    "Start Claude Code at the repository's root, and accept its question whether you trust the folder. From a subfolder it loads no hooks.",
	notifies: true,
	settings: ".claude/settings.json",
	personal: ".claude/settings.local.json",
	events:   claudeEvents,
	entry:    func(l launch, at moment) string { return claudeEntry(fmt.Sprintf(`"command": %q`, l.inEither()), at) },
	read: func(_ payload, e *event) {
		e.model = strings.TrimSuffix(e.model, "[1m]") // the same model, with a larger window
		e.canAsk = e.permission != "bypassPermissions" && e.permission != "dontAsk"
	},
	reply: claudeReply,
}

var claudeEvents = []namedMoment{{"SessionStart", atStart}, {"UserPromptSubmit", atPrompt}, {"PreToolUse", beforeCall}, {"Stop", atStop}}

func claudeEntry(commands string, at moment) string {
	failClosed := ""
	if at == beforeCall {
		failClosed = `, "onFailure": "block"`
	}
	return fmt.Sprintf(`{"hooks": [{"type": "command", %s, "timeout": %d%s}]}`, commands, seconds(at), failClosed)
}

func claudeReply(e event, a answer) *reply {
	switch {
	case a == answer{}:
		return nil
	case e.moment == atStart:
		return &reply{Specific: specific{"SessionStart", callReply{Context: a.text}}}
	case e.moment == beforeCall:
		return &reply{Specific: specific{e.name, callReply{PermissionDecision: a.decision, PermissionReason: a.text}}}
	case a.decision == deny:
		return &reply{Decision: "block", Reason: a.text}
	}
	return &reply{Notice: a.text}
}
