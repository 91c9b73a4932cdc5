package main

import (
	"bufio"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gowebpki/jcs"

	"exitcheck/internal/rig/gittest"
)

const (
	acsSecret  = "a secret that only these tests use"
	acsSession = "00000000-0000-4000-8000-00000000000a"
	acsHello   = `{"acs_versions_supported": ["1.0.0", "0.1.0"], "transports_supported": ["http", "stdio"], "provenance_producer": "none", "profiles_supported": ["acs-core", "acs-trace"],
		"methods_implemented": ["steps/sessionStart", "steps/userMessage", "steps/toolCallRequest", "steps/toolCallResult", "steps/agentResponse", "steps/subagentStart", "agbom/snapshot"]}`
)

// An observed agent speaks the Agent Control Standard to the real command, and shares no code with it.
type observed struct {
	*gittest.Repo
	t       *testing.T
	in      io.Writer
	out     *bufio.Reader
	session string
	sent    int
	chains  map[string][]byte
}

func observe(t *testing.T, flags ...string) *observed {
	o := &observed{Repo: gittest.New(t), t: t, session: acsSession, chains: map[string][]byte{}}
	o.Commit("Start", gittest.Files{
		".github/exitcheck.yml": `{version: 1, commands: {deny: ["git push --force"], ask: ["terraform apply"]}, conditions: [scope: {allow: [src/]}]}`,
		"README.md":             "Payments.\n",
	})
	cmd := o.exitcheck(append([]string{"hook", "acs"}, flags...)...)
	in, err := cmd.StdinPipe()
	o.check(err)
	out, err := cmd.StdoutPipe()
	o.check(err)
	o.in, o.out, cmd.Stderr = in, bufio.NewReader(out), t.Output()
	o.check(cmd.Start())
	t.Cleanup(func() {
		o.check(in.Close())
		o.check(cmd.Wait())
	})
	return o
}

func (o *observed) exitcheck(args ...string) *exec.Cmd {
	cmd := exec.Command("exitcheck", args...)
	cmd.Dir, cmd.Env = o.Dir, append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + o.t.TempDir(), "ACS_HMAC_SECRET=" + acsSecret}, gitEnvironment...)
	return cmd
}

func (o *observed) check(err error) {
	o.t.Helper()
	if err != nil {
		o.t.Fatal(err)
	}
}

func (o *observed) canonical(text string) []byte {
	data, err := jcs.Transform([]byte(text))
	o.check(err)
	return data
}

func (o *observed) mac(envelope string) string {
	key, err := hkdf.Key(sha256.New, []byte(acsSecret), nil, o.session, 32)
	o.check(err)
	h := hmac.New(sha256.New, key)
	h.Write(o.canonical(envelope))
	return base64.StdEncoding.EncodeToString(h.Sum(nil))
}

// request makes a signed request. Any pairs of texts are replaced before it is signed.
func (o *observed) request(method, payload string, edits ...string) string {
	o.sent++
	envelope := strings.NewReplacer(edits...).Replace(fmt.Sprintf(`{"jsonrpc": "2.0", "id": %d, "method": %q, "params": {"acs_version": "0.1.0", "request_id": "00000000-0000-4000-8000-%012[1]d",
		"timestamp": "NOW", "later": [1.50, "é<"], "metadata": {"agent_id": "coder", "session_id": %[3]q}, "payload": %s`, o.sent, method, o.session, payload))
	envelope = strings.Replace(envelope, "NOW", time.Now().Format(time.RFC3339Nano), 1)
	return envelope + `, "signature": {"algorithm": "HMAC-SHA256", "key_id": "one", "value": "` + o.mac(envelope+"}}") + `"}}}`
}

func (o *observed) exchange(message string) []byte {
	_, err := fmt.Fprintf(o.in, "Content-Length: %d\r\n\r\n%s", len(message), message)
	o.check(err)
	var length int
	_, err = fmt.Fscanf(o.out, "Content-Length: %d\r\n\r\n", &length)
	o.check(err)
	reply := make([]byte, length)
	_, err = io.ReadFull(o.out, reply)
	o.check(err)
	return reply
}

// expect holds a reply to the standard's rules, and to a decision, an error's code or "hello". It must also have the texts.
func (o *observed) expect(want, request string, texts ...string) {
	o.t.Helper()
	reply := o.exchange(request)
	type body struct {
		Code                      int
		Type, Decision, Reasoning string
		Version                   string `json:"acs_version"`
		RequestID                 string `json:"request_id"`
		Negotiated                string `json:"negotiated_version"`
		ChainHash                 string `json:"chain_hash"`
		Signature                 json.RawMessage
	}
	var sent, got struct {
		ID, Params    json.RawMessage
		Method        string
		Result, Error *body
	}
	var params body
	o.check(json.Unmarshal([]byte(request), &sent))
	o.check(json.Unmarshal(sent.Params, &params))
	o.check(json.Unmarshal(reply, &got))
	if (got.Result == nil) == (got.Error == nil) || string(got.ID) != string(sent.ID) {
		o.t.Fatalf("%s was answered by %s", request, reply)
	}

	b, outcome := got.Result, "hello"
	switch {
	case b == nil:
		b, outcome = got.Error, fmt.Sprint(got.Error.Code)
	case b.Negotiated == "":
		if outcome = b.Decision; b.Type != "final" || b.Version != "0.1.0" || b.RequestID != params.RequestID || b.Decision != "allow" && b.Reasoning == "" {
			o.t.Errorf("%s lacks what a decision needs", reply)
		}
	}
	if b.Decision != "" && sent.Method != "system/ping" {
		entry := fmt.Sprintf(`{"entry_id": %q, "step_id": %[1]q, "step_type": %q, "request_hash": "%x"}`, b.RequestID, sent.Method, sha256.Sum256(o.canonical(string(sent.Params))))
		head := sha256.Sum256(append(o.canonical(entry), o.chains[o.session]...))
		if o.chains[o.session] = head[:]; b.ChainHash != hex.EncodeToString(head[:]) {
			o.t.Errorf("%s does not continue the chain", reply)
		}
	}
	unsigned := strings.Replace(string(reply), `,"signature":`+string(b.Signature), "", 1)
	for _, text := range append(texts, `"value":"`+o.mac(unsigned)+`"`) {
		if outcome != want || !strings.Contains(string(reply), text) {
			o.t.Errorf("%s\ngot %s\nwant %s, with %s", request, reply, want, text)
		}
	}
}

func (o *observed) calls(want, tool, rest string, texts ...string) {
	o.t.Helper()
	o.expect(want, o.request("steps/toolCallRequest", `{"tool": {"name": "`+tool+`"}, `+rest+`}`), texts...)
}

func (o *observed) says(want, method, text string, texts ...string) {
	o.t.Helper()
	o.expect(want, o.request(method, `{"content": [{"type": "image", "value": {}}, {"type": "text", "value": "`+text+`"}]}`), texts...)
}

func TestAGuardianHoldsAnAgentToTheContract(t *testing.T) {
	o := observe(t)
	o.expect("hello", o.request("handshake/hello", acsHello), `"negotiated_version":"0.1.0"`, `"selected_transport":"stdio"`, `"default_ms":30000`, `"on_decision_failure":"deny"`, `"profiles_accepted":["acs-core"]`,
		`"methods_evaluated":["steps/sessionStart","steps/userMessage","steps/toolCallRequest","steps/agentResponse","agbom/snapshot","steps/subagentStart"]`)
	o.expect("allow", o.request("steps/sessionStart", `{}`), "Never run")
	o.expect("allow", o.request("agbom/snapshot", `{"agbom": {"components": [{"type": "tool", "name": "save"}, {"type": "model", "name": "large"}]}}`))
	o.says("allow", "steps/userMessage", "Check the IBAN.")

	o.calls("allow", "Write", `"arguments": {"file_path": {"value": "src/a.go"}, "content": {"value": "package a"}}`)
	o.calls("deny", "Write", `"arguments": {"file_path": {"value": "b.txt"}, "content": {"value": "b"}}`, "`b.txt` is out of scope")
	o.calls("allow", "save", `"capability": "filesystem.write", "arguments": {"uri": {"value": "posix://`+o.Dir+`/src/a.go"}}`)
	o.calls("deny", "save", `"capability": "filesystem.write", "arguments": {"uri": {"value": "file://`+o.Dir+`/b%20c.txt"}}`, "`b c.txt` is out of scope")
	o.calls("deny", "save", `"capability": "filesystem.write", "arguments": {"where": {"value": "b.txt"}}`, "names no file")
	o.calls("deny", "drop", `"capability": "filesystem.delete", "raw_command": "drop it", "arguments": {"path": {"value": "README.md"}}`, "out of scope")
	o.calls("allow", "load", `"capability": "filesystem.read", "arguments": {"path": {"value": "README.md"}}`)
	o.calls("allow", "create", `"capability": "network.egress", "arguments": {"title": {"value": "A ticket"}}`)
	o.calls("deny", "terminal", `"raw_command": "git push -f", "arguments": {}`, "denies the command")
	o.calls("deny", "Bash", `"raw_command": "ls", "arguments": {"command": {"value": "git push -f"}}`)
	o.calls("deny", "spawn", `"capability": "process.execute", "arguments": {"cmd": {"value": ["git", "push", "-f"]}}`)
	o.calls("allow", "spawn", `"capability": "process.execute", "arguments": {"cmd": {"value": ["echo", "it's; git push -f"]}}`)
	o.calls("ask", "spawn", `"capability": "process.execute", "arguments": {"what": {"value": "ls"}}`)
	o.calls("ask", "Bash", `"arguments": {"command": {"value": "terraform apply"}}`, `"ask_details":{"approver":{"type":"human","id":"user"},"question":"Exitcheck`, `"timeout_seconds":600,"timeout_disposition":"deny"`)
	o.expect("allow", o.request("steps/toolCallResult", `{"tool": 1}`))
	o.says("allow", "steps/agentResponse", "Done.")

	// A subagent has a session and a chain of its own. Its calls are judged, and its response is not.
	const child = "00000000-0000-4000-8000-00000000000b"
	o.Write(gittest.Files{"stray.txt": ""})
	o.expect("allow", o.request("steps/subagentStart", `{"subagent_session_id": "`+child+`", "subagent_descriptor": {"model_id": "small"}}`))
	o.session = child
	o.says("allow", "steps/userMessage", "Look around.")
	o.calls("deny", "Bash", `"arguments": {"command": {"value": "git push -f"}}`)
	o.says("allow", "steps/agentResponse", "Escalate: I only looked")
	o.session = acsSession

	for range 3 {
		o.says("deny", "steps/agentResponse", "Done.", "`stray.txt` is out of scope")
	}
	o.says("allow", "steps/agentResponse", "Done.", "the agent stopped, although")
	o.says("allow", "steps/userMessage", "Try again.")
	o.says("deny", "steps/agentResponse", "Done.")
	o.says("allow", "steps/agentResponse", `No.\nEscalate: it needs that file`)

	shown, err := o.exitcheck("trace", "show", "--format", "json").Output()
	o.check(err)
	var trace struct {
		Sessions []struct {
			Agent           string
			Models, Prompts []string
			Calls           []struct{}
		}
	}
	o.check(json.Unmarshal(shown, &trace))
	if s := trace.Sessions[0]; fmt.Sprint(len(trace.Sessions), s.Agent, s.Models, s.Prompts, len(s.Calls)) != "1acs[large] [Check the IBAN. Try again.] 22" {
		t.Errorf("the trace is %s", shown)
	}
	o.check(o.exitcheck("hook", "--check", "acs").Run())
}

func TestAGuardianReadsACallInAnyUsualForm(t *testing.T) {
	o := observe(t)
	o.Commit("Add an empty file", gittest.Files{"empty.txt": ""})
	o.expect("hello", o.request("handshake/hello", acsHello))
	for _, c := range []struct{ want, tool, capability, arguments string }{
		{"deny", "run", "process.execute", `{"command": "git", "args": ["push", "-f"]}`},
		{"deny", "run", "process.execute", `{"executable": "git", "arguments": "push -f"}`},
		{"deny", "run", "process.execute", `{"argv": ["timeout", 5, "git", "push", "-f"]}`},
		{"allow", "run", "process.execute", `{"command": "git", "args": ["commit", "-m", "no; git push -f"]}`},
		{"allow", "run", "process.execute", `{"command": "bash", "args": ["-c", "ls"]}`},
		{"allow", "run", "process.execute", `{"command": "ls", "path": ["/bin"], "input": {}}`},
		{"ask", "git", "process.execute", `{"args": ["push", "-f"]}`},
		{"deny", "exec", "", `{"command": "git push -f"}`},
		{"allow", "exec", "", `{"command": "git status"}`},
		{"allow", "cache", "network.egress", `{"command": "GET a("}`},
		{"deny", "write", "", `{"filePath": "b.txt", "content": "b"}`},
		{"deny", "write", "", `{"filePath": "src/a.go", "file_path": "b.txt", "content": "b"}`},
		{"allow", "save", "filesystem.write", `{"TargetFile": "src/a.go", "content": "package a"}`},
		{"allow", "save", "filesystem.write", `{"path": "src/a.json", "content": {"a": 1}}`},
		{"deny", "save", "filesystem.write", `{"path": "empty.txt", "content": {"a": 1}}`},
		{"deny", "save", "filesystem.write", `{"path": "empty.txt", "body": "b"}`},
	} {
		var values map[string]json.RawMessage
		o.check(json.Unmarshal([]byte(c.arguments), &values))
		var arguments []string
		for name, value := range values {
			arguments = append(arguments, fmt.Sprintf(`%q: {"value": %s}`, name, value))
		}
		o.calls(c.want, c.tool, fmt.Sprintf(`"capability": %q, "arguments": {%s}`, c.capability, strings.Join(arguments, ", ")))
	}
}

func TestAGuardianRefusesWhatTheStandardRefuses(t *testing.T) {
	o := observe(t, "--no-ask")
	start := func(edits ...string) string { return o.request("steps/sessionStart", `{}`, edits...) }
	o.expect("allow", strings.Replace(o.request("system/ping", `{"echo": "there?"}`, "NOW", "2001-01-01T00:00:00Z"), "signature", "other", 1), `"status":"ok","echo":"there?","server_timestamp":"2`)
	o.expect("-32003", start(), `"method":"steps/sessionStart"`)
	o.expect("-32001", o.request("handshake/hello", acsHello, `, "0.1.0"]`, "]"), `"supported_versions":["0.1.0"]`)
	o.expect("-32000", o.request("handshake/hello", acsHello, `, "stdio"`, ""))
	o.expect("-32602", o.request("handshake/hello", `{}`))
	o.expect("hello", o.request("handshake/hello", acsHello), `"approver_types_supported":[]`)

	first := start(`"later"`, `"nonce": "0123456789abcdef", "later"`)
	o.expect("-32004", strings.Replace(first, "1.50", "1.51", 1))
	o.expect("-32004", strings.Replace(first, "signature", "other", 1))
	o.expect("-32004", strings.Replace(first, "HMAC-SHA256", "ML-DSA-65", 1))
	o.expect("allow", first, `"key_id":"one"`)
	o.expect("-32005", first)
	o.expect("-32005", start(`"later"`, `"nonce": "0123456789abcdef", "later"`))
	o.expect("-32006", start("NOW", "2001-01-01T00:00:00Z"), `"skew_window_ms":300000`)
	o.expect("-32006", start("NOW", "2999-01-01T00:00:00Z"))
	o.expect("-32001", start(`"0.1.0"`, `"1.0.0"`))
	o.expect("-32602", start("agent_id", "other"))
	o.expect("-32602", start("NOW", "yesterday"))
	o.expect("-32601", o.request("system/other", `{}`))
	o.expect("-32003", o.request("steps/memoryStore", `{}`))
	o.expect("-32602", o.request("steps/agentResponse", `{"content": []}`))
	o.expect("-32602", o.request("steps/subagentStart", `{"subagent_session_id": "`+acsSession+`"}`))
	o.calls("-32602", "Bash", `"arguments": {"command": "git push -f"}`)
	o.calls("-32602", "Bash", `"arguments": {"command": {}}`)
	o.calls("deny", "Bash", `"arguments": {"command": {"value": "terraform apply"}}`, `"reason_codes":["approver_unavailable"]`)

	for message, want := range map[string]string{
		`{"id": 1, "id": 2}`: `{"jsonrpc":"2.0","id":null,"error":{"code":-32700`,
		`[]`:                 `{"jsonrpc":"2.0","id":null,"error":{"code":-32600`,
		`{"jsonrpc": "2.0", "method": "system/ping"}`: `{"jsonrpc":"2.0","id":null,"error":{"code":-32600`,
		`[1, ` + start() + `]`:                        `an id"}},{"jsonrpc":"2.0","id":` + fmt.Sprint(o.sent) + `,"result":{"type":"final"`,
	} {
		if got := string(o.exchange(message)); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", message, got, want)
		}
	}
}

func TestAGuardianSaysWhyItCannotWork(t *testing.T) {
	o := observe(t)
	secretFile := filepath.Join(t.TempDir(), "secret")
	o.check(os.WriteFile(secretFile, []byte(acsSecret+"\r\n"), 0o600))
	hello := o.request("handshake/hello", acsHello)
	for _, c := range []struct{ env, input, want string }{
		{"ACS_HMAC_SECRET=", "", "set ACS_HMAC_SECRET_FILE"},
		{"ACS_HMAC_SECRET=short", "", "fewer than 32 bytes"},
		{"ACS_HMAC_SECRET_FILE=absent", "", "no such file"},
		{"", `{"jsonrpc": "2.0"}` + "\n", "must start with \"Content-Length"},
		{"", "Content-Length: 9\r\n\r\n", "ends within a message"},
		{"ACS_HMAC_SECRET_FILE=" + secretFile, fmt.Sprintf("content-length: %d\nContent-Type: application/json\n\n%s\nrest", len(hello), hello), "negotiated_version"},
	} {
		cmd := o.exitcheck("hook", "acs")
		cmd.Env, cmd.Stdin = append(cmd.Env, c.env), strings.NewReader(c.input)
		if got, err := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != cannot || !strings.Contains(string(got), c.want) {
			t.Errorf("%+v: got %s (%v)", c, got, err)
		}
	}
}
