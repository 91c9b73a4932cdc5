package hook

import (
	"fmt"

	"exitcheck/text/lazy"
)

// Gemini CLI is never told to ask: a hook's "ask" overrides a denial by the
// user's own policy, and nothing says whether a person is there to answer.
var gemini = adapter{
	title:    "Gemini CLI",
	trust:    "Start Gemini CLI at the repository's root, and trust the folder, or set GEMINI_CLI_TRUST_WORKSPACE=true. With `--skip-trust` alone, or from a subfolder, it loads no hooks.",
	notifies: true,
	settings: ".gemini/settings.json",
	events:   []namedMoment{{"SessionStart", atStart}, {"BeforeAgent", atPrompt}, {"BeforeTool", beforeCall}, {"AfterAgent", atStop}},
	entry: func(l launch, at moment) string {
		return fmt.Sprintf(`{"hooks": [{"name": "exitcheck", "type": "command", "command": %q, "timeout": %d}]}`, l.inEither(), 1000*seconds(at))
	},
	read: func(p payload, e *event) {
		if e.prompt = hookContext.ReplaceAllString(e.prompt, ""); e.moment != atStop {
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

// hookContext is what hooks said at the start, which "gemini -p" puts before the prompt with its angle brackets escaped.
var hookContext = lazy.Regexp(`^(<hook_context>[^<]*</hook_context>\s*)+`)

type geminiPayload struct {
	Response string `json:"prompt_response"`
}
