package gate

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"exitcheck/artifacts"
	"exitcheck/change"
	"exitcheck/checks"
	"exitcheck/contract"
	"exitcheck/internal/judge/git"
)

// Where a repository keeps its layers, each with .yml or .yaml.
const (
	repositoryLayer = ".github/exitcheck"
	tasksFolder     = ".github/exitcheck/tasks/"
)

// The layers that Exitcheck supplies.
const (
	withoutContract = "version: 1\nmode: observe\nconditions:\n  - shortcuts: {}\n  - dependencies: {transitive: allow}\n"
	withTasksAlone  = "version: 1\n"
	whileBroken     = "version: 1\napplies_to: everyone\n"
)

// A File is the organisation's layer, as it was found.
type File struct {
	Path   string
	Data   []byte
	Faults contract.Faults // if it could not even be read

	parsed *contract.Layer // in place of Data, if it comes from a run artifact
}

// A Contract is the layers that stand at one commit, whether or not they are sound.
type Contract struct {
	Commit string

	git          *git.Repo
	organisation *File
	files        map[string]change.Entry
	byStem       map[string][]string // their names, in order, by stem in lower case
	blobs        map[string][]byte   // those that were read ahead
	layers       []contract.Layer    // those of the organisation and the repository that parse
	faults       contract.Faults     // of those that do not

	issues      []checks.Issue // see [Contract.WithIssues]
	issueLayers []contract.Layer
}

// Load finds the contract at a commit or in a tree. The organisation's layer may be nil.
func Load(ctx context.Context, repo *git.Repo, commit string, organisation *File) (*Contract, error) {
	files, err := repo.List(ctx, commit, []string{".github/", tasksFolder}, false)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(files, func(name string, _ change.Entry) bool { return !isLayer(name) })
	c := &Contract{Commit: commit, git: repo, organisation: organisation, files: files, byStem: map[string][]string{}}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		key := strings.ToLower(stem(name))
		c.byStem[key] = append(c.byStem[key], name)
	}

	switch {
	case organisation == nil:
	case len(organisation.Faults) > 0:
		c.faults = slices.Clone(organisation.Faults)
	case organisation.parsed != nil:
		c.add(*organisation.parsed, nil)
	default:
		c.add(contract.Parse(contract.Organisation, organisation.Path, organisation.Data))
	}
	switch names := c.named(repositoryLayer); {
	case len(names) > 0:
		layer, err := c.read(ctx, contract.Repository, names)
		if !c.add(layer, err) {
			return nil, err
		}
	case len(files) > 0: // a task is a layer too, and takes the default settings
		c.add(contract.Parse(contract.Repository, "", []byte(withTasksAlone)))
	case organisation == nil:
		c.add(contract.Parse(contract.Repository, "", []byte(withoutContract)))
	}
	return c, nil
}

// add keeps a layer, or its faults. It reports false for any other error.
func (c *Contract) add(layer contract.Layer, err error) bool {
	var faults contract.Faults
	if err == nil {
		c.layers = append(c.layers, layer)
	} else if errors.As(err, &faults) {
		c.faults = append(c.faults, faults...)
	}
	return err == nil || faults != nil
}

// stem returns the path of a YAML file without its extension, and nothing for any other.
func stem(name string) string {
	if extension := strings.ToLower(path.Ext(name)); extension == ".yml" || extension == ".yaml" {
		return name[:len(name)-len(extension)]
	}
	return ""
}

func isLayer(name string) bool {
	return strings.EqualFold(stem(name), repositoryLayer) || stem(name) != "" && path.Dir(name)+"/" == tasksFolder
}

// named returns the files with that stem, in any letter case.
func (c *Contract) named(want string) []string {
	return slices.Clone(c.byStem[strings.ToLower(want)])
}

// readAhead reads the files of many tasks in one batch, as far as they fit.
func (c *Contract) readAhead(ctx context.Context, tasks []string) (err error) {
	const maxAhead = 64 << 20
	var ids []string
	for _, task := range tasks {
		for _, name := range c.named(tasksFolder + task) {
			if c.files[name].IsFile() {
				ids = append(ids, c.files[name].ID)
			}
		}
	}
	c.blobs, err = c.git.Read(ctx, ids, maxAhead)
	return err
}

func (c *Contract) read(ctx context.Context, level contract.Level, names []string) (contract.Layer, error) {
	name, entry := change.Quote(names[0]), c.files[names[0]]
	fault := func(format string, args ...any) (contract.Layer, error) {
		return contract.Layer{}, contract.Faults{{Path: name, Line: 1, Message: fmt.Sprintf(format, args...)}}
	}
	switch {
	case len(names) > 1:
		return fault("%q also exists; delete one of the two", path.Base(names[1]))
	case !entry.IsFile():
		return fault("this is a link, a folder or a submodule; a layer must be an ordinary file")
	case level == contract.Repository && stem(name) != repositoryLayer:
		return fault("the name must be in lower case: %s.yml", repositoryLayer)
	}
	if data, ok := c.blobs[entry.ID]; ok {
		return contract.Parse(level, name, data)
	}
	blobs, err := c.git.Read(ctx, []string{entry.ID}, contract.MaxSize)
	data, fits := blobs[entry.ID]
	switch {
	case err != nil:
		return contract.Layer{}, err
	case !fits:
		return fault("the file is larger than the limit of 1 MiB; move conditions to tasks or use wider patterns")
	}
	return contract.Parse(level, name, data)
}

// Layers returns the organisation's and the repository's layer, as far as they exist and parse.
func (c *Contract) Layers() []contract.Layer { return c.layers }

// Absent reports whether there is no layer at all, so that changes are only observed.
func (c *Contract) Absent() bool { return c.organisation == nil && len(c.files) == 0 }

// Broken reports whether one of those two does not parse.
func (c *Contract) Broken() bool { return len(c.faults) > 0 }

// Tasks returns the IDs of all tasks.
func (c *Contract) Tasks() []string {
	var ids []string
	for name := range c.files {
		if id, ok := strings.CutPrefix(stem(name), tasksFolder); ok {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// Stamp changes whenever a layer that could govern a pull request with that task does, or appears.
func (c *Contract) Stamp(tasks ...string) string {
	var parts []string
	if c.organisation != nil {
		parts = append(parts, string(c.organisation.Data), c.organisation.Faults.Error())
	}
	names := c.named(repositoryLayer)
	for _, id := range tasks {
		names = append(names, c.named(tasksFolder+id)...)
	}
	for _, name := range names {
		parts = append(parts, name, c.files[name].ID)
	}
	return artifacts.Digest([]byte(strings.Join(parts, "\x00")))
}

// Compile returns the layers and conditions for a task, or for none if it is empty.
// A broken contract is a [contract.Faults].
func (c *Contract) Compile(ctx context.Context, task string) ([]contract.Layer, *checks.Conditions, error) {
	with := &Contract{layers: slices.Clone(c.layers), faults: slices.Clone(c.faults)}
	if at := slices.IndexFunc(c.issueLayers, func(l contract.Layer) bool { return l.Level == contract.Task && l.Path == task }); at >= 0 {
		with.add(c.issueLayers[at], nil)
	} else if names := c.named(tasksFolder + task); task != "" && len(names) > 0 {
		layer, err := c.read(ctx, contract.Task, names)
		if !with.add(layer, err) {
			return nil, nil, err
		}
	}
	if with.Broken() {
		return nil, nil, with.faults
	}
	conditions, err := checks.Compile(with.layers...)
	return with.layers, conditions, err
}

// compileValidLayers compiles what is sound of a broken contract, to judge the change that repairs it.
func (c *Contract) compileValidLayers() ([]contract.Layer, *checks.Conditions, error) {
	var layers []contract.Layer
	for _, layer := range c.layers {
		if _, err := checks.Compile(append(slices.Clone(layers), layer)...); err == nil {
			layers = append(layers, layer)
		}
	}
	if !slices.ContainsFunc(layers, func(l contract.Layer) bool { return l.Level == contract.Repository }) {
		standIn, err := contract.Parse(contract.Repository, "", []byte(whileBroken))
		if err != nil {
			return nil, nil, err
		}
		layers = append(layers, standIn)
	}
	conditions, err := checks.Compile(layers...)
	return layers, conditions, err
}
