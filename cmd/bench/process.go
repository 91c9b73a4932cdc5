package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// A usage is what a process cost. Its CPU time includes its children's, and its peak is the largest among it and them.
type usage struct {
	wall, cpu span
	peak      size
}

// then adds a process that runs afterwards.
func (u usage) then(next usage) usage {
	return usage{u.wall + next.wall, u.cpu + next.cpu, max(u.peak, next.peak)}
}

func median(runs []usage) usage {
	var walls, cpus []span
	var peaks []size
	for _, u := range runs {
		walls, cpus, peaks = append(walls, u.wall), append(cpus, u.cpu), append(peaks, u.peak)
	}
	return usage{percentile(walls, 50), percentile(cpus, 50), percentile(peaks, 50)}
}

// race runs two contenders in turn, so that both meet the same noise, and returns their medians.
func race(ours, theirs func() usage) (usage, usage) {
	const fewest, most, enough = 3, 101, 3 * time.Second
	var a, b []usage
	for start := time.Now(); len(a) < fewest || len(a) < most && time.Since(start) < enough; {
		b = append(b, theirs())
		a = append(a, ours())
	}
	return median(a), median(b)
}

func command(dir string, args ...string) *exec.Cmd {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Stderr = dir, &strings.Builder{}
	if !slices.Contains([]string{"go", "npm"}, args[0]) { // these may need the user's settings to download
		cmd.Env = append(os.Environ(), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL="+os.DevNull)
	}
	return cmd
}

// finish runs a command that must end with a certain status, and returns what it printed.
func finish(cmd *exec.Cmd, status int) string {
	output, err := cmd.Output()
	require(cmd.ProcessState.ExitCode() == status, "%s: want exit status %d, got %v\n%s%.2000s", cmd, status, err, cmd.Stderr, output)
	return strings.TrimSpace(string(output))
}

func run(dir string, args ...string) string { return finish(command(dir, args...), 0) }

// watched is a command under the stopwatch, whose usage can be read once it has ended.
func (b bench) watched(dir string, args ...string) (cmd *exec.Cmd, read func() usage) {
	cmd = command(dir, append([]string{b.program("stopwatch"), b.file("usage")}, args...)...)
	cmd.Env = append(cmd.Env, "HOME="+b.file("home"), "XDG_CACHE_HOME=") // what it caches stays among the inputs
	return cmd, func() (u usage) {
		must(fmt.Sscan(string(must(os.ReadFile(b.file("usage")))), &u.wall, &u.cpu, &u.peak))
		return u
	}
}

// timed measures a command that must succeed.
func (b bench) timed(dir string, args ...string) (string, usage) {
	cmd, read := b.watched(dir, args...)
	return finish(cmd, 0), read()
}

// judge measures "exitcheck check" on a repository's branch named topic, which must give
// the exit status. It returns the distinct subjects of the findings, in order.
func (b bench) judge(repo string, status int, flags ...string) ([]string, usage) {
	cmd, read := b.watched(repo, append([]string{b.program(b.binary), "check", "--head", "topic", "--format", "json"}, flags...)...)
	var verdict struct {
		Conditions []struct{ Findings []struct{ Subject string } }
	}
	check(json.Unmarshal([]byte(finish(cmd, status)), &verdict))
	var subjects []string
	for _, condition := range verdict.Conditions {
		for _, finding := range condition.Findings {
			subjects = append(subjects, finding.Subject)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(subjects))), read()
}

// The exit statuses of verdicts.
const accepted, rejected = 0, 1

// rejection is a contender that must reject a change for one subject, and for nothing else.
func (b bench) rejection(repo, subject string, flags ...string) func() usage {
	return func() usage {
		subjects, used := b.judge(repo, rejected, flags...)
		require(slices.Equal(subjects, []string{subject}), "%s: want a finding about %s alone, got %.80q", repo, subject, subjects)
		return used
	}
}
