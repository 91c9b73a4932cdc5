package hook

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestALaunchPassesOnTheHookOrStepsAside(t *testing.T) {
	cat, err := exec.LookPath("cat")
	if err != nil {
		t.Skip("this test needs cat")
	}
	without, with := t.TempDir(), t.TempDir()
	if err := os.Symlink(cat, filepath.Join(without, "cat")); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(with, "exitcheck"), []byte("#!/bin/sh\necho \"$* $(cat)\"\nexit 2\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	start, call := launchOf("claude", claudeEvents[0], "https://example.com"), launchOf("claude", claudeEvents[2], "")
	contains(t, start.absent, `{"systemMessage":"Exitcheck is not installed`, "https://example.com/download/")

	for shell, own := range map[string]func(launch) string{"sh": launch.inSh, "bash": launch.inSh, "zsh": launch.inSh, "pwsh": launch.inPowerShell} {
		t.Run(shell, func(t *testing.T) {
			if _, err := exec.LookPath(shell); err != nil {
				t.Skipf("%s is not installed", shell)
			}
			expect := func(command, path, want string, status int) {
				cmd := exec.Command(shell, "-c", command)
				cmd.Env, cmd.Stdin = append(os.Environ(), "PATH="+path), strings.NewReader("event")
				if got, err := cmd.CombinedOutput(); strings.TrimSpace(string(got)) != want || cmd.ProcessState.ExitCode() != status {
					t.Errorf("%s: got %q (%v), want %q and exit status %d", command, got, err, want, status)
				}
			}
			for _, form := range []func(launch) string{own, launch.inEither} {
				expect(form(start), without, start.absent, 0)
				expect(form(call), without, "", 0)
				expect(form(start), with+string(filepath.ListSeparator)+without, "hook claude event", 2)
			}
		})
	}
}

func TestCursorIsNeverLeftWithoutAReply(t *testing.T) {
	if got := launchOf("cursor", cursor.events[2], "").absent; got != "{}" {
		t.Errorf("got %q", got)
	}
}
