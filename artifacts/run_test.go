package artifacts_test

import (
	"bytes"
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/gowebpki/jcs"
	attestation "github.com/in-toto/attestation/go/v1"
	"github.com/secure-systems-lab/go-securesystemslib/dsse"
	"github.com/secure-systems-lab/go-securesystemslib/signerverifier"
	"golang.org/x/text/encoding/unicode"
	"google.golang.org/protobuf/encoding/protojson"

	"exitcheck/artifacts"
	"exitcheck/change"
	"exitcheck/checks"
	"exitcheck/contract"
)

var (
	key    = ed25519.NewKeyFromSeed(bytes.Repeat([]byte{1}, ed25519.SeedSize))
	public = key.Public().(ed25519.PublicKey)
	other  = ed25519.NewKeyFromSeed(bytes.Repeat([]byte{2}, ed25519.SeedSize)).Public().(ed25519.PublicKey)
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// waived is a run that a person's waiver turned into an accept.
func waived() artifacts.Run {
	run := artifacts.Run{
		Rules:    checks.Rules,
		Contract: []artifacts.Layer{{Level: contract.Repository, Text: "version: 1\nwaivers: lead\nconditions: [scope: {allow: src}]"}},
		Claimed:  artifacts.Claimed{Log: "https://bot:hunter2@example.com/log", Marks: []string{"https://bot:hunter2@example.com"}},
		Projection: checks.Projection{
			Target:  checks.Target{Repository: "acme/pay"},
			Changes: []change.File{{Path: "caf\xe9", After: change.Entry{Mode: change.Regular, ID: "1"}}},
			Facts:   []json.RawMessage{[]byte("{}"), []byte("{}")},
		},
		Situation: checks.Situation{Now: time.Unix(1_800_000_000, 0).UTC(), Asked: "see https://bot:hunter2@example.com", Draw: 0.1},
	}
	conditions := must(run.Compile())
	run.Situation = conditions.MaskSituation(run.Situation)
	run.Input = artifacts.Input{
		Repository: "acme/pay", Head: strings.Repeat("a", 40),
		ContractDigest: conditions.Digest(), ChangeDigest: checks.ChangeDigest(run.Projection.Changes),
	}
	run.Situation.Reviews = []checks.Review{{
		By: checks.Account{Login: "lead"}, CanWrite: true, Waiver: "https://bot:hunter2@example.com is down",
		Change: run.Input.ChangeDigest, Contract: run.Input.ContractDigest, Shown: conditions.Decide(run.Projection, run.Situation).Shown(),
	}}
	run.Situation = conditions.MaskSituation(run.Situation)
	run.Verdict = conditions.Decide(run.Projection, run.Situation)
	return run
}

func payloadOf(artifact []byte) []byte {
	var envelope struct{ Payload []byte }
	err := json.Unmarshal(artifact, &envelope)
	return must(envelope.Payload, err)
}

// signed wraps any payload in an envelope whose signature holds.
func signed(payload []byte) []byte {
	const payloadType = "application/vnd.in-toto+json"
	encode := base64.StdEncoding.EncodeToString
	return fmt.Appendf(nil, `{"payloadType":%q,"payload":%q,"signatures":[{"sig":%q}]}`,
		payloadType, encode(payload), encode(ed25519.Sign(key, dsse.PAE(payloadType, payload))))
}

func TestARunIsSignedOpenedAndReplayed(t *testing.T) {
	run := waived()
	artifact := must(run.Sign(key))
	opened := must(artifacts.Open(artifact, other, public))
	if err := opened.Replay(); err != nil || opened.Outcome != checks.Accept || opened.Projection.Changes[0].Path != "caf\xe9" {
		t.Errorf("got %+v: %v", opened, err)
	}
	if _, err := artifacts.Open(artifact, other); err == nil {
		t.Error("another key opens it")
	}
	payload := payloadOf(artifact)
	if !bytes.Equal(artifact, must(opened.Sign(key))) || !bytes.Equal(payload, must(jcs.Transform(payload))) {
		t.Error("one run has more than one form")
	}
	if bytes.Contains(payload, []byte("hunter2")) || !strings.Contains(run.Claimed.Marks[0], "hunter2") {
		t.Errorf("credentials are left out of the artifact, and of nothing else:\n%s\n%+v", payload, run.Claimed)
	}
}

func TestStandardToolsReadIt(t *testing.T) {
	var envelope dsse.Envelope
	if err := json.Unmarshal(must(waived().Sign(key)), &envelope); err != nil {
		t.Fatal(err)
	}
	theirs := must(signerverifier.LoadKey(artifacts.MarshalPublicKey(public)))
	theirs.KeyID = artifacts.Digest(public)
	verifier := must(dsse.NewEnvelopeVerifier(must(signerverifier.NewED25519SignerVerifierFromSSLibKey(theirs))))
	if _, err := verifier.Verify(t.Context(), &envelope); err != nil {
		t.Error(err)
	}

	var statement attestation.Statement
	if err := protojson.Unmarshal(must(envelope.DecodeB64Payload()), &statement); err != nil {
		t.Fatal(err)
	}
	if err := statement.Validate(); err != nil || statement.GetPredicate().GetFields()["verdict"].GetStringValue() != "accept" {
		t.Errorf("got %v: %v", &statement, err)
	}
}

func TestFilesReadTheSameHoweverTheyAreSaved(t *testing.T) {
	var indented bytes.Buffer
	artifact := must(&indented, json.Indent(&indented, must(waived().Sign(key)), "", "  ")).Bytes()
	for name, save := range map[string]func([]byte) []byte{
		"BOM":  func(data []byte) []byte { return append([]byte("\uFEFF"), data...) },
		"CRLF": func(data []byte) []byte { return bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n")) },
		"UTF-16": func(data []byte) []byte {
			return must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(data))
		},
	} {
		keys := must(artifacts.ParsePublicKeys(save(append(artifacts.MarshalPublicKey(other), artifacts.MarshalPublicKey(public)...))))
		if _, err := artifacts.Open(save(artifact), keys...); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		if !key.Equal(must(artifacts.ParsePrivateKey(save(artifacts.MarshalPrivateKey(key))))) {
			t.Errorf("%s: another key", name)
		}
	}
}

func TestASignatureDoesNotMakeARecordTrue(t *testing.T) {
	payload := string(payloadOf(must(waived().Sign(key))))
	for want, edits := range map[string][]string{
		`facts give "reject"`:          {`"can_write":true`, `"can_write":false`},
		"findings or decision":         {`"by":["lead"]`, `"by":["other"]`},
		"projection digest":            {`"projection_digest":"sha256:`, `"projection_digest":"sha256:0`},
		"another repository":           {`"target":{"repository":"acme/pay"`, `"target":{"repository":"acme/web"`},
		"is about commit":              {`"gitCommit":"a`, `"gitCommit":"b`},
		"duplicate":                    {`"rules":2`, `"rules":2,"rules":2`},
		"a newer release":              {"run:v1", "run:v2"},
		"correction and not tampering": {`"rules":2`, `"rules":0`, `"can_write":true`, `"can_write":false`},
	} {
		run, err := artifacts.Open(signed([]byte(strings.NewReplacer(edits...).Replace(payload))), public)
		if err == nil {
			err = run.Replay()
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", edits, err, want)
		}
	}
}

// FuzzOpen tries the bytes as an artifact and, since anyone can sign, as the statement of one.
func FuzzOpen(f *testing.F) {
	artifact := must(waived().Sign(key))
	f.Add(artifact)
	f.Add(payloadOf(artifact))
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, err := artifacts.Open(data, other); err == nil {
			t.Fatal("it opens with a key that signed nothing")
		}
		run, err := artifacts.Open(signed(data), public)
		if err != nil || run.Replay() != nil {
			return
		}
		if got := must(run.Compile()).Decide(run.Projection, run.Situation).Outcome; got != run.Outcome {
			t.Fatalf("it replays as %s, and records %s", got, run.Outcome)
		}
	})
}
