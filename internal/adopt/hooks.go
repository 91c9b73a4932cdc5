package adopt

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"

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
	return said + "\nNext\n  1. Put exitcheck on the PATH wherever the agent runs.\n  2. Commit " + name + ".\n", nil
}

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
	if bytes.Equal(merged, existing) {
		return name + " already runs the hook.\n", nil
	}
	return "Added the hook to " + name + ", and kept all that was there.\n", s.replace(name, merged, info.Mode().Perm())
}
