package acs

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A payload has the fields of every step that is read.
type payload struct {
	Content []struct {
		Type  string         `json:"type"`
		Value jsontext.Value `json:"value"`
	} `json:"content"`
	Intent struct {
		Raw string `json:"raw"`
	} `json:"intent"`

	Tool struct {
		Name string `json:"name"`
	} `json:"tool"`
	Capability string `json:"capability"`
	Command    string `json:"raw_command"`
	Arguments  map[string]struct {
		Value jsontext.Value `json:"value"`
	} `json:"arguments"`

	Subagent   string `json:"subagent_session_id"`
	Descriptor struct {
		Model string `json:"model_id"`
	} `json:"subagent_descriptor"`

	Inventory struct {
		Components []component `json:"components"`
	} `json:"agbom"`
}

type component struct {
	Type string `json:"type"`
	Name string `json:"name"`
}

// stepOf reads a step's payload, and keeps what it says of models and subagents.
func (g Guardian) stepOf(r request, s *session) (Step, error) {
	step := Step{Method: r.Method, RequestID: r.params.RequestID, Session: r.params.Metadata.Session}
	if s.parent != "" {
		step.Session, step.Subagent = s.parent, step.Session
	}
	var p payload
	if r.Method != subagentStart && !slices.Contains(judged, r.Method) {
		return step, nil
	} else if err := json.Unmarshal(r.params.Payload, &p); err != nil {
		return step, err
	}

	var err error
	switch r.Method {
	case AgentTrigger:
		step.Text = p.Intent.Raw
	case UserMessage, AgentResponse:
		step.Text, err = p.text()
	case ToolCall:
		step.Tool, step.Capability, step.Command = p.Tool.Name, p.Capability, p.Command
		step.Arguments, err = p.values()
	case Inventory:
		// Of several models, the list does not say which does the work.
		if models := slices.DeleteFunc(p.Inventory.Components, func(c component) bool { return c.Type != "model" }); len(models) == 1 {
			s.model = models[0].Name
		}
	case subagentStart:
		if !uuid.MatchString(p.Subagent) || p.Subagent == r.params.Metadata.Session || g.session(p.Subagent).chain != nil {
			return step, errors.New("subagent_session_id must be the UUID of a session that has taken no step")
		}
		child := g.session(p.Subagent)
		if child.parent, child.model = step.Session, cmp.Or(p.Descriptor.Model, s.model); child.version == "" {
			child.version, child.methods = s.version, s.methods
		}
	}
	step.Model = s.model
	return step, err
}

func (p payload) text() (string, error) {
	if len(p.Content) == 0 {
		return "", errors.New("content must have at least one item")
	}
	var texts []string
	for _, item := range p.Content {
		var text string
		if item.Type == "text" && json.Unmarshal(item.Value, &text) == nil {
			texts = append(texts, text)
		}
	}
	return strings.Join(texts, "\n"), nil
}

func (p payload) values() (map[string]jsontext.Value, error) {
	if p.Tool.Name == "" || p.Arguments == nil {
		return nil, errors.New("tool.name and arguments are required")
	}
	values := map[string]jsontext.Value{}
	for name, argument := range p.Arguments {
		if values[name] = argument.Value; argument.Value == nil {
			return nil, fmt.Errorf(`the argument %q must have the form {"value": …}`, name)
		}
	}
	return values, nil
}
