package checks

import (
	"strings"

	"exitcheck/change"
)

// pathFinding makes a finding whose subject is a path.
func pathFinding(path, message, fix string) Finding {
	quoted := change.Quote(path)
	return Finding{Subject: quoted, Path: quoted, Message: message, Fix: fix}
}

// forbiddenChange makes a finding on a change that must not be made. The limits say what is allowed, and may be empty.
func forbiddenChange(f change.File, message, limits string) Finding {
	fix := "restore this file as the base has it."
	if f.Added() {
		fix = "remove this file."
	}
	finding := pathFinding(f.Path, message, strings.TrimSpace(fix+" "+limits))
	finding.Reason, finding.Limits = MustNotChange, limits
	return finding
}
