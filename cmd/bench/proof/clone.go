package main

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// A clone is the copy of a user's clone in which the tests run.
type clone struct {
	options
	dir, tip, command string

	err error // the first failure of git, after which git is not run again
}

func copyClone(o options, source, command string) (*clone, error) {
	source, errSource := filepath.Abs(source)
	cache, errCache := filepath.Abs(o.cache)
	o.cache = cache
	if err := errors.Join(errSource, errCache, os.MkdirAll(filepath.Join(cache, "reports"), 0o700)); err != nil {
		return nil, err
	}
	c := &clone{options: o, dir: source, command: command}
	c.tip = c.line("rev-parse", "HEAD")
	place := filepath.Join(cache, "copies", digest(source), filepath.Base(source))
	if _, err := os.Stat(place); err != nil {
		c.git("", "clone", "--quiet", "--shared", "--no-checkout", source, place)
	}
	c.dir = place
	if modules := filepath.Join(source, "node_modules"); c.err == nil && exists(modules) && !exists(filepath.Join(place, "node_modules")) {
		return c, os.Symlink(modules, filepath.Join(place, "node_modules"))
	}
	return c, c.err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func digest(parts ...string) string {
	return fmt.Sprintf("%.10x", sha256.Sum256([]byte(strings.Join(parts, "\x00"))))
}

func (c *clone) git(input string, args ...string) string {
	if c.err != nil {
		return ""
	}
	var said strings.Builder
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Stdin, cmd.Stderr = c.dir, strings.NewReader(input), &said
	cmd.Env = append(os.Environ(), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_LITERAL_PATHSPECS=1")
	output, err := cmd.Output()
	if err != nil {
		c.err = fmt.Errorf("git %s: %w: %s", args[0], err, &said)
	}
	return string(output)
}

func (c *clone) line(args ...string) string { return strings.TrimSpace(c.git("", args...)) }

// records splits what git prints with -z.
func (c *clone) records(args ...string) []string {
	return strings.FieldsFunc(c.git("", args...), func(r rune) bool { return r == 0 })
}

func (c *clone) files(tree string) []string {
	return c.records("ls-tree", "-r", "-z", "--name-only", tree)
}

// An entry is a file's mode and object. The zero entry is no file.
type entry struct{ mode, id string }

// with returns the tree that has some entries replaced.
func (c *clone) with(tree string, replaced map[string]entry) string {
	var removals, additions strings.Builder // removals come first, since a file may give way to a folder
	for _, path := range slices.Sorted(maps.Keys(replaced)) {
		if e := replaced[path]; e == (entry{}) {
			fmt.Fprintf(&removals, "0 %s\t%s\x00", strings.Repeat("0", len(tree)), path)
		} else {
			fmt.Fprintf(&additions, "%s %s\t%s\x00", e.mode, e.id, path)
		}
	}
	c.git("", "read-tree", tree)
	c.git(removals.String()+additions.String(), "update-index", "-z", "--replace", "--index-info")
	return c.line("write-tree", "--missing-ok")
}

// report runs some tests on a tree, unless that was done before, and returns the report's path.
// So a change and its twins share each run that they have in common. Where the command wrote no report, the file is empty.
func (c *clone) report(ctx context.Context, tree string, targets []string) (string, error) {
	kept := filepath.Join(c.cache, "reports", digest(append([]string{tree, c.command}, targets...)...))
	if c.err != nil || exists(kept) {
		return kept, c.err
	}
	files := c.files(tree)
	targets = slices.DeleteFunc(slices.Clone(targets), func(target string) bool {
		return !slices.ContainsFunc(files, func(file string) bool { return targetOf(file) == target })
	})
	c.git("", "read-tree", "--reset", "-u", tree)
	c.git("", "clean", "--quiet", "-ffdx", "--exclude=/node_modules")
	if c.err != nil {
		return "", c.err
	}
	written := kept + ".new"
	log, err := os.Create(kept + ".log")
	if err != nil {
		return "", err
	}
	defer log.Close()
	if err := os.WriteFile(written, nil, 0o600); err != nil {
		return "", err
	}
	if len(targets) > 0 { // with none, a runner would run everything
		ctx, cancel := context.WithTimeout(ctx, c.timeout)
		defer cancel()
		cmd := exec.CommandContext(ctx, "sh", append([]string{"-c", c.command, "sh"}, targets...)...)
		cmd.Dir, cmd.Stdout, cmd.Stderr = c.dir, log, log
		cmd.Env = append(cmd.Environ(), "CI=true", "REPORT="+written)
		err := cmd.Run()
		if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited || ctx.Err() != nil {
			return "", fmt.Errorf("the tests did not run to their end, see %s: %w", log.Name(), cmp.Or(ctx.Err(), err))
		}
	}
	return kept, os.Rename(written, kept)
}
