package agenttest

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const (
	agentsVariable = "EXITCHECK_TEST_AGENTS"
	toolsVariable  = "EXITCHECK_TEST_ISOLATED" // set only inside the namespace, to the folder of the built binary
)

// TestMain installs and builds while there is a network, and then starts the tests again without one.
func TestMain(m *testing.M) {
	if os.Getenv(agentsVariable) == "" || os.Getenv(toolsVariable) != "" {
		m.Run()
	} else if err := runIsolated(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runIsolated() error {
	folder, err := filepath.Abs(os.Getenv(agentsVariable))
	if err != nil {
		return err
	}
	tools, err := os.MkdirTemp("", "agents")
	if err != nil {
		return err
	}
	defer os.RemoveAll(tools)
	for _, name := range []string{"node", "git", "ip"} {
		program, err := exec.LookPath(name)
		if err = errors.Join(err, os.Symlink(program, filepath.Join(tools, name))); err != nil {
			return err
		}
	}
	var missing []string
	for _, a := range agents {
		manifest, _ := os.ReadFile(filepath.Join(folder, "node_modules", a.npm, "package.json")) // absent at first
		if !strings.Contains(string(manifest), `"version": "`+a.version+`"`) {
			missing = append(missing, a.npm+"@"+a.version)
		}
	}
	if len(missing) > 0 {
		if err := runAloud("npm", append([]string{"install", "--prefix", folder, "--save-exact", "--no-audit", "--no-fund"}, missing...)...); err != nil {
			return err
		}
	}
	if err := runAloud("go", "build", "-o", filepath.Join(tools, "built", "exitcheck"), "exitcheck/cmd/app"); err != nil {
		return err
	}
	return runAloud("unshare", append([]string{
		"--map-root-user", "--net", "env", "-i", "PATH=" + tools + ":/usr/bin:/bin", agentsVariable + "=" + folder, toolsVariable + "=" + tools,
		"sh", "-c", `ip link set lo up && exec "$@"`, "sh",
	}, os.Args...)...)
}

func runAloud(program string, args ...string) error {
	cmd := exec.Command(program, args...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w", program, err)
	}
	return nil
}

// needIsolation skips a test that was not asked for, and refuses to start an agent that could reach a network.
func needIsolation(t *testing.T) {
	if os.Getenv(toolsVariable) == "" {
		t.Skipf("set %s to a folder for the real agents, which are then installed there", agentsVariable)
	}
	interfaces, err := net.Interfaces()
	if err != nil {
		t.Fatal(err)
	}
	for _, i := range interfaces {
		if i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 {
			t.Fatalf("the network interface %s is up; unset %s", i.Name, toolsVariable)
		}
	}
}
