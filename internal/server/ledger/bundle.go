package ledger

import (
	"archive/zip"
	"compress/flate"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"exitcheck/artifacts"
	"exitcheck/internal/server/store"
)

// The files of a bundle. Names hold only numbers and digests, so no branch or report can choose one.
const (
	bundleVersion = 2

	indexFile     = "bundle.json"
	signatureFile = "bundle.signature.json"
	keysFile      = "keys.pem"
	tableFile     = "checkpoints.csv"
)

func recordFile(chain, place int) string { return fmt.Sprintf("chains/%d/%06d.json", chain+1, place+1) }
func runFile(digest string) string       { return "runs/" + strings.TrimPrefix(digest, "sha256:") + ".json" }
func evidenceFile(digest string) string  { return "evidence/" + strings.TrimPrefix(digest, "sha256:") }

// An index lists what a bundle holds. From version 2 on it is signed.
type index struct {
	Version int            `json:"version"`
	Scope   string         `json:"limited_to,omitempty"`
	Chains  []indexedChain `json:"chains"`
	NotKept []string       `json:"evidence_not_kept,omitempty"` // the digests of reports that were too large to keep
}

type indexedChain struct {
	Repository   string `json:"repository"`
	RepositoryID int64  `json:"repository_id"`
	Branch       string `json:"branch"`
	Earlier      bool   `json:"earlier_repository,omitempty"`
	Last         string `json:"last_record,omitempty"` // its digest
}

// Export writes the chains of an audit, damaged or not, as a zip with their run artifacts, evidence and keys.
// It adds to the report what it finds of the evidence.
func Export(ctx context.Context, db *store.Store, r *Report, w io.Writer) (err error) {
	signer, err := indexSignerOf(ctx, db)
	if err != nil {
		return err
	}
	listed, runs, evidence := index{Version: bundleVersion, Scope: r.scope}, map[string]bool{}, map[string]bool{}
	if r.unsigned = len(signer.Endorsements) == 0; r.unsigned { // the server is still of a release that signs no index
		listed.Version = 1
	}
	archive := zip.NewWriter(w)
	add := func(name string, data []byte) {
		if err != nil {
			return
		}
		var file io.Writer
		if file, err = archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: time.Now()}); err == nil {
			_, err = file.Write(data)
		}
	}
	for i, c := range r.Chains {
		listed.Chains = append(listed.Chains, indexedChain{c.Repository, c.repository, c.Branch, c.Earlier, c.lastDigest()})
		for place, record := range c.records {
			add(recordFile(i, place), record)
		}
		maps.Copy(runs, c.runs)
		maps.Copy(evidence, c.evidence)
	}
	for _, digest := range slices.Sorted(maps.Keys(runs)) {
		data, err := db.File(ctx, digest)
		if err != nil {
			return fmt.Errorf("run artifact %s: %w", digest, err)
		}
		add(runFile(digest), data)
	}
	for _, digest := range slices.Sorted(maps.Keys(evidence)) {
		switch data, damage, err := readVerified(storedFiles(ctx, db), digest); {
		case errors.Is(damage, errMissing):
			listed.NotKept = append(listed.NotKept, digest)
		case err != nil:
			return fmt.Errorf("evidence %s: %w", digest, err)
		case damage != nil:
			r.Damage = append(r.Damage, fmt.Sprintf("evidence %s: %v", digest, damage))
		default:
			add(evidenceFile(digest), data)
		}
	}
	var keys []byte
	for _, key := range r.keys {
		keys = append(keys, artifacts.MarshalPublicKey(key)...)
	}
	contents, _ := json.MarshalIndent(listed, "", "  ") // plain values cannot fail
	add(keysFile, keys)
	add(tableFile, r.CSV())
	contents = append(contents, '\n')
	add(indexFile, contents)
	if !r.unsigned {
		signature, failed := signer.Sign(contents)
		add(signatureFile, signature)
		err = errors.Join(err, failed)
	}
	r.NotKept = listed.NotKept
	return errors.Join(err, archive.Close())
}

func (c *Chain) lastDigest() string {
	if len(c.records) == 0 {
		return ""
	}
	return artifacts.Digest(c.records[len(c.records)-1])
}

func storedFiles(ctx context.Context, db *store.Store) fileSource {
	return func(digest string) ([]byte, error) { return db.File(ctx, digest) }
}

// isCorrupt reports whether an error comes from compressed bytes that are not as they were written.
func isCorrupt(err error) bool {
	_, inflating := errors.AsType[flate.CorruptInputError](err)
	return inflating || slices.ContainsFunc([]error{gzip.ErrHeader, gzip.ErrChecksum, zip.ErrFormat, zip.ErrChecksum, io.ErrUnexpectedEOF, io.EOF},
		func(cause error) bool { return errors.Is(err, cause) })
}

// IsBundle reports whether a file starts like a bundle.
func IsBundle(file io.ReaderAt) bool {
	var start [2]byte
	_, err := file.ReadAt(start[:], 0)
	return err == nil && string(start[:]) == "PK"
}
