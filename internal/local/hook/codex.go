package hook

// Codex follows Claude Code, except that "ask" makes a reply invalid, and the call then goes ahead.
var codex = adapter{
	settings: ".codex/hooks.json",
	events:   claudeEvents,
	entry:    claudeEntry,
	read:     func(_ payload, e *event) { e.canAsk = false },
	reply:    claudeReply,
}
