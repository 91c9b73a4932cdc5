package git

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"exitcheck/change"
)

// A stage is a copy of a clone's index, set against its working tree. It takes
// over only the settings that say how files were checked out and which are
// ignored. It defines no filter, so none can run.
type stage struct {
	local    *Local
	repo     workspace
	settings []setting
	sparse   bool
}

const checkoutSettings = `^core\.(autocrlf|eol|filemode|symlinks|precomposeunicode|excludesfile|attributesfile|sparsecheckout)$`

func (l *Local) newStage(ctx context.Context, dir string) (*stage, error) {
	s := &stage{local: l, repo: workspace{dir: dir, borrowed: l.borrowed, format: l.format}}
	if err := s.repo.create(); err != nil {
		return nil, err
	}
	copies := map[string]string{"index": l.gitDir, "info/exclude": l.commonDir, "info/attributes": l.commonDir}
	entries, err := os.ReadDir(l.gitDir)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), "sharedindex.") {
			copies[entry.Name()] = l.gitDir
		}
	}
	for name, from := range copies {
		if _, err := copyIfPresent(filepath.Join(from, name), filepath.Join(dir, name)); err != nil {
			return nil, err
		}
	}
	return s, s.readSettings(ctx)
}

func (s *stage) readSettings(ctx context.Context) error {
	cmd := s.local.inClone("config", "-z", "--get-regexp", checkoutSettings)
	cmd.asUser = true
	output, err := cmd.output(ctx)
	if err != nil && !saidNo(err) {
		return err
	}
	// The file system is asked about letter case: a wrong setting would hide a twin.
	lower, lowerErr := os.Lstat(s.onDisk(".git"))
	upper, upperErr := os.Lstat(s.onDisk(".GIT"))
	s.settings = []setting{
		{"core.ignoreCase", fmt.Sprint(lowerErr == nil && upperErr == nil && os.SameFile(lower, upper))},
		{"core.attributesFile", userAttributesFile()},
		{"core.safeCRLF", "false"},
		{"core.splitIndex", "false"},
		{"core.untrackedCache", "false"},
	}
	for _, record := range records(output) {
		key, value, hasValue := strings.Cut(record, "\n")
		if !hasValue {
			value = "true"
		}
		if key == "core.sparsecheckout" {
			s.sparse = slices.Contains([]string{"true", "yes", "on", "1"}, strings.ToLower(value))
		} else {
			s.settings = append(s.settings, setting{key, value})
		}
	}
	return nil
}

// userAttributesFile is git's default for core.attributesFile.
func userAttributesFile() string {
	if dir := os.Getenv("XDG_CONFIG_HOME"); dir != "" {
		return filepath.Join(dir, "git", "attributes")
	}
	if dir, err := os.UserHomeDir(); err == nil {
		return filepath.Join(dir, ".config", "git", "attributes")
	}
	return nothing
}

func (s *stage) onDisk(path string) string { return filepath.Join(s.local.top, path) }

func (s *stage) git(args ...string) command {
	cmd := s.repo.git(args...)
	cmd.dir, cmd.settings = s.local.top, s.settings
	cmd.variables = append(cmd.variables, "GIT_WORK_TREE="+s.local.top, "GIT_OBJECT_DIRECTORY="+filepath.Join(s.local.dir, "objects"))
	return cmd
}

// update feeds records to git update-index.
func (s *stage) update(ctx context.Context, input []string, options ...string) error {
	if len(input) == 0 {
		return nil
	}
	cmd := s.git(append([]string{"update-index", "-z"}, options...)...)
	cmd.stdin = terminated(input, "\x00")
	return cmd.run(ctx)
}

// touched returns the tracked files that may differ from the index. Git prints
// each as ":MODE MODE ID ID STATUS" and its path.
func (s *stage) touched(ctx context.Context) ([]change.File, error) {
	output, err := s.git("diff-files", "-z", "--raw", "--no-renames", "--ignore-submodules=dirty").output(ctx)
	if err != nil {
		return nil, err
	}
	var files []change.File
	for record := range slices.Chunk(records(output), 2) {
		fields := strings.Fields(strings.TrimPrefix(record[0], ":"))
		if len(record) != 2 || len(fields) != 5 {
			return nil, fmt.Errorf("git diff-files printed %q", record)
		}
		files = append(files, change.File{Path: record[1], Before: entryOf(fields[0], fields[2]), After: entryOf(fields[1], fields[3])})
	}
	return files, nil
}

func entryOf(mode, id string) change.Entry {
	if mode == "000000" {
		return change.Entry{}
	}
	return change.Entry{Mode: change.Mode(mode), ID: id}
}

// maxPointerBytes is the limit that Git LFS sets on a pointer.
const maxPointerBytes = 1024

// matchingPointers returns those of the touched files that are under Git LFS and
// still have the content that their pointer in the index names.
func (s *stage) matchingPointers(ctx context.Context, touched []change.File) (map[string]bool, error) {
	blobAt := map[string]string{}
	for _, file := range touched {
		if file.Before.IsFile() && file.Before.Mode == file.After.Mode {
			blobAt[file.Path] = file.Before.ID
		}
	}
	if len(blobAt) == 0 {
		return nil, nil
	}
	cmd := s.git("check-attr", "-z", "--stdin", "filter")
	cmd.stdin = terminated(slices.Collect(maps.Keys(blobAt)), "\x00")
	output, err := cmd.output(ctx)
	if err != nil {
		return nil, err
	}
	for record := range slices.Chunk(records(output), 3) { // path, attribute, value
		if record[len(record)-1] != "lfs" {
			delete(blobAt, record[0])
		}
	}
	pointers := map[string][]byte{}
	err = s.local.eachBlob(ctx, slices.Collect(maps.Values(blobAt)), maxPointerBytes, math.MaxInt64, func(id string, content []byte) { pointers[id] = content })
	if err != nil {
		return nil, err
	}
	matching := map[string]bool{}
	for path, id := range blobAt {
		pointer, err := pointerTo(s.onDisk(path))
		if err != nil {
			return nil, err
		}
		matching[path] = pointer == string(pointers[id])
	}
	return matching, nil
}

func pointerTo(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	digest := sha256.New()
	size, err := io.Copy(digest, file)
	return fmt.Sprintf("version https://git-lfs.github.com/spec/v1\noid sha256:%x\nsize %d\n", digest.Sum(nil), size), err
}
