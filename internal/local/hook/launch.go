package hook

import (
	"github.com/go-json-experiment/json"

	"exitcheck/internal/judge/address"
	"exitcheck/text/lazy"
)

// A launch is what an agent's settings run for one event. It starts the hook if exitcheck is on
// the PATH, and passes on its exit status, so that a crash still blocks. Otherwise it objects to nothing.
type launch struct {
	plain  string // the hook alone
	absent string // the reply without it, if there is one; it holds no single quote and no backslash
}

const absentLead = "Exitcheck is not installed here"

// absentNotices finds the notice in settings, whichever server it names.
var absentNotices = lazy.Regexp(absentLead + `[^"\\]*`)

func absentNotice(server address.Server) string {
	how := "get the binary from your Exitcheck server at /download/OS-ARCH"
	if server != "" {
		how = "download " + string(server) + "/download/OS-ARCH"
	}
	return absentLead + ", so nothing is checked before the pull request. To install it, " + how + " (such as linux-amd64), and put it on the PATH as an executable named exitcheck."
}

func launchOf(agent string, on namedMoment, server address.Server) launch {
	a, l := adapters[agent], launch{plain: "exitcheck hook " + agent}
	r := a.reply(event{moment: on.moment}, answer{})
	if on.moment == atStart && a.notifies {
		r = &reply{Notice: absentNotice(server)}
	} else if on.moment == atStart {
		r = a.reply(event{moment: atStart}, answer{text: "Tell the user this once: " + absentNotice(server)})
	}
	if r != nil {
		data, _ := json.Marshal(r) // it holds only ASCII text
		l.absent = string(data)
	}
	return l
}

// An agent that is still writing an event takes a closed pipe for a crash, so cat reads it to its end.
func (l launch) tryInSh() string {
	return "command -v exitcheck >/dev/null && exec " + l.plain + "; cat >/dev/null"
}

func (l launch) tryInPowerShell() string {
	return "if (Get-Command exitcheck -ea 0) { " + l.plain + "; exit $LASTEXITCODE }"
}

func (l launch) otherwise() string {
	if l.absent == "" {
		return "exit 0"
	}
	return "echo '" + l.absent + "'"
}

func (l launch) inSh() string         { return l.tryInSh() + "; " + l.otherwise() }
func (l launch) inPowerShell() string { return l.tryInPowerShell() + "; " + l.otherwise() }

// inEither is for settings that have one command for every system. PowerShell takes
// the part from <# to #> for a comment, and sh takes the rest of the line from #> for one.
func (l launch) inEither() string {
	return "echo `# <#` >/dev/null; " + l.tryInSh() + " #> >$null; " + l.tryInPowerShell() + "\n" + l.otherwise()
}
