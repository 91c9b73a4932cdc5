package git

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"exitcheck/text/lazy"
)

// The first git whose merge-tree has --write-tree.
const neededMajor, neededMinor = 2, 38

// unknownOption is git's exit status for a command line that it does not understand.
const unknownOption = 129

// nothing is a file that git takes as empty, on Windows too.
const nothing = "/dev/null"

// A setting is one value of git's configuration.
type setting struct{ key, value string }

// fixedSettings outrank those of a user's clone, in the few commands that run there.
var fixedSettings = []setting{
	{"core.attributesFile", nothing},
	{"core.commitGraph", "false"},
	{"core.fsmonitor", "false"},
	{"core.hooksPath", nothing},
	{"core.longPaths", "true"},
	{"core.useReplaceRefs", "false"},
	{"core.warnAmbiguousRefs", "false"},
	// The check of ownership guards against a stranger's settings running
	// programs, which none do here. CI often checks out as another user.
	{"safe.directory", "*"},
}

var fixedVariables = []string{
	"GIT_ALLOW_PROTOCOL=none",
	"GIT_ATTR_NOSYSTEM=1",
	"GIT_CONFIG_GLOBAL=" + nothing,
	"GIT_CONFIG_NOSYSTEM=1",
	"GIT_GRAFT_FILE=" + nothing + "/absent", // an empty one would draw a warning
	"GIT_LITERAL_PATHSPECS=1",
	"GIT_NO_LAZY_FETCH=1",
	"GIT_NO_REPLACE_OBJECTS=1",
	"GIT_OPTIONAL_LOCKS=0",
	"GIT_TERMINAL_PROMPT=0",
	"LC_ALL=C", // some failures can be told apart only by their words
}

// A command is one run of git.
type command struct {
	args      []string
	dir       string
	variables []string  // outrank fixedVariables
	settings  []setting // outrank fixedSettings
	stdin     io.Reader
	secrets   []string // kept out of errors
	inMirror  bool     // an error that git works around is a failure
	tethered  bool     // git and its children die with this process; without children, git ends with its pipes
	asUser    bool     // the user's settings count in place of the fixed ones, so as to read them
}

func (c command) environment() []string {
	inherited := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name := strings.ToUpper(variable)
		return strings.HasPrefix(name, "GIT_") || strings.HasPrefix(name, "SSH_ASKPASS") || strings.HasPrefix(name, "EXITCHECK_")
	})
	if c.asUser {
		return slices.Concat(inherited, inherit("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"), c.variables)
	}
	variables := slices.Concat(inherited, fixedVariables, c.variables)
	settings := slices.Concat(fixedSettings, c.settings)
	for i, s := range settings {
		variables = append(variables, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, s.key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, s.value))
	}
	return append(variables, "GIT_CONFIG_COUNT="+strconv.Itoa(len(settings)))
}

// output runs the command and returns what it printed, even if it failed.
func (c command) output(ctx context.Context) (string, error) {
	var printed strings.Builder
	limit := int64(maxCloneOutput)
	if c.inMirror {
		limit = maxMirrorOutput
	}
	err := c.stream(ctx, func(stdout *bufio.Reader) error {
		_, err := io.Copy(&printed, &boundedReader{from: stdout, what: "the output of git " + c.args[0], limit: limit})
		return err
	})
	return printed.String(), err
}

func (c command) run(ctx context.Context) error {
	_, err := c.output(ctx)
	return err
}

// stream runs the command while read takes all that it prints.
func (c command) stream(ctx context.Context, read func(stdout *bufio.Reader) error) error {
	running, stop := context.WithCancel(ctx)
	defer stop()
	var stderr tail
	cmd := exec.CommandContext(running, "git", c.args...)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stderr = c.dir, c.environment(), c.stdin, &stderr
	cmd.WaitDelay = 5 * time.Second
	if c.tethered {
		release, err := tether(cmd)
		if err != nil {
			return fmt.Errorf("starting git: %w", err)
		}
		defer release()
	}
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if errors.Is(err, exec.ErrNotFound) {
		return fmt.Errorf("git is not on the PATH: install git %d.%d or newer", neededMajor, neededMinor)
	} else if err != nil {
		return fmt.Errorf("starting git: %w", err)
	}
	if c.inMirror && !c.tethered { // fetching and packing need memory in step with the whole repository
		limitMemory(cmd.Process.Pid, maxGitMemory)
	}

	readErr := read(bufio.NewReaderSize(stdout, 64<<10))
	// Output that ends early is explained by how git ended.
	cutShort := errors.Is(readErr, io.EOF) || errors.Is(readErr, io.ErrUnexpectedEOF)
	if readErr != nil && !cutShort {
		stop()
	}
	waitErr := cmd.Wait()
	failed := waitErr != nil || c.inMirror && errorLine.Match(stderr.kept)
	switch {
	case readErr == nil && !failed:
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("git %s: %w", c.args[0], ctx.Err())
	case !failed || readErr != nil && !cutShort:
		return readErr
	}
	if c.inMirror && !c.tethered && noMemoryWords.Match(stderr.kept) {
		return tooManyBytes("git "+c.args[0], maxGitMemory)
	}
	if cmd.ProcessState.ExitCode() == unknownOption && c.args[0] != "version" {
		if err := CheckVersion(ctx); err != nil {
			return err
		}
	}
	return &failure{c.args[0], cmd.ProcessState.ExitCode(), printable(string(stderr.kept), c.secrets)}
}

// A failure is a run of git that ended badly.
type failure struct {
	command string
	status  int
	message string
}

func (f *failure) Error() string {
	switch {
	case f.message == "":
		return fmt.Sprintf("git %s: exit status %d", f.command, f.status)
	case f.Is(ErrDiskFull):
		return fmt.Sprintf("%v; free some space: git %s: %s", ErrDiskFull, f.command, f.message)
	}
	return fmt.Sprintf("git %s: %s", f.command, f.message)
}

var diskFullWords = lazy.Regexp(`(?im)^(fatal|error): .*(no space left on device|quota exceeded|out of diskspace)`)

func (f *failure) Is(target error) bool {
	return target == ErrDiskFull && diskFullWords.MatchString(f.message)
}

var noMemoryWords = lazy.Regexp(`(?im)^fatal: out of memory`)

var errorLine = lazy.Regexp(`(?m)^error: `)

// saidNo reports whether git answered a question with a plain no. It also exits
// with 1 on some objects that it cannot read, but then it complains.
func saidNo(err error) bool {
	f, ok := errors.AsType[*failure](err)
	return ok && f.status == 1 && !errorLine.MatchString(f.message)
}

// saidOnly reports whether git failed with these last words, and had met no error before. It ends
// with the same ones for an object that it cannot read as for one that is not there.
func saidOnly(err error, last string) bool {
	words := complaint(err)
	return strings.HasSuffix(words, last) && !errorLine.MatchString(words)
}

// complaint returns the words with which git failed, if it did.
func complaint(err error) string {
	if f, ok := errors.AsType[*failure](err); ok {
		return f.message
	}
	return ""
}

// A tail keeps the last whole lines of what is written to it.
type tail struct{ kept []byte }

const tailBytes = 16 << 10

func (t *tail) Write(data []byte) (int, error) {
	t.kept = append(t.kept, data...)
	if len(t.kept) > 2*tailBytes {
		last := t.kept[len(t.kept)-tailBytes:]
		t.kept = bytes.Clone(last[bytes.IndexAny(last, "\r\n")+1:])
	}
	return len(data), nil
}

var (
	progressLine = lazy.Regexp(`^(remote: )?([A-Z][a-z]+ (objects|deltas): |Total \d)`)
	credentials  = lazy.Regexp(`[^\s/'":]+:[^\s/'"]*@`)
)

// printable returns git's last few complaints, without secrets or control characters.
func printable(stderr string, secrets []string) string {
	const maxLines = 8
	for _, secret := range secrets {
		stderr = strings.ReplaceAll(stderr, secret, "***")
	}
	stderr = credentials.ReplaceAllString(strings.ToValidUTF8(stderr, "?"), "***@")
	lines := slices.DeleteFunc(strings.FieldsFunc(stderr, unicode.IsControl), progressLine.MatchString)
	return strings.Join(lines[max(0, len(lines)-maxLines):], "\n")
}

// CheckVersion refuses a git that is too old. Asking costs a process, so [Open] does not, and only a failure leads to it.
func CheckVersion(ctx context.Context) error {
	version, err := command{args: []string{"version"}}.output(ctx)
	if err != nil {
		return err
	}
	var major, minor int
	// Builds add their own endings, such as ".windows.1" and " (Apple Git-154)".
	_, err = fmt.Sscanf(version, "git version %d.%d", &major, &minor)
	if err != nil || major < neededMajor || major == neededMajor && minor < neededMinor {
		return fmt.Errorf("found %q, but merging needs git %d.%d or newer: upgrade git", strings.TrimSpace(version), neededMajor, neededMinor)
	}
	return nil
}

// inherit returns those of the named variables that this process has.
func inherit(names ...string) []string {
	var variables []string
	for _, name := range names {
		if value, ok := os.LookupEnv(name); ok {
			variables = append(variables, name+"="+value)
		}
	}
	return variables
}

// terminated returns the items as input for git, each followed by end.
func terminated(items []string, end string) io.Reader {
	var input bytes.Buffer
	for _, item := range items {
		input.WriteString(item)
		input.WriteString(end)
	}
	return &input
}

// records splits what git prints with -z.
func records(output string) []string {
	fields := strings.Split(output, "\x00")
	return fields[:len(fields)-1]
}
