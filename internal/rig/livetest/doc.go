// Package livetest holds one story that runs against the stand-in and, for whoever
// has an App and an empty repository, against GitHub itself. docs/architecture.md says how.
package livetest
