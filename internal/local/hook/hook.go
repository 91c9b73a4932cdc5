// Package hook brings the contract into a coding agent's loop, and keeps its trace.
//
// [Run] takes one event and gives one reply. An adapter for each agent turns its
// protocol into an event and an answer back, and all else is shared:
//
//	at the start    the task and its conditions are told
//	before a call   the paths that it writes, and the commands that it runs, are judged
//	at a stop       the working tree is judged, and the stop refused while that is a rejection
//
// [Guard] does the same for a stream of requests under the Agent Control Standard.
//
// The rules:
//
//   - The contract is read from the default branch's commit. Without one, nothing is said or recorded.
//   - Package checks makes every decision on a change. The App stays the only enforcement.
//   - With no objection there is no decision, so the agent's own permissions still apply.
//   - What cannot be judged is denied, but an agent can always read, and in the end stop.
//   - A trace holds names, paths, digests and prompts, without secrets, and no file's contents.
package hook

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/go-json-experiment/json"

	"exitcheck/artifacts"
	"exitcheck/internal/judge/gate"
	"exitcheck/internal/judge/report"
)

// messagePrefix starts all that the hook says. Some agents hand it back as a prompt.
const messagePrefix = "Exitcheck: "

// Options say how the hook was called.
type Options struct {
	Agent        string
	Task         string     // in place of the one that the branch names
	Organisation *gate.File // that layer, if it is at hand
	NoAsk        bool       // deny what a person would be asked about
	Warnings     io.Writer
}

// Run reads one event of an agent and writes the reply. An error means that the
// event could not be read; all that goes wrong later is part of the reply.
func Run(ctx context.Context, o Options, in io.Reader, out io.Writer) error {
	if _, err := adapterFor(o.Agent); err != nil {
		return err
	}
	e, err := readEvent(o.Agent, in)
	if err != nil {
		return fmt.Errorf("standard input is not an event of %s: %w", o.Agent, err)
	}
	if r := adapters[e.agent].reply(e, respond(ctx, o, e)); r != nil {
		if err := json.MarshalWrite(out, r, asSent); err != nil {
			return err
		}
		_, err = fmt.Fprintln(out)
	}
	return err
}

func respond(ctx context.Context, o Options, e event) answer {
	o.Agent = e.agent
	if e.moment == 0 {
		return answer{}
	}
	p := workspaceOf(ctx, o, e)
	if p == nil {
		return answer{}
	}
	defer p.close()
	if e.hook != e.agent && p.ownHookRuns(e) {
		return answer{}
	}
	if e.moment == atStop && e.subagent != "" {
		e.moment = afterResponse // its parent goes on, and answers for the work
	}

	var a answer
	var call *artifacts.Call
	var assessed assessment
	switch e.moment {
	case atStart:
		p.checkGit(ctx)
		a.text = p.briefing()
		p.warmUp(ctx)
	case beforeCall:
		call = &artifacts.Call{Tool: e.tool}
		assessed = p.judgeCall(ctx, e, call)
		a = assessed.answer(e.canAsk && !o.NoAsk)
	case atStop:
		call = &artifacts.Call{Tool: "stop"}
		assessed = p.judgeStop(ctx, e)
	}

	err := p.updateRecord(ctx, e, func(r *record) {
		r.addEvent(e, p, call)
		if e.moment == atStop {
			a, assessed = r.answerStop(e, assessed)
		}
		if call != nil {
			call.At, call.Decision, call.Reason = time.Now(), string(a.decision), assessed.summary()
			r.addCall(e, *call)
		}
	})
	if err != nil {
		fmt.Fprintln(o.Warnings, "exitcheck: the trace was not recorded:", report.Visible(err.Error()))
		if e.moment == atStop && !e.refused { // without a count, only the agent can tell a first stop
			a, _ = new(record).answerStop(e, assessed)
		} else if e.moment == atStop {
			a = answer{}
		}
	}
	return a
}
