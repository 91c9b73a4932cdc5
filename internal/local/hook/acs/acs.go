// Package acs speaks version 0.1 of the OWASP Agent Control Standard, as a guardian on a pair of streams.
//
//	err := acs.Guardian{Secret: secret, Judge: judge}.Serve(os.Stdin, os.Stdout)
//
// The rules:
//
//   - A message is JSON-RPC 2.0 after a Content-Length header. Requests are answered in order.
//   - A request is judged only if it is signed, fresh, new, and of a method that its session's handshake named.
//   - Every reply is signed, unless the request names no session from which to derive the key.
//   - The agent is told to deny whatever it gets no decision on.
//   - It knows nothing of contracts: every decision is the judge's.
package acs

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// The limits.
const (
	maxMessageBytes = 64 << 20
	minSecretBytes  = 32
	maxSkew         = 5 * time.Minute
	askSeconds      = 600
)

// The methods that reach the judge. Any other step is only entered in the chain, and allowed.
const (
	SessionStart  = "steps/sessionStart"
	AgentTrigger  = "steps/agentTrigger"
	UserMessage   = "steps/userMessage"
	ToolCall      = "steps/toolCallRequest"
	AgentResponse = "steps/agentResponse"
	Inventory     = "agbom/snapshot"
)

// A Step is what an agent is about to do, or has been told.
type Step struct {
	Method, RequestID string
	Session           string // of the outermost agent
	Subagent          string // its own session, if one is at work
	Model             string // if the agent has named it
	Text              string // of a message, a trigger or a response

	Tool, Capability, Command string
	Arguments                 map[string]jsontext.Value
}

// A Verdict is the judge's word on a step. The zero verdict allows it.
type Verdict struct {
	Decision  string // "deny", "ask" or none
	Reasoning string
	NoOneAsks bool // it is a denial only because nobody can be asked
}

// A Guardian answers the requests of one agent, in any number of sessions.
type Guardian struct {
	Secret                       []byte // shared with the agent
	Judge                        func(Step) Verdict
	CanAsk                       bool
	StepTimeout, ResponseTimeout time.Duration // how long the agent is to wait

	sessions map[string]*session
}

// Serve answers requests until the input ends. An error means that the stream cannot be used any longer.
func (g Guardian) Serve(in io.Reader, out io.Writer) error {
	if len(g.Secret) < minSecretBytes {
		return fmt.Errorf("the secret has fewer than %d bytes; make one with: openssl rand -hex 32", minSecretBytes)
	}
	g.sessions = map[string]*session{}
	for messages := bufio.NewReader(in); ; {
		message, err := readMessage(messages)
		var reply []byte
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, errTooLarge):
			reply, err = json.Marshal(request{}.fail(invalidRequest, err.Error()))
		case err == nil:
			reply, err = g.answerAll(message)
		}
		if err == nil {
			_, err = fmt.Fprintf(out, "Content-Length: %d\r\n\r\n%s", len(reply), reply)
		}
		if err != nil {
			return err
		}
	}
}

var (
	errTooLarge = fmt.Errorf("the message is larger than the limit of %d MiB", maxMessageBytes>>20)
	errUnframed = errors.New(`a message must start with "Content-Length: N" and an empty line`)
)

// readMessage returns [io.EOF] only between two messages.
func readMessage(in *bufio.Reader) ([]byte, error) {
	length, started := int64(-1), false
	for {
		raw, err := in.ReadSlice('\n')
		line := strings.TrimSpace(strings.TrimPrefix(string(raw), "\uFEFF"))
		name, value, isHeader := strings.Cut(line, ":")
		switch {
		case line == "" && !started && err != nil:
			return nil, err
		case err != nil || line != "" && (!isHeader || strings.ContainsAny(name, `{["`)):
			return nil, errUnframed
		case line == "" && started:
			return readBody(in, length)
		case strings.EqualFold(name, "Content-Length"):
			if length, err = strconv.ParseInt(strings.TrimSpace(value), 10, 64); err != nil {
				return nil, errUnframed
			}
		}
		started = line != ""
	}
}

func readBody(in io.Reader, length int64) (message []byte, err error) {
	switch {
	case length < 0:
		return nil, errUnframed
	case length > maxMessageBytes:
		if _, err = io.CopyN(io.Discard, in, length); err == nil {
			return nil, errTooLarge
		}
	default:
		message = make([]byte, length)
		_, err = io.ReadFull(in, message)
	}
	if err != nil {
		return nil, fmt.Errorf("the input ends within a message of %d bytes", length)
	}
	return message, nil
}

// answerAll answers one request, or each of a batch.
func (g Guardian) answerAll(message jsontext.Value) ([]byte, error) {
	var batch []jsontext.Value
	switch {
	case !message.IsValid():
		return json.Marshal(request{}.fail(parseError, "the message is not JSON, or has a name twice or text that is not Unicode"))
	case json.Unmarshal(message, &batch) != nil || len(batch) == 0:
		return g.answer(message)
	}
	for i, each := range batch {
		var err error
		if batch[i], err = g.answer(each); err != nil {
			return nil, err
		}
	}
	return json.Marshal(batch)
}
