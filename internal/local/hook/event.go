package hook

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxEventBytes bounds what an agent sends, which may hold a whole file.
const maxEventBytes = 64 << 20

// A moment is a point in an agent's loop. The zero moment is of no concern. Records hold their numbers.
type moment int

const (
	atStart moment = iota + 1
	atPrompt
	beforeCall
	afterResponse
	atStop
)

// An event is what an agent reports, in the same words for all of them.
type event struct {
	moment     moment
	name       string // the agent's own for the moment
	agent      string // that sent it
	hook       string // the agent that the hook was installed for
	session    string
	dir        string
	roots      []string // of a workspace with several
	model      string
	permission string
	prompt     string
	message    string // the agent's last
	subagent   string // its id, if one is at work
	canAsk     bool   // a person can be asked
	refused    bool   // the agent says that a stop was refused in this turn

	tool, callID string
	kind         kind
	input        jsontext.Value
}

// A decision is the hook's word on a call or a stop. The zero decision is no objection.
type decision string

const (
	ask  decision = "ask"
	deny decision = "deny"
)

// An answer is what the core has to say.
type answer struct {
	decision decision
	text     string // the reason; at the start, the briefing; with no decision at a stop, a notice for the person
	unasked  bool   // the call is denied only because nobody can be asked
}

// An adapter speaks one agent's protocol.
type adapter struct {
	title     string
	trust     string // what a person must do before it runs a repository's hooks
	settings  string
	personal  string // one person's settings, which come before those
	versioned bool   // its settings need "version": 1
	notifies  bool   // it shows a reply's notice to the person; any other has its model pass that on
	sandboxed bool   // by default it cannot write to .git
	events    []namedMoment
	entry     func(l launch, at moment) string // for an event's list in the settings, as JSON
	read      func(payload, *event)            // adds what is particular to the agent
	reply     func(event, answer) *reply       // nil to print nothing
}

type namedMoment struct {
	name   string
	moment moment
}

var adapters = map[string]adapter{"claude": claude, "codex": codex, "gemini": gemini, "copilot": copilot, "cursor": cursor}

func adapterFor(agent string) (adapter, error) {
	a, ok := adapters[agent]
	if !ok {
		return a, fmt.Errorf("%q is not an agent; name one of %s", agent, strings.Join(slices.Sorted(maps.Keys(adapters)), ", "))
	}
	return a, nil
}

// A payload has the fields that any agent sends. They share most, and run each other's hooks.
type payload struct {
	Event          string         `json:"hook_event_name"`
	Session        string         `json:"session_id"`
	Dir            string         `json:"cwd"`
	Transcript     string         `json:"transcript_path"`
	Timestamp      jsontext.Value `json:"timestamp"`
	Model          string         `json:"model"`
	PermissionMode string         `json:"permission_mode"`
	Subagent       string         `json:"agent_id"`
	Prompt         *string        `json:"prompt"`
	Tool           string         `json:"tool_name"`
	Input          jsontext.Value `json:"tool_input"`
	CallID         string         `json:"tool_use_id"`
	LastMessage    string         `json:"last_assistant_message"`
	Refused        bool           `json:"stop_hook_active"`

	geminiPayload
	copilotPayload
	cursorPayload
}

// A reply has the fields that any agent takes. Codex refuses one with a field that it does not know.
type reply struct {
	Decision string   `json:"decision,omitzero"`
	Reason   string   `json:"reason,omitzero"`
	Notice   string   `json:"systemMessage,omitzero"`
	Specific specific `json:"hookSpecificOutput,omitzero"`

	callReply // Copilot has these at the top
	cursorReply
}

type specific struct {
	Event string `json:"hookEventName"`
	callReply
}

type callReply struct {
	PermissionDecision decision `json:"permissionDecision,omitzero"`
	PermissionReason   string   `json:"permissionDecisionReason,omitzero"`
	Context            string   `json:"additionalContext,omitzero"`
}

// asSent reads JSON as the agents do: half a surrogate pair, left by cutting a string, is no error.
var asSent = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

func readEvent(hook string, in io.Reader) (event, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), maxEventBytes+1))
	if err != nil {
		return event{}, err
	} else if len(data) > maxEventBytes {
		return event{}, fmt.Errorf("it is larger than the limit of %d MiB", maxEventBytes>>20)
	}
	var p payload
	if err := json.Unmarshal(data, &p, asSent); err != nil {
		return event{}, err
	}
	if p.Event == "" && p.SessionID == "" && p.ToolName == "" {
		return event{}, errors.New(`it has no "hook_event_name"`)
	}
	e := event{
		name: p.Event, agent: p.sender(hook), hook: hook, session: p.Session, dir: p.Dir, model: p.Model, permission: p.PermissionMode,
		message: p.LastMessage, subagent: p.Subagent, refused: p.Refused, tool: p.Tool, callID: p.CallID, input: p.Input,
		prompt: *cmp.Or(p.Prompt, new("")),
	}
	for _, a := range adapters {
		if at := slices.IndexFunc(a.events, func(on namedMoment) bool { return on.name == p.Event }); at >= 0 {
			e.moment = a.events[at].moment
		}
	}
	adapters[e.agent].read(p, &e)
	e.kind = tools[strings.ToLower(e.tool)]
	return e, nil
}

// sender tells who is speaking. Copilot and Cursor also run the hooks in Claude Code's settings.
func (p payload) sender(hook string) string {
	switch {
	case p.CursorVersion != "":
		return "cursor"
	case p.Event == "":
		return "copilot"
	case p.Event == "BeforeAgent" || p.Event == "BeforeTool" || p.Event == "AfterAgent":
		return "gemini"
	case hook == "claude" && p.Timestamp != nil && (p.Transcript == "" || p.CompatibleStopReason != ""):
		return "copilot"
	}
	return hook
}

func seconds(at moment) int {
	if at == atStop {
		return stopSeconds
	}
	return callSeconds
}
