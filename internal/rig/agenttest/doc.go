// Package agenttest runs the real coding agents against the hook, with a scripted model in place of theirs.
//
//	EXITCHECK_TEST_AGENTS=$HOME/exitcheck-agents go test -v -timeout 30m ./internal/rig/agenttest
//
// The rules:
//
//   - The tests skip unless that variable names a folder. The agents are installed there from npm.
//   - Agents and model run in a network namespace that has only loopback, so they need Linux, unshare and ip.
//   - An agent gets an empty environment, a fresh home and a dummy key: nothing of the person's own.
package agenttest
