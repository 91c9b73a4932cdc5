package adopt

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"regexp"

	"exitcheck/internal/local/hook"
)

// Hooks adds the hook to an agent's settings. It returns what it did, and what to do next.
func (s *Survey) Hooks(agent string) (string, error) {
	name := hook.SettingsPath(agent)
	fresh, err := hook.Install(agent, nil)
	if err != nil {
		return "", fmt.Errorf("--hooks: %w", err)
	}
	output := fmt.Sprintf("Wrote %s, with the hook.\n", name)
	if err = s.create(name, fresh, 0o644); errors.Is(err, fs.ErrExist) {
		output, err = s.merge(agent, name)
	}
	if err != nil {
		return "", err
	}
	if !s.hasContract() {
		output += noContract + "Until then the hook stays silent.\n"
	}
	output += fmt.Sprintf("\nNext\n  1. Put exitcheck on the PATH wherever the agent runs.\n  2. Commit %s.\n%s", name, lastSteps[agent])
	return output + "\nThe hook reads the contract on the default branch, and stops nothing while that is in observe mode.\n", nil
}

// lastSteps are what an agent needs before its hook works.
var lastSteps = map[string]string{
	"codex":   "  3. Have each user trust the project and approve the hook under /hooks. Until then Codex skips it.\n",
	"copilot": "  3. For the cloud agent, install exitcheck in copilot-setup-steps.yml. Without it, every tool call fails.\n",
}

// switchedOff matches the settings by which an agent runs no hook at all.
var switchedOff = regexp.MustCompile(`"disableAllHooks"\s*:\s*true|"hooksConfig"\s*:\s*\{[^}]*"enabled"\s*:\s*false`)

func (s *Survey) merge(agent, name string) (output string, err error) {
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
		output = "These settings turn all hooks off, so it will not run until you change that.\n"
	}
	if bytes.Equal(merged, existing) {
		return fmt.Sprintf("%s already runs the hook.\n%s", name, output), nil
	}
	return fmt.Sprintf("Added the hook to %s, and kept all that was there.\n%s", name, output), s.replace(name, merged, info.Mode().Perm())
}
