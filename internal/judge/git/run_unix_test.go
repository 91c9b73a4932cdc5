//go:build unix

package git

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"exitcheck/internal/rig/gittest"
)

func TestGitDiesWithTheServerAndTheMirrorRecovers(t *testing.T) {
	if url := os.Getenv("DOOMED_URL"); url != "" {
		mirrors := must(NewMirrors(os.Getenv("DOOMED_DIR"), 0))(t)
		mirrors.stall = time.Hour
		tipOf(t, openMirror(t, mirrors, 1, url), "main")
	}
	t.Parallel()
	url, arrived, hungUp := serveSilence(t)
	dir := t.TempDir()
	server := exec.Command(must(os.Executable())(t), "-test.run=^"+t.Name()+"$")
	server.Env = append(os.Environ(), "DOOMED_URL="+url, "DOOMED_DIR="+dir)
	ok(t, server.Start())
	<-arrived
	ok(t, server.Process.Kill())
	fails(t, server.Wait(), nil, "killed")
	<-hungUp

	repo := gittest.New(t)
	tip := repo.Import("main", nil)
	equal(t, "tip", tipOf(t, openMirror(t, must(NewMirrors(dir, 0))(t), 1, repo.Serve(token)), "main"), tip)
}

func TestAnOldOrAbsentGitIsRefused(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	_, err := Open(t.Context(), dir)
	fails(t, err, nil, "install git 2.38")
	for version, enough := range map[string]bool{
		"1.99.0": false, "2.37.7": false, "unknown": false,
		"2.38.0": true, "2.39.5 (Apple Git-154)": true, "2.47.1.windows.2": true, "3.0.0-rc1": true,
	} {
		ok(t, os.WriteFile(filepath.Join(dir, "git"), []byte("#!/bin/sh\necho 'git version "+version+"'\n"), 0o755))
		if _, err := NewMirrors(t.TempDir(), 0); enough {
			ok(t, err)
		} else {
			fails(t, err, nil, "needs git 2.38 or newer")
		}
	}
}

func TestAnOldGitIsNamedOnceItFails(t *testing.T) {
	repo := gittest.New(t)
	tip := repo.Import("main", files{"a": "a"})
	current, dir := must(exec.LookPath("git"))(t), t.TempDir()
	t.Setenv("PATH", dir)
	for command, old := range map[string]string{
		"rev-parse":  "echo --show-object-format; exit 0", // it prints the options that it does not know
		"cat-file":   "exit 129",
		"merge-tree": "exit 129",
	} {
		script := "#!/bin/sh\ncase $1 in version) echo 'git version 2.30.2'; exit;; " + command + ") " + old + ";; esac\nexec '" + current + "' \"$@\"\n"
		ok(t, os.WriteFile(filepath.Join(dir, "git"), []byte(script), 0o755))
		local, err := Open(t.Context(), repo.Dir)
		if err == nil {
			_, err = local.Merge(t.Context(), tip, tip)
			ok(t, local.Close())
		}
		fails(t, err, nil, "needs git 2.38 or newer")
	}
}
