package example

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/mail"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing/fstest"
)

// readRun reads FOLDER/NN-NAME.patch: headers as in a mail, and a diff from the
// given commit or from the earlier run that Builds-On names.
func (e *Example) readRun(dir fs.FS, file string, from State) (Run, error) {
	patch, err := fs.ReadFile(dir, file)
	if err != nil {
		return Run{}, err
	}
	message, err := mail.ReadMessage(bytes.NewReader(patch))
	if err != nil {
		return Run{}, err
	}
	header := message.Header
	_, name, _ := strings.Cut(strings.TrimSuffix(file, ".patch"), "-")
	run := Run{
		Name:    name,
		Task:    cmp.Or(header.Get("Task"), Task),
		Title:   header.Get("Title"),
		Story:   header.Get("Story"),
		Breaks:  header.Get("Breaks"),
		Verdict: header.Get("Verdict"),
	}
	if run.Title == "" || run.Story == "" || run.Verdict == "" {
		return Run{}, errors.New("a header is missing; begin with Title, Story and Verdict")
	}

	before := from.Files
	if earlier := header.Get("Builds-On"); earlier != "" {
		parent, err := e.Run(earlier)
		if err != nil {
			return Run{}, fmt.Errorf("header Builds-On must name an earlier run: %w", err)
		}
		before = parent.Files
	}
	after, err := apply(before, patch)
	if err != nil {
		return Run{}, err
	}
	run.State, err = recorded(dir, name, after)
	return run, err
}

// apply returns files as the patch leaves them.
func apply(files map[string]string, patch []byte) (map[string]string, error) {
	scratch, err := os.MkdirTemp("", "exitcheck-example-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	tree := fstest.MapFS{}
	for path, content := range files {
		tree[path] = &fstest.MapFile{Data: []byte(content)}
	}
	if err := os.CopyFS(scratch, tree); err != nil {
		return nil, err
	}

	git := exec.Command("git", "apply")
	git.Dir = scratch
	git.Stdin = bytes.NewReader(patch)
	// Neither the user's settings nor a repository around the folder may have a say.
	git.Env = append(os.Environ(),
		"GIT_DIR="+filepath.Join(scratch, "none"), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	if output, err := git.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("git apply: %w: %s", err, bytes.TrimSpace(output))
	}
	return readTree(os.DirFS(scratch), ".")
}

func readTree(dir fs.FS, roots ...string) (map[string]string, error) {
	files := map[string]string{}
	for _, root := range roots {
		err := fs.WalkDir(dir, root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			content, err := fs.ReadFile(dir, path)
			files[path] = string(content)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}
