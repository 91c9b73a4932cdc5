package githubtest

import (
	"archive/zip"
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"time"
)

const (
	artifactLife  = 90 * 24 * time.Hour
	signedURLLife = time.Minute
)

type artifact struct {
	id               int64
	run              *Run
	attempt          int // which GitHub does not tell
	name             string
	contentType      string
	content          []byte
	digest           [sha256.Size]byte
	created, expires time.Time
}

// download is what a signed URL stands for.
type download struct {
	artifact *artifact
	expires  time.Time // by the real clock
}

// Upload uploads files as a zipped artifact. One of that name from the same
// attempt is overwritten, under a new id.
func (r *Run) Upload(name string, files Files) *Run {
	var zipped bytes.Buffer
	archive := zip.NewWriter(&zipped)
	for _, path := range slices.Sorted(maps.Keys(files)) {
		member, err := archive.Create(path)
		must(err)
		_, err = io.WriteString(member, files[path])
		must(err)
	}
	must(archive.Close())
	return r.upload(name, "application/zip", zipped.Bytes())
}

// UploadRaw uploads bytes that are served as they are: a single file without
// an archive, named after the file, or a zip of the story's own making.
func (r *Run) UploadRaw(name string, content []byte) *Run {
	return r.upload(name, http.DetectContentType(content), content)
}

func (r *Run) upload(name, contentType string, content []byte) *Run {
	s, digest := r.server, sha256.Sum256(content)
	defer s.step()()
	r.mustBe(inProgress)
	r.artifacts = filter(r.artifacts, func(a *artifact) bool { return a.name != name || a.attempt != r.attempt })
	r.artifacts = append(r.artifacts, &artifact{
		id: s.newID(), run: r, attempt: r.attempt, name: name, contentType: contentType, content: content, digest: digest,
		created: s.clock.now(), expires: s.clock.now().Add(artifactLife),
	})
	return r
}

// Expire expires the run's artifacts now instead of after 90 days. They are
// still listed, but gone.
func (r *Run) Expire() {
	defer r.server.step()()
	for _, a := range r.artifacts {
		a.expires = r.server.clock.now()
	}
}

// Unlist hides the run's artifacts until the function is called, as GitHub may just after a run.
func (r *Run) Unlist() (list func()) {
	defer r.server.step()()
	hidden := r.artifacts
	r.artifacts = nil
	return func() {
		defer r.server.step()()
		r.artifacts = hidden
	}
}

func (a *artifact) expired() bool { return !a.run.server.clock.now().Before(a.expires) }

func (a *artifact) json() object {
	r := a.run
	url := fmt.Sprint(r.repo.apiURL(), "/actions/artifacts/", a.id)
	return object{
		"id": a.id, "node_id": nodeID("AR", a.id), "name": a.name, "size_in_bytes": len(a.content),
		"digest": fmt.Sprintf("sha256:%x", a.digest), "url": url, "archive_download_url": url + "/zip",
		"expired": a.expired(), "created_at": a.created, "updated_at": a.created, "expires_at": a.expires,
		"workflow_run": object{
			"id": r.ID, "repository_id": r.repo.ID, "head_repository_id": r.trigger.From.ID,
			"head_branch": r.trigger.Branch, "head_sha": r.head.id,
		},
	}
}

func (s *Server) listArtifacts(q *request) reply {
	run := q.run()
	if run == nil {
		return notFound()
	}
	artifacts := filter(run.artifacts, func(a *artifact) bool { return q.wants("name", a.name) })
	if q.query("direction") != "asc" {
		slices.Reverse(artifacts)
	}
	return listReply(q, "artifacts", artifacts, (*artifact).json)
}

func (q *request) artifact() *artifact {
	id := q.id("artifact_id")
	for _, run := range q.repo.runs {
		if found := find(run.artifacts, func(a *artifact) bool { return a.id == id }); found != nil {
			return found
		}
	}
	return nil
}

func (s *Server) redirectToArtifact(q *request) reply {
	a := q.artifact()
	switch {
	case a == nil || q.params["archive_format"] != "zip":
		return notFound()
	case a.expired():
		return errorReply(http.StatusGone, "Artifact has expired")
	}
	signature := rand.Text()
	s.downloads[signature] = download{a, time.Now().Add(signedURLLife)}
	return reply{http.StatusFound, http.Header{"Location": {fmt.Sprintf("%s/artifacts/%d?sig=%s", s.storage.URL, a.id, signature)}}, nil}
}

func (s *Server) answerDownload(q *request) reply {
	defer s.edit()()
	if q.Header.Get("Authorization") != "" {
		s.violate(q, "sends a token to the artifact store, which is not GitHub")
		return errorReply(http.StatusBadRequest, "Authentication information is not given in the correct format.")
	}
	signed := s.downloads[q.query("sig")]
	if time.Now().After(signed.expires) {
		return errorReply(http.StatusForbidden, "The signature is not valid at this time.")
	}
	return rawReply(signed.artifact.contentType, signed.artifact.content)
}
