package github

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const zipped = "the bytes of a zip"

var (
	report    = Artifact{ID: 5, Name: "report", Digest: fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(zipped)))}
	toStorage = reply(302, "", "Location", "/storage/5?sig=secret")
)

func TestDownloadKeepsTheTokenFromStorage(t *testing.T) {
	for _, digest := range []string{report.Digest, ""} {
		s := script(t, reply(301, "", "Location", "/api/v3/repositories/3/zip"), toStorage, reply(503, ""), reply(200, zipped))
		var got strings.Builder
		succeeds(t, s.repo.Download(t.Context(), Artifact{ID: 5, Digest: digest}, &got, int64(len(zipped))))
		equal(t, got.String(), zipped)
		var authorized []bool
		for _, request := range s.seen() {
			authorized = append(authorized, request.header.Get("Authorization") != "")
		}
		equal(t, authorized, []bool{true, true, false, false})
		equal(t, s.lines()[0], "GET /repos/acme/pay/actions/artifacts/5/zip")
	}
}

func TestDownloadFaults(t *testing.T) {
	type steps = []http.HandlerFunc
	for words, test := range map[string]struct {
		steps steps
		kind  error
	}{
		"has expired":          {steps{saying(410, "Artifact has expired")}, ErrExpired},
		"but not served":       {steps{saying(404, "Not Found")}, nil},
		"GitHub recorded":      {steps{toStorage, reply(200, "other bytes")}, nil},
		"storage answered 403": {steps{toStorage, saying(403, "sig=secret is old")}, nil},
		"storage answered 500": {steps{toStorage, reply(500, "")}, nil},
		"no reply":             {steps{toStorage, hangUp}, nil},
		"cut short":            {steps{toStorage, halfThen(hangUp)}, nil},
		"timed out":            {steps{toStorage, halfThen(silence)}, nil},
		"no secure address":    {steps{reply(302, "", "Location", "::?sig=secret")}, nil},
		"redirect leads":       {steps{toStorage}, nil},
	} {
		t.Run(words, func(t *testing.T) {
			s := script(t, test.steps...)
			if words == "timed out" {
				s.warm(t)
			}
			fails(t, s.repo.Download(t.Context(), report, &strings.Builder{}, 100), test.kind, words)
		})
	}
}

func TestAListedAnalysisThatIsNotServedMayYetBe(t *testing.T) {
	fails(t, script(t, saying(404, "Not Found")).repo.SARIF(t.Context(), Analysis{ID: 9}, &strings.Builder{}, 100), nil, "but not served")
}

func TestDownloadLimit(t *testing.T) {
	long := reply(200, zipped)
	for _, step := range []http.HandlerFunc{long, halfThen(long)} {
		var got strings.Builder
		err := script(t, toStorage, step).repo.Download(t.Context(), report, &got, 10)
		fails(t, err, nil, `"report": larger than the limit of 10 B`)
		if _, ok := errors.AsType[*TooLarge](err); !ok || got.Len() > 10 {
			t.Errorf("wrote %d bytes and gave %#v", got.Len(), err)
		}
	}
	s := script(t, fine)
	fails(t, s.repo.Download(t.Context(), Artifact{Size: 3 << 20}, nil, 2<<20), nil, "limit of 2.0 MiB")
	fails(t, s.repo.Download(t.Context(), Artifact{Expired: true}, nil, 10), ErrExpired, "run its workflow again")
	equal(t, s.lines(), nil)
}

// A slowWriter takes twice the time-out over its first write, then lets the server go on.
type slowWriter struct {
	got    strings.Builder
	resume chan struct{}
}

func (w *slowWriter) Write(p []byte) (int, error) {
	if w.got.Len() == 0 {
		<-time.After(2 * impatient)
		close(w.resume)
	}
	return w.got.Write(p)
}

func TestADownloadMayOutlastTheTimeOut(t *testing.T) {
	t.Parallel()
	to := &slowWriter{resume: make(chan struct{})}
	s := script(t, halfThen(func(w http.ResponseWriter, _ *http.Request) { <-to.resume; fmt.Fprint(w, "1}") }))
	s.warm(t)
	succeeds(t, s.repo.SARIF(t.Context(), Analysis{ID: 9}, to, 100))
	equal(t, to.got.String(), `{"id":1}`)
	equal(t, s.seen()[0].header.Get("Accept"), "application/sarif+json")
}

func TestAnUnzippedArtifactMayArriveInAZip(t *testing.T) {
	var zipped bytes.Buffer
	archive := zip.NewWriter(&zipped)
	got(got(archive.Create("report.xml"))(t).Write([]byte("<testsuite/>")))(t)
	succeeds(t, archive.Close())
	for content, want := range map[string]bool{"<testsuite/>": true, "another": false} {
		file := got(os.Create(filepath.Join(t.TempDir(), "download")))(t)
		got(file.Write(zipped.Bytes()))(t)
		equal(t, wrapsFile(file, fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(content))), 100), want)
		succeeds(t, file.Close())
	}
}
