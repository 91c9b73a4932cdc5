package hook

import (
	"cmp"
	"fmt"
)

// Cursor is never told to ask: only its hook for shell commands is known to act on that.
var cursor = adapter{
	title:     "Cursor",
	trust:     "Open the repository's root in Cursor, and trust the workspace.",
	settings:  ".cursor/hooks.json",
	versioned: true,
	events: []namedMoment{
		{"sessionStart", atStart}, {"beforeSubmitPrompt", atPrompt}, {"preToolUse", beforeCall}, {"afterAgentResponse", afterResponse}, {"stop", atStop},
	},
	entry: func(l launch, at moment) string {
		failClosed := ""
		if at == beforeCall {
			failClosed = `, "failClosed": true`
		}
		return fmt.Sprintf(`{"command": %q, "timeout": %d%s}`, l.inEither(), seconds(at), failClosed)
	},
	read: func(p payload, e *event) {
		e.session, e.message, e.refused = cmp.Or(p.Conversation, e.session), p.Text, p.Loops > 0
		if e.roots = p.Roots; e.dir == "" && len(p.Roots) > 0 {
			e.dir = p.Roots[0]
		}
		if e.moment == atStop && (p.Status == "aborted" || p.Status == "error") {
			e.moment = 0 // a follow-up would start again what a person has just ended
		}
	},
	// There is always a reply: under failClosed, Cursor takes silence for a crash.
	reply: func(e event, a answer) *reply {
		var r cursorReply
		switch {
		case e.moment == atStart:
			r.AddedContext = a.text
		case a.decision == "":
		case e.moment == atStop:
			r.FollowUp = a.text
		default:
			r = cursorReply{Permission: a.decision, ToUser: a.text, ToAgent: a.text}
		}
		return &reply{cursorReply: r}
	},
}

type cursorPayload struct {
	CursorVersion string   `json:"cursor_version"`
	Conversation  string   `json:"conversation_id"`
	Roots         []string `json:"workspace_roots"`
	Text          string   `json:"text"`
	Status        string   `json:"status"`
	Loops         int      `json:"loop_count"`
}

type cursorReply struct {
	Permission   decision `json:"permission,omitzero"`
	ToUser       string   `json:"user_message,omitzero"`
	ToAgent      string   `json:"agent_message,omitzero"`
	FollowUp     string   `json:"followup_message,omitzero"`
	AddedContext string   `json:"additional_context,omitzero"`
}
