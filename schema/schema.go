// Package schema holds the published JSON Schemas.
package schema

import _ "embed" // for the directive below

//go:embed contract.schema.json
var contract string

// Contract returns the JSON Schema of a contract's layer.
func Contract() string { return contract }
