// Package contract reads the files that hold exit conditions.
//
// A contract has up to three layers of one form: the organisation's, the
// repository's and a task's. [Parse] reads one of them:
//
//	layer, err := contract.Parse(contract.Repository, ".github/exitcheck.yml", data)
//
// The rules:
//
//   - Only "version" is required.
//   - An unknown or repeated key is an error, never ignored. One run reports
//     every fault, each with its line: see [Faults].
//   - One value may stand where a list is expected.
//   - The settings of each kind of condition stay undecoded, for package checks.
//
// A file that parses today parses, and means the same, in every later release.
package contract

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"reflect"
	"strings"
	"time"

	"exitcheck/text"
)

// MaxSize is the size, in bytes, of the largest layer that is read.
const MaxSize = 1 << 20

// A Level says whose layer it is.
type Level string

// The levels, from the top.
const (
	Organisation Level = "organisation"
	Repository   Level = "repository"
	Task         Level = "task"
)

// A Layer is one file of a contract.
type Layer struct {
	Level Level
	Path  string
	Text  string // the file as UTF-8, without credentials; parsing it gives the same conditions

	// Digest, which only an organisation's layer has, identifies the whole file even where Text is an excerpt.
	Digest string

	Version int `key:"version"`
	Settings
	Controls   Controls            `key:"controls"`
	Task       Delegation          `key:"task"`
	Evidence   map[string]Evidence `key:"evidence"`
	Conditions []Condition         `key:"conditions"`
}

// Settings govern a layer's conditions. A task has none: it takes the repository's.
type Settings struct {
	Mode         string   `key:"mode" oneof:"enforce observe"`
	AppliesTo    string   `key:"applies_to" oneof:"agents everyone"`
	RequireTask  bool     `key:"require_task"`
	RequireTrace bool     `key:"require_trace"`
	Approvers    []Person `key:"approvers"`
	Waivers      []Person `key:"waivers"`
	AutoApprove  []Person `key:"auto_approve"`
	SelfApproval *bool    `key:"self_approval"` // nil: only in a repository that a person owns
	Branches     Patterns `key:"branches"`      // empty: the default branch
	EnforceIn    Patterns `key:"enforce_in"`    // nil: everywhere
	Agents       struct {
		Include struct {
			Logins   []Person `key:"logins"`
			Branches Patterns `key:"branches"`
			Labels   []string `key:"labels"`
		} `key:"include"`
		Exempt []Person `key:"exempt"`
	} `key:"agents"`
	Commands struct {
		Deny []Command `key:"deny"`
		Ask  []Command `key:"ask"`
	} `key:"commands"`
}

// Enforces reports whether the settings let a layer stop a change in a repository, given as owner/name. If not, it only observes.
func (s Settings) Enforces(repository string) bool { return !s.Observes() && s.Lists(repository) }

// Observes reports whether the layer only observes, in every repository.
func (s Settings) Observes() bool { return s.Mode == "observe" }

// Lists reports whether "enforce_in" includes a repository. One whose name is not known counts as included.
func (s Settings) Lists(repository string) bool {
	return s.EnforceIn == nil || repository == "" || s.EnforceIn.MatchRepository(repository)
}

// Controls adjust the built-in condition on the files that govern the gate and its agents.
type Controls struct {
	Instructions string   `key:"instructions" oneof:"escalate warn"`
	Also         Patterns `key:"also"`
}

// A Delegation describes a task: what is asked, of whom, and within which bounds.
type Delegation struct {
	Title       string `key:"title"`
	Requirement string `key:"requirement"`
	Agent       struct {
		Model      string            `key:"model"`
		Prompt     string            `key:"prompt"`
		Parameters map[string]string `key:"parameters" nested:"true"`
		Tools      []string          `key:"tools"`
	} `key:"agent"`
	Assignees   []Person  `key:"assignees"`
	Expires     time.Time `key:"expires"` // the first moment at which the task is over
	After       []string  `key:"after"`
	MaxAttempts int       `key:"max_attempts" min:"1"`
}

// Evidence says where CI leaves a report.
type Evidence struct {
	Workflow     string   `key:"workflow"` // the workflow's file name
	Artifact     Patterns `key:"artifact"` // default: the name of the evidence
	Files        Patterns `key:"files"`
	Expect       int      `key:"expect" min:"1"`
	When         Patterns `key:"when"`
	CodeScanning string   `key:"code_scanning"`
}

// Parse reads the layer at the given level from the file called name.
// The error, if any, is a [Faults].
func Parse(level Level, name string, data []byte) (Layer, error) {
	return (&decoder{path: name}).layer(level, data)
}

func (d *decoder) layer(level Level, data []byte) (Layer, error) {
	// A record can be longer than its file, which may have been UTF-16 or have had aliases.
	if len(data) > MaxSize && !d.recorded {
		d.faultAt(1, "the file is larger than the limit of 1 MiB; move conditions to tasks or use wider patterns")
		return Layer{}, d.err()
	}
	source := bytes.TrimLeft(text.Decode(data), "\uFEFF")
	root := d.document(source)
	if root == nil {
		return Layer{}, d.err()
	}

	layer := Layer{Level: level, Path: d.path}
	if !d.recorded {
		layer.Text = withoutSecrets(string(source), root)
	}
	if level == Organisation {
		layer.Digest = fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(layer.Text)))
	}
	d.decode(root, reflect.ValueOf(&layer).Elem(), "the contract", "")
	settings, versioned := keysOf(reflect.TypeFor[Settings]()), false
	for key, value := range d.pairs(root) {
		versioned = versioned || key.Value == "version"
		switch _, isSetting := settings[key.Value]; {
		case key.Value == "task" && level != Task:
			d.fault(key, `"task" belongs in a task's own file, .github/exitcheck/tasks/ID.yml`)
		case key.Value == "enforce_in" && level != Organisation:
			d.fault(key, `"enforce_in" belongs in the organisation's layer; use "mode" here`)
		case isSetting && level == Task:
			d.fault(key, "a task takes the repository's settings; move %q to .github/exitcheck.yml", key.Value)
		case key.Value == "version" && layer.Version != 1:
			d.fault(key, `this release reads "version: 1", not %q`, value.Value)
		}
	}
	if !versioned {
		d.fault(root, `"version" is missing; start the file with "version: 1"`)
	}
	for name, evidence := range layer.Evidence {
		if len(evidence.Artifact) == 0 && evidence.Workflow != "" {
			evidence.Artifact = Patterns{{text: name, glob: name, anyCase: name}}
			layer.Evidence[name] = evidence
		}
	}
	if err := d.err(); err != nil {
		return Layer{}, err
	}
	return layer, nil
}

// TaskID returns the ID of a task's layer, which is the name of its file.
func (l Layer) TaskID() string {
	if l.Level != Task {
		return ""
	}
	return strings.TrimSuffix(path.Base(l.Path), path.Ext(l.Path))
}

func (e *Evidence) finish() error {
	e.Workflow = strings.TrimPrefix(strings.TrimLeft(strings.TrimPrefix(e.Workflow, "./"), "/"), ".github/workflows/")
	switch extension := path.Ext(e.Workflow); {
	case e.CodeScanning != "" && (e.Workflow != "" || len(e.Artifact)+len(e.Files) > 0):
		return errors.New(`"code_scanning" is a source by itself; remove "workflow", "artifact" and "files"`)
	case e.CodeScanning == "" && e.Workflow == "":
		return errors.New(`say where it comes from: "workflow" and "artifact", or "code_scanning"`)
	case e.Workflow != "" && (strings.Contains(e.Workflow, "/") || extension != ".yml" && extension != ".yaml"):
		return errors.New(`"workflow" is the name of a file in .github/workflows, such as ci.yml`)
	}
	e.Expect = cmp.Or(e.Expect, 1)
	return nil
}

func (t *Delegation) finish() error {
	if strings.Contains(t.Requirement, "://") {
		return errors.New(`"requirement" is a file in this repository, not a URL; commit its text, so that it can be fixed before the work`)
	}
	if t.Requirement != "" {
		t.Requirement = strings.TrimPrefix(path.Clean("/"+t.Requirement), "/")
	}
	return nil
}
