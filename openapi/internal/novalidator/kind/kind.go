// Package kind declares the kinds of error that kin-openapi mentions. The package above says why.
package kind

// A Schema is never made.
type Schema struct{ errorKind }

// A Group is never made.
type Group struct{ errorKind }

// A Reference is never made.
type Reference struct{ errorKind }

type errorKind interface{ KeywordPath() []string }
