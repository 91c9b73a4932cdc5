package example

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"exitcheck/formats/workflow"
)

const recordAgain = "run examples/iban/record.sh"

// recorded joins a tree to the evidence that was recorded from it.
func recorded(dir fs.FS, name string, files map[string]string) (State, error) {
	folder := path.Join("recordings", name)
	digest, err := fs.ReadFile(dir, path.Join(folder, "inputs.sha256"))
	if err != nil {
		return State{}, fmt.Errorf("%w; %s", err, recordAgain)
	}
	if strings.TrimSpace(string(digest)) != inputsDigest(files) {
		return State{}, fmt.Errorf("%s is stale: the code or the workflow has changed since; %s", folder, recordAgain)
	}

	uploaded, err := uploads(files[Workflow])
	if err != nil {
		return State{}, err
	}
	state := State{Files: files, Artifacts: map[string]map[string]string{}}
	for _, step := range uploaded {
		artifact, file := step.With["name"], path.Base(step.With["path"])
		content, err := fs.ReadFile(dir, path.Join(folder, file))
		if errors.Is(err, fs.ErrNotExist) && step.With["if-no-files-found"] == "ignore" {
			continue // a crossed run that is not due
		} else if err != nil {
			return State{}, fmt.Errorf("%w; %s", err, recordAgain)
		}
		state.Artifacts[artifact] = map[string]string{file: string(content)}
	}
	return state, nil
}

// inputsDigest covers the files that evidence depends on. It is the digest of
// their listing by sha256sum, which is how record.sh makes it.
func inputsDigest(files map[string]string) string {
	var listing []byte
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if strings.HasPrefix(name, ".github/workflows/") || strings.HasPrefix(name, "src/") {
			listing = fmt.Appendf(listing, "%x  %s\n", sha256.Sum256([]byte(files[name])), name)
		}
	}
	return fmt.Sprintf("%x", sha256.Sum256(listing))
}

// uploads returns the steps that upload an artifact, each of which has one file.
func uploads(text string) (steps []workflow.Step, err error) {
	parsed, err := workflow.Parse([]byte(text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", Workflow, err)
	}
	for _, job := range parsed.Jobs {
		for _, step := range job.Steps {
			if step.UsesAction("actions/upload-artifact") {
				steps = append(steps, step)
			}
		}
	}
	return steps, nil
}
