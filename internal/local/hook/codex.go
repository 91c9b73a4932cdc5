package hook

import "fmt"

// Codex follows Claude Code, except that "ask" makes a reply invalid, and the call then goes ahead.
var codex = adapter{
	title:     "Codex",
	trust:     "Start Codex interactively, trust the folder, and approve each hook under /hooks. Do that in every clone, and again whenever the hooks change. `codex exec --trust` alone runs no hooks.",
	sandboxed: true,
	settings:  ".codex/hooks.json",
	events:    claudeEvents,
	entry: func(l launch, at moment) string {
		// On Windows its shell may be cmd, which reads neither of the other forms.
		return claudeEntry(fmt.Sprintf(`"command": %q, "commandWindows": %q`, l.inSh(), l.plain), at)
	},
	read:  func(_ payload, e *event) { e.canAsk = false },
	reply: claudeReply,
}
