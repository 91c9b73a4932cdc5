package ledger

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	strictjson "github.com/go-json-experiment/json"

	"exitcheck/artifacts"
	"exitcheck/internal/server/store"
	"exitcheck/text"
)

// The limits on a bundle, once unzipped. Evidence is only hashed, and never held in memory.
const (
	maxBundleFiles = 2_000_000
	maxBundleBytes = 256 << 30
	maxRecordBytes = 2 << 30 // of all records together
	maxFileBytes   = 512 << 20
)

// A bundle is a zip being read. Nothing is ever extracted from it.
type bundle struct {
	files  map[string]*zip.File
	unread map[string]bool
}

// Verify checks a bundle as [Audit] checks a database, and its evidence and CSV too.
// An error means that it could not look. Of the scope, only the keys and the clone are used.
func Verify(ctx context.Context, file io.ReaderAt, size int64, scope Scope) (*Report, error) {
	b, err := openBundle(file, size)
	if err != nil {
		return nil, err
	}
	listed, contents, err := b.index()
	if err != nil {
		return nil, err
	}
	r := &Report{Proven: len(scope.Keys) > 0, keys: scope.Keys, NotKept: listed.NotKept, scope: listed.Scope, exported: true, unsigned: listed.Version < bundleVersion}
	pem, err := b.read(keysFile)
	if err == nil && !r.Proven {
		r.keys, err = artifacts.ParsePublicKeys(pem)
	}
	if err != nil && !r.Proven {
		return nil, fmt.Errorf("%s: %w", keysFile, err)
	}
	current := slices.DeleteFunc(slices.Clone(listed.Chains), func(c indexedChain) bool { return c.Earlier })
	if scope.Clone != nil && slices.ContainsFunc(current, func(c indexedChain) bool { return c.RepositoryID != current[0].RepositoryID }) {
		return nil, errors.New("the bundle holds several repositories, and a clone is of one; export that one alone")
	}

	names, evidence := slices.Sorted(maps.Keys(b.files)), map[string]bool{}
	for i, entry := range listed.Chains {
		c := &Chain{Repository: entry.Repository, Branch: entry.Branch, Earlier: entry.Earlier, repository: entry.RepositoryID}
		r.Chains = append(r.Chains, c)
		if err := b.checkChain(ctx, c, inFolder(names, fmt.Sprintf("chains/%d/", i+1)), r.keys); err != nil {
			return nil, err
		}
		if !r.unsigned && len(c.Damage) == 0 && c.lastDigest() != entry.Last {
			c.Damage = append(c.Damage, "its last record is not the one that was exported: the chain was cut short, or added to")
		}
		maps.Copy(evidence, c.evidence)
		if scope.Clone == nil {
			continue
		}
		if err := c.compare(ctx, scope.Clone); err != nil {
			return nil, err
		} else if len(c.Unrecorded) > 0 {
			c.Damage = append(c.Damage, c.describeUnrecorded()+": the chain was cut short, or the branch has moved since the export")
		}
	}
	if damage := b.checkIndex(r, contents); damage != nil {
		r.Damage = append(r.Damage, fmt.Sprintf("%s: %v", indexFile, damage))
	}
	return r, b.checkRest(ctx, r, evidence)
}

// checkIndex checks the index's signature, or that the records are from before there was one.
func (b *bundle) checkIndex(r *Report, contents []byte) error {
	if r.unsigned {
		for _, c := range r.Chains {
			if slices.ContainsFunc(c.Entries, func(e Entry) bool { return e.BundleVersion > 1 }) {
				return errors.New("it claims to be of version 1, which has no signature, but the records are of a later one")
			}
		}
		return nil
	}
	signature, err := b.read(signatureFile)
	if err != nil {
		return fmt.Errorf("its signature, %s, is missing or damaged", signatureFile)
	}
	return artifacts.VerifyIndex(contents, signature, r.keys...)
}

// inFolder returns those of the sorted names that are in a folder, in the order of their numbers.
func inFolder(names []string, folder string) []string {
	from, _ := slices.BinarySearch(names, folder)
	to := from
	for to < len(names) && strings.HasPrefix(names[to], folder) {
		to++
	}
	return slices.SortedStableFunc(slices.Values(names[from:to]), func(a, b string) int { return len(a) - len(b) })
}

func openBundle(file io.ReaderAt, size int64) (*bundle, error) {
	archive, err := zip.NewReader(file, size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, fmt.Errorf("this is not a whole zip file: %w", err)
	}
	if len(archive.File) > maxBundleFiles {
		return nil, fmt.Errorf("it holds more than the limit of %d files", maxBundleFiles)
	}
	b := &bundle{files: map[string]*zip.File{}, unread: map[string]bool{}}
	var all, records uint64 // the zip reader holds each file to the size that it states
	for _, f := range archive.File {
		size := min(f.UncompressedSize64, maxBundleBytes+1)
		if all += size; strings.HasPrefix(f.Name, "chains/") {
			records += size
		}
		switch {
		case all > maxBundleBytes:
			return nil, fmt.Errorf("unzipped, it is larger than the limit of %d GiB; export one repository or branch at a time", maxBundleBytes>>30)
		case records > maxRecordBytes:
			return nil, fmt.Errorf("its records are larger than the limit of %d GiB; export one repository or branch at a time", maxRecordBytes>>30)
		case size > maxFileBytes && !strings.HasPrefix(f.Name, "evidence/"):
			return nil, fmt.Errorf("%q is larger than the limit of %d MiB", f.Name, maxFileBytes>>20)
		case b.files[f.Name] != nil: // two programs could each read another
			return nil, fmt.Errorf("it holds %q twice", f.Name)
		case !strings.HasSuffix(f.Name, "/"):
			b.files[f.Name], b.unread[f.Name] = f, true
		}
	}
	return b, nil
}

func (b *bundle) copy(to io.Writer, name string) error {
	if b.files[name] == nil {
		return store.ErrNotFound
	}
	delete(b.unread, name)
	content, err := b.files[name].Open()
	if err != nil {
		return err
	}
	defer content.Close()
	_, err = io.Copy(to, content)
	return err
}

func (b *bundle) read(name string) ([]byte, error) {
	var data bytes.Buffer
	err := b.copy(&data, name)
	return data.Bytes(), err
}

func (b *bundle) index() (listed index, data []byte, err error) {
	for _, name := range []string{indexFile, keysFile} {
		if b.files[name] == nil {
			return listed, nil, fmt.Errorf("this zip is not a bundle: it has no %s; make one with exitcheck audit --export", name)
		}
	}
	data, err = b.read(indexFile)
	if err == nil {
		err = strictjson.Unmarshal(data, &listed)
	}
	switch {
	case listed.Version > bundleVersion:
		return listed, nil, fmt.Errorf("the bundle is of version %d, and this release reads up to version %d; use a newer one", listed.Version, bundleVersion)
	case err != nil:
		return listed, nil, fmt.Errorf("%s: %w", indexFile, err)
	case len(listed.Chains) == 0:
		return listed, nil, fmt.Errorf("%s lists no chain", indexFile)
	}
	return listed, data, nil
}

func (b *bundle) checkChain(ctx context.Context, c *Chain, names []string, keys keyring) error {
	for _, name := range names {
		record, err := b.read(name)
		if err != nil && !isCorrupt(err) {
			return fmt.Errorf("%s: %w", name, err)
		} else if err != nil {
			record = nil // it shows as a record that does not open
		}
		c.records = append(c.records, record)
	}
	if len(names) == 0 {
		c.Damage = append(c.Damage, "every record is missing")
	}
	err := c.check(keys, func(digest string) ([]byte, error) {
		data, err := b.read(runFile(digest))
		return data, errors.Join(err, ctx.Err())
	})
	// The name shown is the one in the records, since not every index is signed.
	for _, e := range c.Entries {
		c.Repository = cmp.Or(e.Repository, c.Repository)
	}
	return err
}

// checkRest checks the evidence and the CSV, and that the bundle holds nothing else.
func (b *bundle) checkRest(ctx context.Context, r *Report, evidence map[string]bool) error {
	sound, notKept := r.Counts().Damage == 0, setOf(r.NotKept)
	for _, digest := range slices.Sorted(maps.Keys(evidence)) {
		hash := sha256.New()
		switch err := errors.Join(b.copy(hash, evidenceFile(digest)), ctx.Err()); {
		case errors.Is(err, store.ErrNotFound) && notKept[digest]:
		case errors.Is(err, store.ErrNotFound):
			r.Damage = append(r.Damage, fmt.Sprintf("evidence %s: %v", digest, errMissing))
		case err != nil && !isCorrupt(err):
			return fmt.Errorf("%s: %w", evidenceFile(digest), err)
		case err != nil || fmt.Sprintf("sha256:%x", hash.Sum(nil)) != digest:
			r.Damage = append(r.Damage, fmt.Sprintf("evidence %s: %v", digest, errAltered))
		}
	}
	// After any other damage these two would only repeat it.
	if table, err := b.read(tableFile); sound && (err != nil || !bytes.Equal(table, r.CSV())) {
		r.Damage = append(r.Damage, tableFile+" does not say what the records say")
	}
	if strays := slices.Sorted(maps.Keys(b.unread)); sound && len(strays) > 0 {
		r.Damage = append(r.Damage, fmt.Sprintf("no record accounts for %s, such as %q", text.Count(len(strays), "file"), strays[0]))
	}
	return nil
}
