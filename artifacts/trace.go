package artifacts

import "time"

// A Trace is an agent's own account of its work, as its hook recorded it. The agent
// can write any of it, so it can call for a person, and never settles anything.
// It holds names, paths and digests, and no file's contents.
type Trace struct {
	Version  int       `json:"version"`
	Sessions []Session `json:"sessions"`
}

// A Session is one sitting of one agent.
type Session struct {
	Agent       string    `json:"agent"`
	Started     time.Time `json:"started,omitzero"`
	Task        string    `json:"task,omitempty"`
	Models      []string  `json:"models,omitempty"`
	Prompts     []string  `json:"prompts,omitempty"`
	Permissions []string  `json:"permissions,omitempty"` // the agent's permission modes
	Calls       []Call    `json:"calls,omitempty"`
	Omitted     int       `json:"omitted,omitempty"` // calls left out to keep the trace small
}

// A Call is one use of a tool, or an attempt to stop, with what the hook said to it.
type Call struct {
	At       time.Time `json:"at,omitzero"`
	Tool     string    `json:"tool"`
	Paths    []string  `json:"paths,omitempty"`
	Programs []string  `json:"programs,omitempty"` // that a shell command runs
	Digest   string    `json:"digest,omitempty"`   // of the tool's input
	Decision string    `json:"decision,omitempty"` // deny or ask; none if there was no objection
	Reason   string    `json:"reason,omitempty"`
}
