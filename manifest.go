// Package exitcheck holds the GitHub App manifest, app.yml: the one list of
// the permissions and events that Exitcheck asks for.
package exitcheck

import _ "embed" // for go:embed

//go:embed app.yml
var manifest string

// Manifest returns the text of app.yml.
func Manifest() string { return manifest }
