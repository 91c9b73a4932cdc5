package hook

import (
	"cmp"
	"fmt"
	"os"

	"github.com/go-json-experiment/json/jsontext"
)

// Copilot denies a call when its hook crashes, and in the cloud has nobody to ask.
var copilot = adapter{
	settings:  ".github/hooks/exitcheck.json",
	versioned: true,
	events:    []namedMoment{{"sessionStart", atStart}, {"userPromptSubmitted", atPrompt}, {"preToolUse", beforeCall}, {"agentStop", atStop}},
	entry: func(command string, at moment) string {
		return fmt.Sprintf(`{"type": "command", "bash": %q, "powershell": %[1]q, "timeoutSec": %d}`, command, seconds(at))
	},
	read: func(p payload, e *event) {
		_, inCloud := os.LookupEnv("COPILOT_AGENT_PROMPT")
		e.canAsk = !inCloud
		if p.Event == "" {
			e.moment, e.session, e.tool, e.input = p.copilotMoment(), p.SessionID, p.ToolName, p.ToolArgs
			e.prompt = cmp.Or(e.prompt, p.InitialPrompt)
		}
		if e.moment == atStop {
			// Only the transcript has the last message, and the model.
			type line struct {
				Type string `json:"type"`
				Data struct {
					Content string `json:"content"`
					Model   string `json:"model"`
				} `json:"data"`
			}
			last := lastIn(cmp.Or(p.TranscriptPath, p.Transcript), func(l line) bool { return l.Type == "assistant.message" }).Data
			e.message, e.model = cmp.Or(e.message, last.Content), last.Model
		}
	},
	reply: func(e event, a answer) *reply {
		r := claudeReply(e, a)
		if r == nil || r.Notice != "" {
			return nil
		}
		// A hook in Claude Code's form is answered in both forms.
		if r.callReply = r.Specific.callReply; e.name == "" {
			r.Specific = specific{}
		}
		return r
	},
}

type copilotPayload struct {
	SessionID            string         `json:"sessionId"`
	Source               string         `json:"source"`
	InitialPrompt        string         `json:"initialPrompt"`
	ToolName             string         `json:"toolName"`
	ToolArgs             jsontext.Value `json:"toolArgs"`
	ToolResult           jsontext.Value `json:"toolResult"`
	Error                jsontext.Value `json:"error"`
	TranscriptPath       string         `json:"transcriptPath"`
	StopReason           string         `json:"stopReason"`
	CompatibleStopReason string         `json:"stop_reason"`
	AgentName            string         `json:"agentName"`
}

// copilotMoment goes by the fields, since Copilot does not name its own events.
func (p payload) copilotMoment() moment {
	switch {
	case p.ToolResult != nil || p.Error != nil:
		return 0
	case p.ToolName != "":
		return beforeCall
	case p.StopReason != "" && p.AgentName == "":
		return atStop
	case p.Source != "":
		return atStart
	case p.Prompt != nil:
		return atPrompt
	}
	return 0
}
