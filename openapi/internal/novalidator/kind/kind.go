// Package kind declares the kinds of error that kin-openapi mentions. The package above says why.
package kind

// No value of these types is ever made.
type (
	Schema    struct{ errorKind }
	Group     struct{ errorKind }
	Reference struct{ errorKind }
)

type errorKind interface{ KeywordPath() []string }
