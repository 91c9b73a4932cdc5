package sast

import (
	"cmp"
	"fmt"
	"strconv"

	"exitcheck/text/lazy"
)

// A notification is what a tool says of its own run.
type notification struct {
	descriptor reference
	level      Severity
	message    message
	locations  []location
}

// An override is a rule's configuration for one run.
type override struct {
	rule reference
	configuration
}

// signalName leaves out the other words that tools write there, such as SpotBugs's "BUGS FOUND".
var signalName = lazy.Regexp(`^(?i:SIG[A-Z]{2,6}|KILL(ED)?|TERM(INATED)?|INT|ABRT|SEGV|BUS|HUP|QUIT|XCPU)$`)

// isKill reports whether an exit code is one that a shell, timeout(1) or Python gives a process that was stopped.
func isKill(code int) bool {
	const timedOut, signals = 124, 31
	return code == timedOut || code > 128 && code <= 128+signals || code < 0 && code >= -signals
}

func (r *run) readInvocation() {
	var successful, killedBy string
	var code int
	r.object(func(name []byte) {
		switch string(name) {
		case "executionSuccessful":
			successful = r.text()
		case "exitCode":
			code, _ = strconv.Atoi(r.text()) // any other value says nothing
		case "exitSignalName":
			if signal := r.text(); signalName.MatchString(signal) {
				killedBy = signal
			}
		case "exitSignalNumber":
			if signal := r.number(); signal > 0 {
				killedBy = cmp.Or(killedBy, fmt.Sprint("signal ", signal))
			}
		case "processStartFailureMessage":
			if said := r.prose(r.scalar()); said != "" {
				r.failed, r.cause = true, cmp.Or(r.cause, "it did not start: "+said)
			}
		case "toolExecutionNotifications", "toolConfigurationNotifications":
			r.array(r.readNotification)
		case "ruleConfigurationOverrides":
			r.array(r.readOverride)
		}
	})
	switch {
	case killedBy != "":
		r.failed, r.cause = true, "it was killed by "+killedBy
	case isKill(code):
		r.failed, r.cause = true, fmt.Sprint("it was killed, with exit code ", code)
	case successful == "false":
		r.failed = true
	case successful != "true" && code != 0:
		r.exitCode = code
	}
}

func (r *run) readNotification() {
	n := notification{descriptor: noReference}
	r.object(func(name []byte) {
		switch string(name) {
		case "descriptor":
			r.readReference(&n.descriptor)
		case "level":
			n.level = r.level()
		case "message":
			n.message = r.readMessage()
		case "locations":
			r.array(func() { n.locations = append(n.locations, r.readLocation()) })
		}
	})
	// Without a level of its own it has its descriptor's, which may be yet to come.
	if n.level.AtLeast(High) || n.level == "" && n.descriptor != noReference {
		r.countPlaces(len(n.locations))
		r.notifications = append(r.notifications, n)
	}
}

func (r *run) readOverride() {
	o := override{rule: noReference}
	r.object(func(name []byte) {
		switch string(name) {
		case "descriptor":
			r.readReference(&o.rule)
		case "configuration":
			o.configuration = r.readConfiguration()
		}
	})
	r.overrides = append(r.overrides, &o)
}

// fileErrors returns the errors that are about one file each. An error about no file fails the whole run.
func (r *run) fileErrors() []FileError {
	var found []FileError
	descriptors := newRuleIndex(r, func(c component) []*rule { return c.notifications })
	cause := ""
	for _, n := range r.notifications {
		descriptor := descriptors.find(n.descriptor)
		if r.err != nil || !cmp.Or(n.level, descriptor.level).AtLeast(High) {
			continue
		}
		said, before := r.messageText(n.message, descriptor), len(found)
		for _, at := range n.locations {
			if path := r.placeOf(at).Path; path != "" && path != "." {
				r.keep(len(r.driver.name) + len(said))
				found = append(found, FileError{Tool: r.driver.name, Path: path, Message: said})
			}
		}
		if len(found) == before {
			r.failed, r.cause = true, cmp.Or(r.cause, said)
		}
		cause = cmp.Or(cause, said)
	}
	r.cause = cmp.Or(r.cause, cause)
	return found
}
