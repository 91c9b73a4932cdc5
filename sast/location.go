package sast

import (
	"cmp"
	"fmt"
	"net/url"
	"path"
	"strings"

	"exitcheck/formats/reportpath"
	"exitcheck/text"
	"exitcheck/text/lazy"
)

const maxBaseChain = 16

// An artifact names a file: by a URI from a base, or by its index in the run's list.
type artifact struct {
	uri, base string
	index     int32
}

// A location is a line of an artifact.
type location struct {
	file    *artifact
	line    int32
	snippet uint64
}

func (r *run) readLocation() (at location) {
	named := artifact{index: none}
	r.only("physicalLocation", func() {
		r.object(func(name []byte) {
			switch string(name) {
			case "artifactLocation":
				named = r.readArtifactLocation()
			case "region":
				r.readRegion(&at)
			}
		})
	})
	at.file = r.named.share(named)
	return at
}

func (p *parser) readRegion(at *location) {
	p.object(func(name []byte) {
		switch string(name) {
		case "startLine":
			at.line = max(p.number(), 0)
		case "snippet":
			p.only("text", func() { at.snippet = snippetDigest(p.scalar()) })
		}
	})
}

func (p *parser) readArtifactLocation() artifact {
	read := artifact{index: none}
	p.object(func(name []byte) {
		switch string(name) {
		case "uri":
			if read.uri = p.text(); len(read.uri) > reportpath.MaxBytes {
				p.fail(fmt.Errorf("byte %d: a path is longer than the limit of %d bytes", p.decoder.InputOffset(), reportpath.MaxBytes))
			}
		case "uriBaseId":
			read.base = p.text()
		case "index":
			read.index = p.number()
		}
	})
	return read
}

func (r *run) readArtifact() {
	var listed artifact
	r.only("location", func() { listed = r.readArtifactLocation() })
	r.artifacts = append(r.artifacts, listed)
}

func (r *run) readBases() {
	r.bases = map[string]artifact{}
	r.object(func(name []byte) {
		r.countEntry()
		id := r.intern(name)
		r.bases[id] = r.readArtifactLocation()
	})
}

// placeOf may be called once the whole run has been read.
func (r *run) placeOf(at location) Place {
	if r.err != nil {
		return Place{}
	}
	path, known := r.paths[at.file]
	if !known {
		path = r.pathOf(*at.file)
		r.paths[at.file] = path
	}
	r.keep(len(path))
	return Place{Path: path, Line: int(at.line), Snippet: at.snippet}
}

// pathOf follows an artifact's index and bases. A base that is not defined
// stands for the folder that was scanned.
func (r *run) pathOf(a artifact) string {
	if a.uri == "" && a.index != none && int(a.index) < len(r.artifacts) {
		a = r.artifacts[a.index]
	}
	if a.uri == "" {
		return ""
	}
	whole := uriPath(a.uri)
	for range maxBaseChain {
		base, defined := r.bases[a.base]
		if !defined || reportpath.IsAbsolute(whole) {
			break
		}
		whole, a = cmp.Or(uriPath(base.uri), ".")+"/"+whole, base
	}
	if strings.Count(whole, "/") > reportpath.MaxFolders {
		r.fail(fmt.Errorf("the path %q is deeper than the limit of %d folders", text.Cut(whole, 80), reportpath.MaxFolders))
	}
	if strings.Contains(whole, "://") {
		return whole
	}
	return path.Clean(whole)
}

var (
	fileScheme  = lazy.Regexp(`^(?i:file):(?://localhost/|/*)`)
	windowsRoot = lazy.Regexp(`^/?([A-Za-z]:/)`)
)

// uriPath takes what tools call a URI, which is often a bare path.
func uriPath(uri string) string {
	if !strings.ContainsAny(uri, `:%\`) {
		return uri
	}
	// Once it is decoded, nothing shows where a password ends.
	if strings.Contains(uri, "://") && strings.Contains(uri, "@") {
		uri = text.Mask(uri)
	}
	if decoded, err := url.PathUnescape(uri); err == nil {
		uri = strings.ToValidUTF8(decoded, "\uFFFD")
	}
	uri = fileScheme.ReplaceAllString(strings.ReplaceAll(uri, `\`, "/"), "/")
	return windowsRoot.ReplaceAllString(uri, "$1")
}
