package hook

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"exitcheck/artifacts"
	"exitcheck/internal/judge/git"
	"exitcheck/text"
)

// A contact shows that an agent ran the hook from its own settings in one session.
type contact struct {
	Agent    string    `json:"agent"`
	Tree     string    `json:"tree"`
	Settings string    `json:"settings"` // their digest when the agent loaded them
	Moments  []moment  `json:"moments"`
	Last     time.Time `json:"last"`
}

func (c *contact) add(e event, p *workspace) {
	if e.moment == atStart || c.Agent == "" {
		if digest := artifacts.Digest(p.readSettings(SettingsPath(e.agent))); digest != c.Settings || p.top != c.Tree {
			*c = contact{Agent: e.agent, Tree: p.top, Settings: digest}
		}
	}
	if c.Last = time.Now(); !slices.Contains(c.Moments, e.moment) {
		c.Moments = append(c.Moments, e.moment)
	}
}

// readSettings returns nothing for settings that cannot be read, as the agent cannot read them either.
func (p *workspace) readSettings(path string) []byte {
	name := filepath.Join(p.top, path)
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() || info.Size() > maxContentBytes {
		return nil
	}
	data, _ := os.ReadFile(name)
	return data
}

// Check says whether an agent has really run the hook in the current working tree, with its settings as they are now.
func Check(ctx context.Context, o Options) (said string, ran bool, err error) {
	top := git.WorkingTreeOf(resolve(".", true))
	if top == "" {
		return "", false, errors.New("this folder is not in a git working tree; run this where the agent works")
	}
	p := openWorkspace(ctx, o, top)
	if p == nil {
		return "The hook does nothing here, because the default branch has no contract. Run `exitcheck init`, and merge what it writes.\n", false, nil
	}
	defer p.close()
	if p.checkGit(ctx); p.fault != nil {
		return "", false, fmt.Errorf("the contract cannot be applied, so the hook denies writes and commands:\n%w", p.fault)
	}

	a, settings := adapters[o.Agent], p.readSettings(SettingsPath(o.Agent))
	if SwitchedOff(text.Decode(p.readSettings(a.personal))) {
		return fmt.Sprintf("%s runs no hook here. Remove the setting in %s that turns all hooks off.\n", a.title, a.personal), false, nil
	}
	if o.Agent == Standard {
		a.title, a.trust = "An agent under the standard", "Have the agent start `exitcheck hook acs` in this working tree, as its guardian over stdio."
	}
	now, earlier := p.contacts(o.Agent, artifacts.Digest(settings))
	var missing []string
	for _, at := range []namedMoment{{"at a session's start", atStart}, {"before a tool call", beforeCall}, {"at a stop", atStop}} {
		if !slices.Contains(now.Moments, at.moment) {
			missing = append(missing, at.name)
		}
	}
	switch {
	case len(missing) == 0:
		said = fmt.Sprintf("%s has run the hook here at a session's start, before a tool call and at a stop. The last time was %s.\n", a.title, now.Last.Format("2006-01-02 15:04 MST"))
		if p.ifEnforced(deny) == "" {
			said += "The contract only observes, so the hook stops nothing.\n"
		}
		return said + "If the agent has worked here since then, the hook was off, and this turns it on: " + a.trust + "\n", true, nil
	case len(now.Moments) > 0:
		said = fmt.Sprintf("%s has run the hook here, but never %s.", a.title, strings.Join(missing, " or "))
	case earlier:
		said = fmt.Sprintf("%s has not run the hook here since %s changed.", a.title, a.settings)
	default:
		said = a.title + " has not run the hook here."
	}
	said += "\n\nNext\n"
	for i, step := range mends(o.Agent, a, text.Decode(settings)) {
		said += fmt.Sprintf("  %d. %s\n", i+1, step)
	}
	return said, false, nil
}

// contacts joins an agent's contacts in this working tree under these settings, and reports whether it had any under others.
func (p *workspace) contacts(agent, settings string) (all contact, earlier bool) {
	files, _ := os.ReadDir(recordsDir(p.repo)) // what cannot be read shows no contact
	for _, file := range files {
		r, _ := readRecord(filepath.Join(recordsDir(p.repo), file.Name()))
		switch c := r.Contact; {
		case c.Agent != agent || c.Tree != p.top:
		case c.Settings != settings:
			earlier = true
		default:
			if all.Moments = append(all.Moments, c.Moments...); c.Last.After(all.Last) {
				all.Last = c.Last
			}
		}
	}
	return all, earlier
}

// mends lists what may keep an agent from running the hook.
func mends(agent string, a adapter, settings []byte) (steps []string) {
	if merged, err := Install(agent, "", settings); a.settings != "" && (err != nil || len(merged) != len(settings)) {
		steps = append(steps, fmt.Sprintf("Run `exitcheck init --hooks %s`, because %s lacks the hook or has an older form of it.", agent, a.settings))
	}
	if SwitchedOff(settings) {
		steps = append(steps, "Remove the setting in "+a.settings+" that turns all hooks off.")
	}
	if _, err := exec.LookPath("exitcheck"); err != nil {
		steps = append(steps, "Put exitcheck on the PATH.")
	}
	return append(steps, a.trust, "Give the agent a prompt that runs one command, and then check again.")
}
