package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"exitcheck/text/lazy"
)

// A Local is a user's clone, which only PushTrace and a [Worktree] write to.
type Local struct {
	Repo
	gitDir    string // of this working tree
	commonDir string // shared by all working trees
	top       string // the root of the working tree, if Open was given one
	bare      bool
}

// Open opens the repository that holds dir. The caller must close it.
func Open(ctx context.Context, dir string) (*Local, error) {
	l, err := discover(ctx, dir)
	if err != nil {
		return nil, cmp.Or(CheckVersion(ctx), err)
	}
	temporary, err := filepath.Abs(os.TempDir())
	if err != nil {
		return nil, err
	}
	if l.dir, err = os.MkdirTemp(temporary, "exitcheck-git-"); err != nil {
		return nil, diskError(err)
	}
	l.shallow, err = copyIfPresent(filepath.Join(l.commonDir, "shallow"), filepath.Join(l.dir, "shallow"))
	if err = errors.Join(err, l.create()); err != nil {
		return nil, errors.Join(err, l.Close())
	}
	// Nearly every use reads objects, so git starts now, while the caller resolves its refs. If it cannot, the first read gives the error.
	if s, err := l.startSession(); err == nil {
		l.idle.Store(s)
	}
	return l, nil
}

// WorkingTreeOf returns the nearest folder at or above a path that has a .git, if any. It starts no process.
func WorkingTreeOf(path string) string {
	for ; ; path = filepath.Dir(path) {
		if _, err := os.Lstat(filepath.Join(path, ".git")); err == nil {
			return path
		} else if path == filepath.Dir(path) {
			return ""
		}
	}
}

func discover(ctx context.Context, dir string) (*Local, error) {
	start, err := filepath.Abs(dir)
	if err == nil {
		start, err = filepath.EvalSymlinks(start)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is not a git repository: %w", dir, err)
	}
	output, err := command{dir: start, args: []string{
		"rev-parse", "--show-object-format", "--is-bare-repository", "--is-inside-work-tree",
		"--path-format=absolute", "--git-dir", "--git-common-dir", "--show-cdup",
	}}.output(ctx)
	if strings.Contains(complaint(err), "not a git repository") {
		return nil, fmt.Errorf("%s is not in a git repository: name a folder of a clone", start)
	} else if err != nil {
		return nil, fmt.Errorf("opening %s: %w", start, err)
	}
	lines := strings.Split(output, "\n")
	if len(lines) < 6 || len(lines) > 7 || !filepath.IsAbs(lines[4]) {
		return nil, fmt.Errorf("opening %q: the path of a repository may not hold a line break", start)
	}
	l := &Local{Repo: Repo{maxPaths: mostPaths, keptLinks: userLinkCache()}, gitDir: lines[3], commonDir: lines[4], bare: lines[1] == "true"}
	if lines[2] == "true" {
		l.top = filepath.Join(start, lines[5])
	}
	l.format, l.borrowed, l.source = objectFormat(lines[0]), filepath.Join(l.commonDir, "objects"), clone{}
	return l, nil
}

// Close removes the merges and snapshots that were made.
func (l *Local) Close() error {
	l.endSession()
	return os.RemoveAll(l.dir)
}

// inClone runs git in the clone itself, where its settings count. It is only
// for reading refs and settings.
func (l *Local) inClone(args ...string) command {
	return command{args: args, dir: l.gitDir, variables: []string{"GIT_DIR=" + l.gitDir}}
}

// originName matches the end of a URL, or of git's short form host:path.
var originName = lazy.Regexp(`^(?:(?:https?|ssh|git|git\+ssh)://[^/]+/|[^/:]{2,}:/?)(?:[^/]+/)*?([\w.-]+/[\w.-]+?)(?:\.git)?/*$`)

// Origin returns "owner/name" from the URL of the remote named origin, or "".
func (l *Local) Origin(ctx context.Context) string { return l.inOriginURL(ctx, originName.Compiled()) }

var originHost = lazy.Regexp(`^(?:[a-z+]+://)?(?:[^/]*@)?([\w.-]{2,})[:/]`)

// OriginHost returns the host's name from that URL, in lower case, or "".
func (l *Local) OriginHost(ctx context.Context) string {
	if l.Origin(ctx) == "" {
		return ""
	}
	return strings.ToLower(l.inOriginURL(ctx, originHost.Compiled()))
}

func (l *Local) inOriginURL(ctx context.Context, part *regexp.Regexp) string {
	urls, err := l.inClone("config", "--get-all", "remote.origin.url").output(ctx)
	first, _, _ := strings.Cut(urls, "\n")
	if match := part.FindStringSubmatch(first); err == nil && match != nil {
		return match[1]
	}
	return ""
}

// A clone is the source of a Local: it has what it has.
type clone struct{}

func (clone) supply(_ context.Context, blobs []string) error {
	return fmt.Errorf("the clone lacks blob %s (%d in all); if it is a partial clone, run git fetch --refetch --no-filter, or clone without --filter", blobs[0], len(blobs))
}

func (clone) attempt(_ context.Context, work func() error) error { return work() }

func (clone) merged(_, _ string) {}

// copyIfPresent copies a file with its time, by which git knows how far to trust an index.
func copyIfPresent(from, to string) (present bool, err error) {
	info, err := os.Stat(from)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return false, err
	}
	if err := writeFile(to, data); err != nil {
		return false, err
	}
	return true, os.Chtimes(to, info.ModTime(), info.ModTime())
}
