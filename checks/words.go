package checks

import "exitcheck/change"

// about makes a finding whose subject is a path.
func about(path, message, fix string) Finding {
	quoted := change.Quote(path)
	return Finding{Subject: quoted, Path: quoted, Message: message, Fix: fix}
}
