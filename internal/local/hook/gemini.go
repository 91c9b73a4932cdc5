package hook

import "fmt"

// Gemini CLI is never told to ask: a hook's "ask" overrides a denial by the
// user's own policy, and nothing says whether a person is there to answer.
var gemini = adapter{
	settings: ".gemini/settings.json",
	events:   []namedMoment{{"SessionStart", atStart}, {"BeforeAgent", atPrompt}, {"BeforeTool", beforeCall}, {"AfterAgent", atStop}},
	entry: func(command string, at moment) string {
		return fmt.Sprintf(`{"hooks": [{"name": "exitcheck", "type": "command", "command": %q, "timeout": %d}]}`, command, 1000*seconds(at))
	},
	read: func(p payload, e *event) {
		if e.moment != atStop {
			return
		}
		e.message, e.prompt = p.Response, ""
		// Only the transcript names the model.
		type line struct {
			Type  string `json:"type"`
			Model string `json:"model"`
		}
		e.model = lastIn(p.Transcript, func(l line) bool { return l.Type == "gemini" && l.Model != "" }).Model
	},
	reply: func(e event, a answer) *reply {
		if a.decision == deny {
			return &reply{Decision: "deny", Reason: a.text}
		}
		return claudeReply(e, a)
	},
}

type geminiPayload struct {
	Response string `json:"prompt_response"`
}
