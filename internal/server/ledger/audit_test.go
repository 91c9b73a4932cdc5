package ledger_test

import (
	"archive/zip"
	"bytes"
	"crypto/ed25519"
	"database/sql"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"exitcheck/artifacts"
	"exitcheck/internal/rig/githubtest"
	"exitcheck/internal/rig/servertest"
	"exitcheck/internal/rig/storetest"
	"exitcheck/internal/server"
	"exitcheck/internal/server/ledger"
	"exitcheck/internal/server/store"
)

var (
	serverKey   = ed25519.NewKeyFromSeed(bytes.Repeat([]byte{1}, ed25519.SeedSize))
	strangerKey = ed25519.NewKeyFromSeed(bytes.Repeat([]byte{2}, ed25519.SeedSize))
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// history is a chain of four: the start, an accepted task with evidence, a bypass and a direct push.
func history(t *testing.T, databaseURL string) *story {
	t.Helper()
	s := &story{t: t, World: servertest.New(t, func(c *server.Config, _ *githubtest.Options) { c.SigningKey, c.DatabaseURL = serverKey, databaseURL })}
	s.repo = s.Repo("acme/payments", tested, tasks)
	pr := s.propose("src", "Task: T-1", "in_progress")
	pr.Run("ci.yml").Upload("junit", files{"report.xml": green}).Complete("success")
	pr.WaitCheck("success")
	pr.Merge(githubtest.Squash, maintainer)
	s.propose("src", "", "in_progress").Merge(githubtest.Squash, maintainer)
	s.repo.Push("main", s.edit("docs"))
	s.chain(start, "accepted", bypass, direct)
	return s
}

// edited returns a record with its statement changed and its signature left.
func edited(record []byte, from, to string) []byte {
	var envelope struct{ Payload []byte }
	must(0, json.Unmarshal(record, &envelope))
	encode := base64.StdEncoding.EncodeToString
	return bytes.Replace(record, []byte(encode(envelope.Payload)), []byte(encode(bytes.Replace(envelope.Payload, []byte(from), []byte(to), 1))), 1)
}

func resigned(record []byte, key ed25519.PrivateKey, change func(*artifacts.Checkpoint)) []byte {
	c := must(artifacts.OpenCheckpoint(record))
	change(c)
	return must(c.Sign(key))
}

func launder(c *artifacts.Checkpoint) { c.Kind, c.Door = artifacts.Accepted, "" }

func TestBothDatabasesKeepAChain(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, databaseURL string) {
		s := history(t, databaseURL)
		s.repo.ForcePush("main", s.entries("main")[0].Commit)
		s.chain(start, "accepted", bypass, direct, forced)
		db := must(store.OpenToRead(t.Context(), databaseURL, s.Config.DataDir))
		defer db.Close()
		if n := must(ledger.Audit(t.Context(), db, ledger.Scope{})).Counts(); n != (ledger.Counts{Records: 5, SideDoors: 3}) || s.finished("T-1") {
			t.Errorf("%+v", n)
		}
	})
}

func TestAnAuditFindsWhatWasDoneToTheDatabase(t *testing.T) {
	t.Parallel()
	s := history(t, "")
	s.Stop()
	record := func(sequence int) []byte {
		return must(s.Store.Checkpoint(t.Context(), s.repo.ID, "main", sequence)).Record
	}
	put := func(sequence int, record []byte) string {
		return fmt.Sprintf("UPDATE checkpoints SET record = x'%x' WHERE sequence = %d;", record, sequence)
	}
	run := s.entries("main")[1].Run
	live := must(sql.Open("sqlite", filepath.Join(s.Config.DataDir, store.SQLiteFile)))
	defer live.Close()
	original := filepath.Join(t.TempDir(), "copy")
	must(live.Exec("VACUUM INTO $1", original))

	for statements, want := range map[string]string{
		put(3, edited(record(3), "side_door", "accepted")):                                          "record 3: the signature does not hold",
		put(3, resigned(record(3), strangerKey, launder)):                                           "record 3: the signature does not hold",
		put(3, resigned(record(3), serverKey, launder)):                                             `record 3: it says "accepted", but its run's verdict is "wait"`,
		put(4, resigned(record(4), serverKey, launder)):                                             `record 4: it says "accepted", but names no run`,
		put(3, resigned(record(3), serverKey, func(c *artifacts.Checkpoint) { c.MergedBy = "x" })):  "record 3: it was replaced",
		put(4, resigned(record(4), serverKey, func(c *artifacts.Checkpoint) { c.Branch = "x" })):    "record 4: it belongs to another chain",
		put(2, resigned(record(2), serverKey, func(c *artifacts.Checkpoint) { c.PullRequest = 9 })): "record 2: its run judged another pull request",
		put(2, resigned(record(2), serverKey, func(c *artifacts.Checkpoint) { c.Kind = "waived" })): `but its run says "accepted"`,
		put(2, resigned(record(2), serverKey, func(c *artifacts.Checkpoint) { c.Tree = "x" })):      "whether the tree merged is the tree judged",
		put(2, record(3)) + put(3, record(2)):                                                       "record 3: it is out of order",
		put(2, []byte("?")):                                                                         "record 2: not a checkpoint",

		"DELETE FROM checkpoints WHERE sequence = 1":                    "record 1: it is missing",
		"DELETE FROM checkpoints WHERE sequence = 3":                    "record 3: it is missing",
		"DELETE FROM checkpoints WHERE sequence = 4":                    "the chain was cut short",
		"DELETE FROM checkpoints":                                       "the chain was cut short",
		"UPDATE checkpoints SET task = 'T-2' WHERE sequence = 3":        "record 3: its row in the database was edited",
		"UPDATE checkpoints SET removed = TRUE WHERE sequence = 2":      "record 2: its row in the database was edited",
		"DELETE FROM files WHERE digest = '" + run + "'":                run + ": it is missing",
		"UPDATE files SET content = x'00' WHERE digest = '" + run + "'": run + ": it was altered",
	} {
		folder := t.TempDir()
		must(0, os.WriteFile(filepath.Join(folder, store.SQLiteFile), must(os.ReadFile(original)), 0o600))
		raw := must(sql.Open("sqlite", filepath.Join(folder, store.SQLiteFile)+"?_pragma=synchronous(OFF)"))
		must(raw.Exec(statements))
		must(0, raw.Close())
		db := must(store.OpenToRead(t.Context(), "", folder))
		audit := must(ledger.Audit(t.Context(), db, ledger.Scope{}))
		if contains(t, audit.Text(), want); audit.Counts().Damage == 0 {
			t.Errorf("%q does not count as damage", want)
		}
		must(0, db.Close())
	}
}

type zipped map[string][]byte

func unzip(data []byte) zipped {
	archive, contents := must(zip.NewReader(bytes.NewReader(data), int64(len(data)))), zipped{}
	for _, f := range archive.File {
		contents[f.Name] = must(fs.ReadFile(archive, f.Name))
	}
	return contents
}

func (z zipped) verify(t *testing.T, scope ledger.Scope, more ...zip.FileHeader) (*ledger.Report, error) {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for name, content := range z {
		must(must(archive.Create(name)).Write(content))
	}
	for _, header := range more {
		must(archive.CreateRaw(&header))
	}
	must(0, archive.Close())
	return ledger.Verify(t.Context(), bytes.NewReader(data.Bytes()), int64(data.Len()), scope)
}

func (s *story) export() zipped {
	var data bytes.Buffer
	must(0, ledger.Export(s.t.Context(), s.Store, s.audit(ledger.Scope{}), &data))
	return unzip(data.Bytes())
}

func TestBundles(t *testing.T) {
	t.Parallel()
	s := history(t, "")
	bundle, entries := s.export(), s.entries("main")
	trusted := ledger.Scope{Keys: []ed25519.PublicKey{serverKey.Public().(ed25519.PublicKey)}, Clone: s.clone()}
	evidence := "evidence/" + strings.TrimPrefix(artifacts.Digest([]byte(green)), "sha256:")
	run := "runs/" + strings.TrimPrefix(entries[1].Run, "sha256:") + ".json"
	const second, third, fourth, table = "chains/1/000002.json", "chains/1/000003.json", "chains/1/000004.json", "checkpoints.csv"

	if n := must(bundle.verify(t, trusted)).Counts(); n != (ledger.Counts{Records: 4, SideDoors: 2}) || string(bundle[evidence]) != green {
		t.Fatalf("%+v in %q", n, slices.Sorted(maps.Keys(bundle)))
	}
	for name, content := range bundle {
		if bytes.Contains(content, []byte(entries[1].RunID)) {
			t.Errorf("%s gives away the run's link", name)
		}
	}

	for want, tamper := range map[string]func(zipped){
		"record 3: the signature does not hold": func(z zipped) { z[third] = edited(z[third], "side_door", "accepted") },
		"record 4: the signature does not hold": func(z zipped) {
			z[fourth], z["keys.pem"] = resigned(z[fourth], strangerKey, launder), artifacts.MarshalPublicKey(strangerKey.Public().(ed25519.PublicKey))
		},
		"record 3: it is missing":      func(z zipped) { delete(z, third) },
		"record 3: it is out of order": func(z zipped) { z[second], z[third] = z[third], z[second] },
		"the chain was cut short":      func(z zipped) { delete(z, fourth) },
		"record 2: its run artifact":   func(z zipped) { z[run] = edited(z[run], "T-1", "T-2") },
		"it was altered":               func(z zipped) { z[evidence] = []byte("<testsuite/>") },
		"it is missing":                func(z zipped) { delete(z, evidence) },
		"does not say what":            func(z zipped) { z[table] = bytes.ReplaceAll(z[table], []byte("side_door"), []byte("accepted")) },
		`such as "../notes.txt"`:       func(z zipped) { z["../notes.txt"] = nil },
		"bundle.json: it was altered after it was signed": func(z zipped) {
			z["bundle.json"] = bytes.Replace(z["bundle.json"], []byte("payments"), []byte("other"), 1)
		},
		"bundle.signature.json, is missing":     func(z zipped) { delete(z, "bundle.signature.json") },
		"bundle.json: its signature is damaged": func(z zipped) { z["bundle.signature.json"] = []byte("{}") },
		"bundle.json: the signature does not hold": func(z zipped) {
			own := must(artifacts.Endorse(strangerKey.Public().(ed25519.PublicKey), strangerKey))
			z["bundle.signature.json"] = must(artifacts.IndexSigner{Key: strangerKey, Endorsements: []json.RawMessage{own}}.Sign(z["bundle.json"]))
		},
		"every record is missing": func(z zipped) {
			maps.DeleteFunc(z, func(name string, _ []byte) bool { return strings.HasPrefix(name, "chains/") })
		},
	} {
		tampered := maps.Clone(bundle)
		tamper(tampered)
		audit := must(tampered.verify(t, trusted))
		if contains(t, audit.Text(), want); audit.Counts().Damage == 0 {
			t.Errorf("%q does not count as damage", want)
		}
	}

	for want, header := range map[string]zip.FileHeader{
		"twice":            {Name: table},
		"limit of 512 MiB": {Name: "runs/x.json", UncompressedSize64: 1 << 30},
		"limit of 2 GiB":   {Name: "chains/1/x.json", UncompressedSize64: 1 << 32},
		"limit of 256 GiB": {Name: "evidence/x", UncompressedSize64: 1<<64 - 1},
	} {
		_, err := bundle.verify(t, trusted, header)
		contains(t, fmt.Sprint(err), want)
	}
	for want, index := range map[string]string{"use a newer one": `{"version": 3}`, "lists no chain": `{"version": 1}`, "bundle.json: ": "{"} {
		_, err := zipped{"bundle.json": []byte(index), "keys.pem": nil}.verify(t, trusted)
		contains(t, fmt.Sprint(err), want)
	}

	raw := must(sql.Open("sqlite", filepath.Join(s.Config.DataDir, store.SQLiteFile)+"?_pragma=busy_timeout(10000)"))
	defer raw.Close()
	must(raw.Exec("DELETE FROM files WHERE digest = $1", artifacts.Digest([]byte(green))))
	audit := must(s.export().verify(t, trusted))
	if contains(t, audit.Text(), "Not in the bundle: evidence "+artifacts.Digest([]byte(green))); audit.Counts().Damage > 0 {
		t.Error(audit.Text())
	}
}

func TestABundleThatLosesAChainFails(t *testing.T) {
	s := begin(t, scoped+"branches: [main, release]\n")
	s.repo.ForcePush("release", "main")
	s.chainOf("release", start)
	s.repo.Push("release", s.edit("docs"))
	s.chainOf("release", start, direct)
	whole := s.export()

	// What is left is just what an export of the one branch holds, but for the signature.
	var data bytes.Buffer
	must(0, ledger.Export(t.Context(), s.Store, s.audit(ledger.Scope{Branch: "main"}), &data))
	part := unzip(data.Bytes())
	audit := must(part.verify(t, ledger.Scope{}))
	if contains(t, audit.Text(), "limited to the branch main"); audit.Counts().Damage > 0 {
		t.Error(audit.Text())
	}
	part["bundle.signature.json"] = whole["bundle.signature.json"]
	contains(t, must(part.verify(t, ledger.Scope{})).Text(), "Damaged: bundle.json: it was altered")

	delete(part, "bundle.signature.json")
	part["bundle.json"] = bytes.Replace(part["bundle.json"], []byte(`"version": 2`), []byte(`"version": 1`), 1)
	contains(t, must(part.verify(t, ledger.Scope{})).Text(), "Damaged: bundle.json: it claims to be of version 1")

	delete(whole, "chains/2/000002.json")
	contains(t, must(whole.verify(t, ledger.Scope{})).Text(), "Damaged: its last record is not the one that was exported")
}

func TestCellsStayText(t *testing.T) {
	for text, want := range map[string]string{
		"=1+1": "'=1+1", "+1": "'+1", "-1": "'-1", "@acme/dba": "'@acme/dba", " =1": "' =1", "\t=1": "' =1", "＝1": "'＝1",
		"007": "'007", "12e345": "'12e345", "1.10": "'1.10", "3/4": "'3/4", "MAR-1": "'MAR-1", "1dec": "'1dec", "TRUE": "'TRUE",
		"down;=1+1": "down;'=1+1", "down\r\n=1": "down  =1",
		"": "", "REQ-142": "REQ-142", "3f2a1c9": "3f2a1c9", "1dec0ffee": "1dec0ffee", "émile": "émile", "marketing": "marketing", "a; b": "a; b",
	} {
		if got := ledger.Cell(text); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}
