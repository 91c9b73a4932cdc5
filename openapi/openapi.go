// Package openapi compares two descriptions of an HTTP API.
package openapi

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"slices"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/oasdiff/oasdiff/checker"
	"github.com/oasdiff/oasdiff/diff"
	"github.com/oasdiff/oasdiff/load"
)

// A Description is a root file and the tree that its references resolve in.
type Description struct {
	FS   fs.FS
	Path string
}

// A Change is one difference on the wire.
type Change struct {
	Operation string `json:"operation"`
	Rule      string `json:"rule"`
	Message   string `json:"message"`
	Breaking  bool   `json:"breaking"`
	Path      string `json:"path,omitempty"`
	Line      int    `json:"line,omitempty"`
}

// A ReadError says which side of a comparison cannot be read.
type ReadError struct {
	Base bool
	Err  error
}

func (e *ReadError) Error() string { return e.Err.Error() }

func (e *ReadError) Unwrap() error { return e.Err }

// ErrTooComplex is wrapped when a comparison is past its budget.
var ErrTooComplex = errors.New("the descriptions are too complex to compare")

// Operations lists the operations under paths, sorted.
func Operations(_ context.Context, d Description) ([]string, error) {
	doc, err := read(d)
	if err != nil {
		return nil, err
	}
	var names []string
	for path, item := range doc.Paths.Map() {
		for method := range item.Operations() {
			names = append(names, method+" "+path)
		}
	}
	slices.Sort(names)
	return names, nil
}

// Compare lists the changes from base to head.
func Compare(_ context.Context, base, head Description) ([]Change, error) {
	after, err := read(head)
	if err != nil {
		return nil, &ReadError{Err: err}
	}
	before := &openapi3.T{Info: after.Info, Paths: openapi3.NewPaths()}
	if base.FS != nil {
		if before, err = read(base); err != nil {
			return nil, &ReadError{Base: true, Err: err}
		}
	}
	report, sources, err := diff.GetWithOperationsSourcesMap(diff.NewConfig(), &load.SpecInfo{Spec: before}, &load.SpecInfo{Spec: after})
	if err != nil {
		return nil, err
	}
	var changes []Change
	for _, c := range checker.CheckBackwardCompatibilityUntilLevel(checker.NewConfig(checker.GetAllChecks()), report, sources, checker.INFO) {
		changes = append(changes, Change{
			Operation: c.GetOperation() + " " + c.GetPath(), Rule: c.GetId(), Breaking: c.IsBreaking(), Path: head.Path,
			Message: c.GetUncolorizedText(checker.NewDefaultLocalizer()),
		})
	}
	return changes, nil
}

func read(d Description) (*openapi3.T, error) {
	data, err := fs.ReadFile(d.FS, d.Path)
	if err != nil {
		return nil, err
	}
	loader := openapi3.NewLoader()
	loader.ReadFromURIFunc = func(_ *openapi3.Loader, u *url.URL) ([]byte, error) {
		data, err := fs.ReadFile(d.FS, u.Path)
		if err != nil || u.Host != "" {
			return nil, fmt.Errorf("%s is not a file of the repository", u.Path)
		}
		return data, nil
	}
	return loader.LoadFromDataWithPath(data, &url.URL{Path: d.Path})
}
