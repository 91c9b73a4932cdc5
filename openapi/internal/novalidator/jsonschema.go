// Package jsonschema keeps a validator of JSON values out of the binary. The replace line in
// Exitcheck's go.mod puts this module in its place.
//
// kin-openapi imports that validator, which compiles five metaschemas whenever a program starts.
// That would be more than a third of the time that a hook takes to start. kin-openapi uses it only
// to validate values by OpenAPI 3.1, and Exitcheck compares descriptions and validates no values.
//
// So this package only declares the names that kin-openapi mentions. Delete it once the validator
// compiles its metaschemas on first use.
package jsonschema

// NewCompiler is where any use of the validator starts. It panics, because kin-openapi would
// answer an error by falling back to the rules of OpenAPI 3.0 in silence.
func NewCompiler() *Compiler {
	panic("values cannot be validated by OpenAPI 3.1: remove the replace line for jsonschema from go.mod")
}

// A Compiler is never made.
type Compiler struct{ compiler }

// A Schema is never made.
type Schema struct{ validator }

// A Draft is never made.
type Draft struct{}

// A Format is never made.
type Format struct {
	Name     string
	Validate func(any) error
}

// A ValidationError is never made.
type ValidationError struct {
	error
	SchemaURL        string
	InstanceLocation []string
	ErrorKind        ErrorKind
	Causes           []*ValidationError
}

// An ErrorKind is one of package kind's types.
type ErrorKind interface{ KeywordPath() []string }

// Draft2020 is the draft that kin-openapi asks for.
var Draft2020 *Draft

type compiler interface {
	DefaultDraft(*Draft)
	RegisterFormat(*Format)
	AssertFormat()
	AddResource(url string, document any) error
	Compile(url string) (*Schema, error)
}

type validator interface{ Validate(any) error }
