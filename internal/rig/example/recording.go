package example

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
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
	for artifact, file := range uploaded {
		content, err := fs.ReadFile(dir, path.Join(folder, file))
		if err != nil {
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
	digest := sha256.Sum256(listing)
	return hex.EncodeToString(digest[:])
}

// uploads maps each artifact that the workflow uploads to the one file in it.
func uploads(workflow string) (map[string]string, error) {
	var parsed struct {
		Jobs map[string]struct {
			Steps []struct {
				Uses string
				With struct{ Name, Path string }
			}
		}
	}
	if err := yaml.Unmarshal([]byte(workflow), &parsed); err != nil {
		return nil, fmt.Errorf("%s: %w", Workflow, err)
	}
	files := map[string]string{}
	for _, job := range parsed.Jobs {
		for _, step := range job.Steps {
			if strings.HasPrefix(step.Uses, "actions/upload-artifact@") {
				files[step.With.Name] = path.Base(step.With.Path)
			}
		}
	}
	return files, nil
}
