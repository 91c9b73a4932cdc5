package server_test

import (
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"exitcheck/internal/judge/address"
	"exitcheck/internal/rig/githubtest"
	"exitcheck/internal/rig/servertest"
	"exitcheck/internal/server"
)

// putRelease replaces a file with a program that prints a version, as a package manager would.
func putRelease(t *testing.T, path, version string) {
	t.Helper()
	if err := os.WriteFile(path+".tmp", []byte("#!/bin/sh\n[ \"${1:-version}\" = version ] && echo "+version+"\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.Rename(path+".tmp", path); err != nil {
		t.Fatal(err)
	}
}

func offering(t *testing.T) (w *servertest.World, executable string) {
	executable = filepath.Join(t.TempDir(), "exitcheck")
	putRelease(t, executable, "first")
	return servertest.New(t, func(c *server.Config, _ *githubtest.Options) { c.Executable = executable }), executable
}

func TestTheInstallCommandSurvivesAnUpgrade(t *testing.T) {
	if _, err := exec.LookPath("curl"); err != nil {
		t.Skip("needs curl")
	}
	w, executable := offering(t)
	home := filepath.Join(t.TempDir(), "a home")
	install := func(before string) (string, error) {
		command := exec.Command("sh", "-ec", before+address.Server(w.Config.PublicURL).InstallCommand("$HOME/bin")+"\necho done")
		command.Env = []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}
		output, err := command.CombinedOutput()
		return string(output), err
	}
	installs := func(version string) {
		t.Helper()
		if output, err := install(""); err != nil || output != version+"\ndone\n" {
			t.Fatalf("want %s, got %v:\n%s", version, err, output)
		}
	}
	installs("first")
	putRelease(t, executable, "second")
	installs("first") // it is still the one that judges
	w.Stop()
	w.Start()
	installs("second")

	output, err := install(`uname() { [ "$1" = -s ] && echo MINGW64_NT-10.0-20348 || echo aarch64; }; `)
	if err == nil || !strings.Contains(output, "GOOS=windows GOARCH=arm64 go build") || strings.Contains(output, "done") {
		t.Errorf("on another platform it should fail with the server's advice, but gave %v:\n%s", err, output)
	}
	left, _ := filepath.Glob(filepath.Join(home, "bin", "*"))
	if kept, err := exec.Command(filepath.Join(home, "bin", "exitcheck")).Output(); err != nil || string(kept) != "second\n" || len(left) != 1 {
		t.Errorf("a failed download left %q, and a binary that gives %q, %v", left, kept, err)
	}
}

func TestDownloadsByPlatform(t *testing.T) {
	w, executable := offering(t)
	putRelease(t, executable+"-windows-amd64", "for-windows")
	own := runtime.GOOS + "-" + runtime.GOARCH
	for platform, want := range map[string]struct {
		status int
		says   string
	}{
		own:             {http.StatusOK, "first"},
		"windows-amd64": {http.StatusOK, "for-windows"},
		"Windows-X64":   {http.StatusOK, "for-windows"},
		"windows-arm64": {http.StatusNotFound, "no binary for windows-arm64. It has one for " + own + ", windows-amd64."},
		"plan9-mips":    {http.StatusNotFound, "OS is linux, darwin or windows"},
		"linux":         {http.StatusNotFound, "ARCH is amd64 or arm64"},
		"..%2Fdata-x64": {http.StatusNotFound, "not built for that platform"},
	} {
		response, err := http.Get(w.Config.PublicURL + "/download/" + platform)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(response.Body)
		if _ = response.Body.Close(); response.StatusCode != want.status || !strings.Contains(string(body), want.says) {
			t.Errorf("%s: %s\n%s", platform, response.Status, body)
		}
	}
}
