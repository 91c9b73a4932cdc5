package githubtest

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
)

// description is GitHub's own OpenAPI description. A nil one rejects nothing.
type description struct{ document *openapi3.T }

var sharedDescription = sync.OnceValues(func() (*description, error) {
	dir, err := sharedDir()
	if err != nil {
		return nil, err
	}
	return loadDescription(filepath.Join(dir, "rest-subset.json"))
})

// startDir is the folder of the package under test, wherever its tests go later.
var startDir, startDirErr = os.Getwd()

// sharedDir finds ../shared/github beside the module.
func sharedDir() (string, error) {
	if startDirErr != nil {
		return "", startDirErr
	}
	for dir := startDir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			shared := filepath.Join(dir, "..", "shared", "github")
			_, err := os.Stat(shared)
			return shared, err
		}
	}
	return "", fmt.Errorf("no module above %s: %w", startDir, fs.ErrNotExist)
}

func loadDescription(path string) (*description, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	document, err := openapi3.NewLoader().LoadFromData(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	// The description leaves out that head.repo is null once a fork is deleted.
	for _, name := range []string{"pull-request", "pull-request-simple"} {
		head := document.Components.Schemas[name].Value.Properties["head"].Value
		repo := *head.Properties["repo"].Value
		repo.Nullable = true
		head.Properties["repo"] = repo.NewRef()
	}
	// It calls this filter a date-time, though its own prose gives it a range.
	document.Components.Parameters["created"].Value.Schema.Value.Format = ""
	return &description{document}, nil
}

func (d *description) input(route *route, q *request) (*openapi3filter.RequestValidationInput, error) {
	item := d.document.Paths.Value(route.path)
	if item == nil || item.GetOperation(route.method) == nil {
		return nil, fmt.Errorf("it has no operation %s %s", route.method, route.path)
	}
	options := &openapi3filter.Options{
		SkipSettingDefaults: true,
		// ghinstallation asks for a token with the body null, which GitHub takes.
		ExcludeRequestBody: route.need == appOnly && string(bytes.TrimSpace(q.body)) == "null",
	}
	options.WithCustomSchemaErrorFunc(func(err *openapi3.SchemaError) string {
		return fmt.Sprintf("at /%s: %s", strings.Join(err.JSONPointer(), "/"), err.Reason)
	})
	copied := q.Clone(context.Background())
	copied.Body = io.NopCloser(bytes.NewReader(q.body))
	// GitHub reads every body as JSON, whatever it is called.
	copied.Header.Set("Content-Type", "application/json")
	return &openapi3filter.RequestValidationInput{
		Request: copied, PathParams: q.params, Options: options,
		Route: &routers.Route{Spec: d.document, Path: route.path, PathItem: item, Method: route.method, Operation: item.GetOperation(route.method)},
	}, nil
}

func (d *description) checkRequest(route *route, q *request) error {
	if d == nil || route.undescribed {
		return nil
	}
	input, err := d.input(route, q)
	if err != nil {
		return err
	}
	// GitHub ignores a filter that it does not know, and so lists too much.
	for name := range q.URL.Query() {
		if input.Route.Operation.Parameters.GetByInAndName(openapi3.ParameterInQuery, name) == nil {
			return fmt.Errorf("it has no parameter %q", name)
		}
	}
	return openapi3filter.ValidateRequest(context.Background(), input)
}

func (d *description) checkReply(route *route, q *request, answer reply) error {
	if d == nil || route.undescribed || answer.header.Get("Content-Type") != jsonType {
		return nil
	}
	input, err := d.input(route, q)
	if err != nil {
		return err
	}
	return openapi3filter.ValidateResponse(context.Background(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: input, Options: input.Options,
		Status: answer.status, Header: answer.header, Body: io.NopCloser(bytes.NewReader(answer.body)),
	})
}
