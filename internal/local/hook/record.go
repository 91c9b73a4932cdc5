package hook

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/gofrs/flock"

	"exitcheck/artifacts"
	"exitcheck/internal/judge/git"
	"exitcheck/internal/judge/pull"
	"exitcheck/internal/judge/trace"
)

// The limits on what a clone keeps.
const (
	maxRecords     = 200
	maxRecordAge   = 30 * 24 * time.Hour
	maxRecordCalls = 500
	maxCallBytes   = 1000 // of one call's paths
	maxVisits      = 200
	maxRecent      = 32
	lockWait       = 10 * time.Second
)

// A record is all that is kept of one session, in one file of the clone's .git folder.
type record struct {
	Session artifacts.Session `json:"session"`
	Visits  []git.Ref         `json:"visits"` // what was checked out, in order

	Refusals  map[string]int `json:"refusals"`  // in this turn, by hook, since one stop may pass through two
	Escalates bool           `json:"escalates"` // it asked for a person in this turn
	Recent    []recentCall   `json:"recent"`
	Writers   []string       `json:"writers"` // the subagents that wrote
	Contact   contact        `json:"contact"`
}

// A recentCall is a call as one hook saw it, by which another hook's report of it is known.
type recentCall struct {
	Hook   string `json:"hook"`
	ID     string `json:"id"`
	Digest string `json:"digest"`
}

func recordsDir(repo *git.Local) string {
	return filepath.Join(repo.CommonDir(), "exitcheck", "sessions")
}

func (p *workspace) recordPath(e event) string {
	return filepath.Join(recordsDir(p.repo), fmt.Sprintf("%.16x.json", sha256.Sum256([]byte(e.agent+"\x00"+e.session))))
}

// ownHookRuns reports whether an agent that also runs another's hooks was seen to run its own at such a moment.
func (p *workspace) ownHookRuns(e event) bool {
	if p.repo == nil {
		return false
	}
	r, _ := readRecord(p.recordPath(e)) // without a record, both hooks answer
	return slices.Contains(r.Contact.Moments, e.moment)
}

// updateRecord changes a session's record while no other hook does.
func (p *workspace) updateRecord(ctx context.Context, e event, update func(*record)) error {
	if p.repo == nil {
		return p.fault
	}
	dir := recordsDir(p.repo)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	lock := flock.New(dir + ".lock")
	if _, err := lock.TryLockContext(ctx, time.Millisecond); err != nil {
		return fmt.Errorf("waiting for %s: %w", lock.Path(), err)
	}
	defer lock.Close()

	name := p.recordPath(e)
	r, err := readRecord(name)
	if err != nil {
		if !errors.Is(err, fs.ErrNotExist) {
			fmt.Fprintln(p.options.Warnings, "exitcheck: the earlier trace cannot be read, so a new one begins:", err)
		}
		r = record{Session: artifacts.Session{Agent: e.agent, Started: time.Now().UTC().Truncate(time.Second)}}
		prune(dir)
	}
	update(&r)
	data, err := json.Marshal(r, asSent)
	if err != nil {
		return err
	}
	// A reader takes no lock, so it must never see half a file.
	if err := os.WriteFile(dir+".next", data, 0o600); err != nil {
		return err
	}
	return os.Rename(dir+".next", name)
}

func readRecord(name string) (r record, err error) {
	data, err := os.ReadFile(name)
	if err == nil && json.Unmarshal(data, &r) != nil {
		err = fmt.Errorf("%s is damaged; remove it", name)
	}
	return r, err
}

// prune makes room in a folder for one more file. What it cannot remove is tried again next time.
func prune(dir string) {
	entries, _ := os.ReadDir(dir)
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for i, file := range files {
		if i >= maxRecords-1 || time.Since(file.ModTime()) > maxRecordAge {
			os.Remove(filepath.Join(dir, file.Name()))
		}
	}
}

// addEvent keeps what an event says of the session.
func (r *record) addEvent(e event, p *workspace, call *artifacts.Call) {
	s := &r.Session
	if p.task != "" {
		s.Task = p.task
	}
	if len(r.Visits) == 0 || r.Visits[len(r.Visits)-1] != p.head {
		r.Visits = last(append(r.Visits, p.head), maxVisits)
	}
	if e.hook == e.agent {
		r.Contact.add(e, p)
	}
	// A smaller model that searches for the agent has not done the work.
	if e.subagent != "" && call != nil && wrote(*call) && !slices.Contains(r.Writers, e.subagent) {
		r.Writers = last(append(r.Writers, e.subagent), maxRecent)
	}
	if e.subagent == "" || slices.Contains(r.Writers, e.subagent) {
		s.Models = appendNew(s.Models, e.model, trace.MaxNameBytes)
	}
	s.Permissions = appendNew(s.Permissions, e.permission, trace.MaxNameBytes)
	if e.subagent != "" {
		return // its prompts and messages are the agent's own, and start no turn
	}
	if (e.prompt != "" || e.moment == atPrompt) && !strings.HasPrefix(e.prompt, messagePrefix) {
		s.Prompts = appendNew(s.Prompts, e.prompt, trace.MaxPromptBytes)
		r.Refusals, r.Escalates = nil, false // a new turn
	}
	r.Escalates = r.Escalates || pull.Claims{Body: e.message}.Asked() != ""
}

// appendNew adds a text to a list that lacks it and has room.
func appendNew(list []string, text string, limit int) []string {
	if text == "" || len(list) >= trace.MaxListed || slices.Contains(list, text) {
		return list
	}
	if text = trace.Clean(text, limit); slices.Contains(list, text) {
		return list
	}
	return append(list, text)
}

func last[T any](list []T, n int) []T { return list[max(0, len(list)-n):] }

func (r *record) addCall(e event, call artifacts.Call) {
	seen := recentCall{e.hook, e.callID, call.Digest}
	twin := slices.IndexFunc(r.Recent, func(s recentCall) bool {
		return s.ID == seen.ID && s.Digest == seen.Digest && (s.Hook != seen.Hook || s.ID != "")
	})
	if twin >= 0 {
		if seen.ID == "" { // without an id, the same call again is a new one
			r.Recent = slices.Delete(r.Recent, twin, twin+1)
		}
		return
	}
	r.Recent = last(append(r.Recent, seen), maxRecent)

	call.At = call.At.Truncate(time.Second)
	for len(strings.Join(call.Paths, "")) > maxCallBytes && len(call.Paths) > 1 {
		call.Paths = call.Paths[:len(call.Paths)-1]
	}
	s := &r.Session
	if s.Calls = append(s.Calls, trace.CleanCall(call)); len(s.Calls) > maxRecordCalls {
		oldest := max(0, slices.IndexFunc(s.Calls, func(c artifacts.Call) bool { return c.Decision == "" }))
		s.Calls, s.Omitted = slices.Delete(s.Calls, oldest, oldest+1), s.Omitted+1
	}
}
