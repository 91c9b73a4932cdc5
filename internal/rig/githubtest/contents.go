package githubtest

import (
	"cmp"
	"encoding/base64"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
)

const (
	maxInlineContent = 1 << 20
	maxFolderEntries = 1000
	base64LineLength = 60
)

var contentTypes = map[string]string{Regular: "file", Executable: "file", Symlink: "symlink", Submodule: "submodule", folder: "dir"}

func (s *Server) getContents(q *request) reply {
	r, name := q.repo, strings.Trim(q.params["path"], "/")
	if len(r.refs) == 0 {
		return errorReply(http.StatusNotFound, "This repository is empty.")
	}
	at := r.resolve(cmp.Or(q.query("ref"), "HEAD"))
	if at == nil {
		return errorReply(http.StatusNotFound, "No commit found for the ref "+q.query("ref"))
	}
	found := r.store.lookup(at.tree, name)
	if found.mode == Symlink {
		target := r.store.read(found.id)
		linked := r.store.lookup(at.tree, path.Join(path.Dir(name), target))
		if contentTypes[linked.mode] != "file" {
			return jsonReply(http.StatusOK, r.contentJSON(name, found).with(object{"target": target}))
		}
		found = linked
	}
	switch found.mode {
	case "":
		return notFound()
	case Submodule:
		return jsonReply(http.StatusOK, r.contentJSON(name, found).with(object{"submodule_git_url": "https://example.com/submodule.git"}))
	case folder:
		names := r.store.namesIn(found.id)
		return jsonReply(http.StatusOK, objects(names[:min(len(names), maxFolderEntries)], func(child string) object {
			return r.contentJSON(path.Join(name, child), r.store.tree(found.id)[child])
		}))
	}
	content := []byte(r.store.read(found.id))
	if strings.Contains(q.Header.Get("Accept"), ".raw") {
		return rawReply("application/vnd.github.raw", content)
	}
	if len(content) > maxInlineContent {
		return jsonReply(http.StatusOK, r.contentJSON(name, found).with(object{"encoding": "none", "content": ""}))
	}
	var wrapped []byte
	for line := range slices.Chunk(base64.StdEncoding.AppendEncode(nil, content), base64LineLength) {
		wrapped = append(append(wrapped, line...), '\n')
	}
	return jsonReply(http.StatusOK, r.contentJSON(name, found).with(object{"encoding": "base64", "content": string(wrapped)}))
}

func (r *Repo) contentJSON(name string, e entry) object {
	size := 0
	if e.mode != folder && e.mode != Submodule {
		size = len(r.store.read(e.id))
	}
	self := r.apiURL() + "/contents/" + url.PathEscape(name)
	return object{
		"type": contentTypes[e.mode], "name": path.Base(name), "path": name, "sha": e.id, "size": size,
		"url": self, "git_url": nil, "html_url": nil, "download_url": nil, "_links": object{"self": self, "git": nil, "html": nil},
	}
}

func emptyRepo() reply { return errorReply(http.StatusConflict, "Git Repository is empty.") }

func (s *Server) getRef(q *request) reply {
	r, ref := q.repo, "refs/"+q.params["ref"]
	if len(r.refs) == 0 {
		return emptyRepo()
	}
	return itemReply(r.refs[ref], func(c *commit) object {
		return object{
			"ref": ref, "node_id": "REF_" + c.id, "url": s.URL + q.URL.EscapedPath(),
			"object": object{"type": "commit", "sha": c.id, "url": r.apiURL() + "/git/commits/" + c.id},
		}
	})
}

func (s *Server) getBranch(q *request) reply {
	tip := q.repo.refs[heads+q.params["branch"]]
	if tip == nil {
		return q.repo.branchGone(q.params["branch"])
	}
	self := s.URL + q.URL.EscapedPath()
	return jsonReply(http.StatusOK, object{
		"name": q.params["branch"], "commit": q.repo.commitJSON(tip), "_links": object{"self": self, "html": q.repo.htmlURL()},
		"protected": false, "protection": object{"enabled": false}, "protection_url": self + "/protection",
	})
}

func noCommit(revision string) reply { return invalid("No commit found for SHA: " + revision) }

func (s *Server) getCommit(q *request) reply {
	found := q.repo.resolve(q.params["ref"])
	switch {
	case len(q.repo.refs) == 0:
		return emptyRepo()
	case found == nil:
		return noCommit(q.params["ref"])
	case strings.Contains(q.Header.Get("Accept"), ".sha"):
		return rawReply("application/vnd.github.sha", []byte(found.id))
	}
	return jsonReply(http.StatusOK, q.repo.commitJSON(found))
}

func (r *Repo) commitJSON(c *commit) object {
	s := r.server
	link := func(c *commit) object { return object{"sha": c.id, "url": r.apiURL() + "/commits/" + c.id} }
	return link(c).with(object{
		"node_id": "C_" + c.id, "html_url": r.htmlURL() + "/commit/" + c.id, "comments_url": r.apiURL() + "/commits/" + c.id + "/comments",
		"author": s.accountJSON(s.accountByEmail(c.author.email)), "committer": s.accountJSON(s.accountByEmail(c.committer.email)),
		"parents": objects(c.parents, link),
		"commit": object{
			"message": c.message, "comment_count": 0, "url": r.apiURL() + "/git/commits/" + c.id,
			"author":       c.author.json().with(object{"date": c.author.when}),
			"committer":    c.committer.json().with(object{"date": c.committer.when}),
			"tree":         object{"sha": c.tree, "url": r.apiURL() + "/git/trees/" + c.tree},
			"verification": object{"verified": false, "reason": "unsigned", "signature": nil, "payload": nil, "verified_at": nil},
		},
	})
}
