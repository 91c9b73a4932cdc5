package main

import (
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"os"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/secure-systems-lab/go-securesystemslib/dsse"

	"exitcheck/artifacts"
)

func writeJUnit(ts *testscript.TestScript, args []string) {
	children := map[string]string{"pass": "", "fail": `<failure message="got 1, want 2"/>`, "skip": "<skipped/>", "flaky": "<flakyFailure/>"}
	lines := []string{args[0], "<testsuite>"}
	for _, test := range args[1:] {
		id, outcome, _ := strings.Cut(test, "=")
		suite, name, _ := strings.Cut(html.EscapeString(id), ".")
		child, known := children[outcome]
		if !known {
			ts.Fatalf("%q is no outcome", outcome)
		}
		lines = append(lines, fmt.Sprintf(`<testcase classname="%s" name="%s">%s</testcase>`, suite, name, child))
	}
	writeLines(ts, os.O_TRUNC, append(lines, "</testsuite>"))
}

func writeSARIF(ts *testscript.TestScript, args []string) {
	var results []string
	for _, finding := range args[2:] {
		parts, suppressions := strings.Split(finding, ":"), ""
		if len(parts) > 4 {
			suppressions = `{"kind": "inSource"}`
		}
		results = append(results, fmt.Sprintf(`{"ruleId": %q, "level": %q, "message": {"text": "Look here."}, "suppressions": [%s],
			"locations": [{"physicalLocation": {"artifactLocation": {"uri": %q}, "region": {"startLine": %s}}}]}`,
			parts[0], parts[1], suppressions, parts[2], parts[3]))
	}
	writeLines(ts, os.O_TRUNC, []string{args[0], fmt.Sprintf(
		`{"version": "2.1.0", "runs": [{"tool": {"driver": {"name": %q}}, "results": [%s]}]}`, args[1], strings.Join(results, ","))})
}

func writeKeys(ts *testscript.TestScript, args []string) {
	public, private, err := ed25519.GenerateKey(nil)
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs(args[0]+".key"), artifacts.MarshalPrivateKey(private), 0o600))
	ts.Check(os.WriteFile(ts.MkAbs(args[0]+".pub"), artifacts.MarshalPublicKey(public), 0o644))
}

func readEnvelope(ts *testscript.TestScript, name string) (envelope dsse.Envelope, statement string) {
	ts.Check(json.Unmarshal([]byte(ts.ReadFile(name)), &envelope))
	payload, err := envelope.DecodeB64Payload()
	ts.Check(err)
	return envelope, string(payload)
}

func printPayload(ts *testscript.TestScript, args []string) {
	_, statement := readEnvelope(ts, args[0])
	fmt.Fprintln(ts.Stdout(), statement)
}

func forge(ts *testscript.TestScript, args []string) {
	envelope, statement := readEnvelope(ts, args[0])
	for edits := args[3:]; len(edits) > 0; edits = edits[2:] {
		if !strings.Contains(statement, edits[0]) {
			ts.Fatalf("the statement has no %s", edits[0])
		}
		statement = strings.ReplaceAll(statement, edits[0], edits[1])
	}
	envelope.Payload = base64.StdEncoding.EncodeToString([]byte(statement))
	if args[2] != "-" {
		key, err := artifacts.ParsePrivateKey([]byte(ts.ReadFile(args[2])))
		ts.Check(err)
		envelope.Signatures[0].Sig = base64.StdEncoding.EncodeToString(ed25519.Sign(key, dsse.PAE(envelope.PayloadType, []byte(statement))))
	}
	data, err := json.Marshal(envelope)
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), data, 0o644))
}
