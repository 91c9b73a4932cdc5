// Package openapi tells whether two descriptions of an HTTP API differ on the
// wire, and whether the differences can break a client.
//
//	changes, err := openapi.Compare(ctx,
//		openapi.Description{FS: baseTree, Path: "api/openapi.yaml"},
//		openapi.Description{FS: headTree, Path: "api/openapi.yaml"})
//
// It reads Swagger 2.0 and OpenAPI 3.0 to 3.2, as JSON or YAML, in one file or
// many. The rules:
//
//   - Prose, examples, order, layout, the names of components and the spelling
//     of one version or another are no change. All else is, known or not.
//   - A change is breaking unless a rule shows that it is compatible.
//   - A reference is followed only within the given tree, and only when the
//     wire depends on it. One that cannot be followed is an error.
//   - The result depends on the two descriptions alone. Limits count bytes and
//     steps, never time.
//
// Each side is built into a graph of what goes over the wire, apart from the
// routes whose text did not change. Elements that are alike get one class, a
// walk finds each difference between the others, and a table of rules, or
// oasdiff, judges each difference by itself.
package openapi

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
)

// A Description is a root file and the tree that its references resolve in.
// The tree is never listed, and each file is read once.
type Description struct {
	FS   fs.FS
	Path string
}

// A Change is one difference on the wire.
type Change struct {
	// Operation is like "POST /payments" or "webhook POST newPayment", or is
	// "the API" for the servers that operations inherit.
	Operation string `json:"operation"`
	// Rule is the kind of change, such as "response-status-added".
	Rule string `json:"rule"`
	// Message continues the operation: "adds the response status `422`". Text
	// from the description is in backticks, and holds none.
	Message  string `json:"message"`
	Breaking bool   `json:"breaking"`
	// Path and Line are in the head: the change, or what held a part now removed.
	Path string `json:"path,omitempty"`
	Line int    `json:"line,omitempty"`
}

// A ReadError says which side of a comparison cannot be read: the head, if both
// cannot. It matches [fs.ErrNotExist] only when that side's root file is absent.
type ReadError struct {
	Base bool
	Err  error
}

func (e *ReadError) Error() string { return e.Err.Error() }

func (e *ReadError) Unwrap() error { return e.Err }

// errTooComplex is wrapped by [Compare] when both sides can be read, but to
// compare them is past the limits.
var errTooComplex = errors.New("the descriptions are too complex to compare")

// Operations lists the operations under paths, such as "POST /payments", sorted.
// It fails wherever [Compare] could not read the description.
func Operations(ctx context.Context, d Description) ([]string, error) {
	s, err := open(ctx, d, nil)
	var w wire
	if err == nil {
		w, err = s.build(s.routes())
	}
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	names := []string{}
	for _, operation := range w.api.in(slotOperation) {
		names = append(names, subject(operation.label))
	}
	slices.Sort(names)
	return names, nil
}

// Compare lists the changes from base to head, sorted by operation, rule and
// message. There are none exactly when the wire is the same. A base without an
// FS means that there was no description, so every operation is added.
//
// An error is a [*ReadError], says that the descriptions are too complex, or is that of the context.
func Compare(ctx context.Context, base, head Description) ([]Change, error) {
	changes, err := compare(ctx, base, head, true)
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return nil, err
	}
	return changes, nil
}

// compare builds and compares every route, unless it may skip those that are unchanged.
func compare(ctx context.Context, base, head Description, skipUnchanged bool) ([]Change, error) {
	is, err := open(ctx, head, nil)
	if err != nil {
		return nil, &ReadError{Err: err}
	}
	headRoutes := is.routes()

	var was *source
	var baseRoutes map[route]node
	var baseErr error
	if base.FS != nil {
		if was, baseErr = open(ctx, base, is); baseErr == nil {
			if baseRoutes = was.routes(); skipUnchanged {
				dropUnchanged(was, is, baseRoutes, headRoutes)
			}
		}
	}

	after, err := is.build(headRoutes)
	if err != nil {
		return nil, &ReadError{Err: err}
	}
	before := wire{api: &element{}, servers: &element{}}
	if was != nil {
		if skipUnchanged && was.hasFilesOf(is) {
			return nil, nil
		}
		before, baseErr = was.build(baseRoutes)
	}
	if baseErr != nil {
		return nil, &ReadError{Base: true, Err: baseErr}
	}
	return diffWires(comparingBudget(ctx), before, after)
}
