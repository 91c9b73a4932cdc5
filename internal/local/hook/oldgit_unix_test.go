//go:build unix

package hook

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestAGitThatCannotMergeIsNamedAtTheStart(t *testing.T) {
	s, dir := sitAlone(t, payments()), t.TempDir()
	current, err := exec.LookPath("git")
	script := "#!/bin/sh\nif [ $1 = version ]; then echo 'git version 2.37.3'; else exec '" + current + "' \"$@\"; fi\n"
	if err = errors.Join(err, os.WriteFile(filepath.Join(dir, "git"), []byte(script), 0o755)); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir)
	_, briefing := s.send("SessionStart", nil, nil)
	contains(t, briefing, "needs git 2.38 or newer")
}
