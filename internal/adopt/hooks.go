package adopt

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"regexp"

	"exitcheck/internal/hook"
)

// Hooks adds the hook to an agent's settings. It returns what it did, and what to do next.
func (s *Survey) Hooks(agent string) (string, error) {
	name := hook.SettingsPath(agent)
	fresh, err := hook.Install(agent, nil)
	if err != nil {
		return "", fmt.Errorf("--hooks: %w", err)
	}
	said := "Wrote " + name + ", with the hook.\n"
	if err = s.create(name, fresh, 0o644); errors.Is(err, fs.ErrExist) {
		said, err = s.merge(agent, name)
	}
	if err != nil {
		return "", err
	}
	if !s.hasContract() {
		said += noContract + "Until then the hook stays silent.\n"
	}
	said += "\nNext\n  1. Put exitcheck on the PATH wherever the agent runs.\n  2. Commit " + name + ".\n" + lastSteps[agent]
	return said + "\nThe hook reads the contract on the default branch, and stops nothing while that is in observe mode.\n", nil
}

// lastSteps are what an agent needs before its hook works.
var lastSteps = map[string]string{
	"codex":   "  3. Have each user trust the project and approve the hook under /hooks. Until then Codex skips it.\n",
	"copilot": "  3. For the cloud agent, install exitcheck in copilot-setup-steps.yml. Without it, every tool call fails.\n",
}

// switchedOff matches the settings by which an agent runs no hook at all.
var switchedOff = regexp.MustCompile(`"disableAllHooks"\s*:\s*true|"hooksConfig"\s*:\s*\{[^}]*"enabled"\s*:\s*false`)

func (s *Survey) merge(agent, name string) (said string, err error) {
	info, err := s.root.Stat(name)
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() || info.Size() > maxSettings {
		return "", fmt.Errorf("%s is not an ordinary file within the limit of %d MiB; add the hook by hand", name, maxSettings>>20)
	}
	existing, err := s.root.ReadFile(name)
	if err != nil {
		return "", err
	}
	merged, err := hook.Install(agent, existing)
	if err != nil {
		return "", err
	}
	if switchedOff.Match(merged) {
		said = "These settings turn all hooks off, so it will not run until you change that.\n"
	}
	if bytes.Equal(merged, existing) {
		return name + " already runs the hook.\n" + said, nil
	}
	return "Added the hook to " + name + ", and kept all that was there.\n" + said, s.replace(name, merged, info.Mode().Perm())
}
