package hook

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Copilot denies a call when its hook crashes, and in the cloud has nobody to ask.
var copilot = adapter{
	title:     "Copilot",
	trust:     "Start Copilot at the repository's root, and trust the folder. With `-p`, pass `--trust-folder` there, or set COPILOT_ALLOW_ALL=true. `--yolo` alone runs no hooks.",
	settings:  ".github/hooks/exitcheck.json",
	versioned: true,
	events:    []namedMoment{{"sessionStart", atStart}, {"userPromptSubmitted", atPrompt}, {"preToolUse", beforeCall}, {"agentStop", atStop}},
	entry: func(l launch, at moment) string {
		return fmt.Sprintf(`{"type": "command", "bash": %q, "powershell": %q, "timeoutSec": %d}`, l.inSh(), l.inPowerShell(), seconds(at))
	},
	read: readCopilot,
	reply: func(e event, a answer) *reply {
		if e.moment == atStop && a.decision == "" {
			return nil
		} else if e.tool == taskComplete {
			e.moment = beforeCall
		}
		r := claudeReply(e, a)
		if r == nil {
			return nil
		}
		// A hook in Claude Code's form is answered in both forms.
		if r.callReply = r.Specific.callReply; e.name == "" {
			r.Specific = specific{}
		}
		return r
	},
}

// Under autopilot, the model ends its work by calling a tool, and is sent a reminder until it does.
const (
	taskComplete      = "task_complete"
	autopilotReminder = "You have not yet marked the task as complete"
)

func readCopilot(p payload, e *event) {
	_, inCloud := os.LookupEnv("COPILOT_AGENT_PROMPT")
	e.canAsk = !inCloud
	if p.Event == "" {
		e.moment, e.session, e.subagent, e.tool, e.input = p.copilotMoment(), p.SessionID, p.AgentID, p.ToolName, p.ToolArgs
		e.prompt = cmp.Or(e.prompt, p.InitialPrompt)
	}
	if parent := cmp.Or(p.ParentID, p.CompatibleParentID); parent != "" {
		e.session = parent
	} else {
		e.subagent = ""
	}
	switch {
	case e.moment == atPrompt && strings.HasPrefix(e.prompt, autopilotReminder):
		e.moment = 0 // as a new turn, it would have stops refused without end
	case e.moment == beforeCall && e.tool == taskComplete:
		// Once this call has run, Copilot ignores a refusal.
		var args struct {
			Summary string `json:"summary"`
		}
		_ = json.Unmarshal(canonical(e.input), &args, asSent) // without a summary, the stop is judged all the same
		e.moment, e.message = atStop, args.Summary
	case e.moment == atStop:
		message, model := copilotSaid(cmp.Or(p.TranscriptPath, p.Transcript), e.subagent, millis(p.Timestamp))
		e.message, e.model = cmp.Or(e.message, message), model
	}
}

// transcriptWait bounds the wait for Copilot's transcript, which it writes about 100 ms after it starts the hook.
const transcriptWait = 3 * time.Second

// copilotSaid returns the last message before a stop, and its model, which only the transcript has.
func copilotSaid(transcript, subagent string, stopped int64) (message, model string) {
	type line struct {
		Type    string `json:"type"`
		AgentID string `json:"agentId"`
		Data    struct {
			Content string `json:"content"`
			Model   string `json:"model"`
			Hook    string `json:"hookType"`
			Input   struct {
				Timestamp int64 `json:"timestamp"`
			} `json:"input"`
		} `json:"data"`
	}
	isThisStop := func(l line) bool {
		return l.Data.Hook == "agentStop" && l.AgentID == subagent && l.Data.Input.Timestamp >= stopped
	}
	for end := time.Now().Add(transcriptWait); transcript != "" && lastIn(transcript, isThisStop).Type == "" && time.Now().Before(end); {
		time.Sleep(20 * time.Millisecond)
	}
	last := lastIn(transcript, func(l line) bool { return l.Type == "assistant.message" && l.AgentID == subagent }).Data
	return last.Content, last.Model
}

// millis reads a timestamp in either of Copilot's forms, and gives 0 for any other.
func millis(timestamp jsontext.Value) (ms int64) {
	var at time.Time
	if json.Unmarshal(timestamp, &ms) != nil && json.Unmarshal(timestamp, &at) == nil {
		return at.UnixMilli()
	}
	return ms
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
	AgentID              string         `json:"agentId"`
	ParentID             string         `json:"parentAgentId"`
	CompatibleParentID   string         `json:"parent_agent_id"`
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
