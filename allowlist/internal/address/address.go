// Package address gives the many spellings of a place one form, which is safe
// to show: host and path, without scheme, credentials or ".git".
package address

import (
	"crypto/sha256"
	"fmt"
	"net/url"
	"path"
	"strings"

	"exitcheck/text"
	"exitcheck/text/lazy"
)

// Insecure starts the address of a place that is reached without TLS.
const Insecure = "http://"

var (
	scheme   = lazy.Regexp(`^([A-Za-z][A-Za-z0-9+.-]*)://`)
	scpLike  = lazy.Regexp(`^[^/@:\s]+@[^/@:\s]+:`)
	hostPort = lazy.Regexp(`^(\[[0-9a-f:]+\]|[^:]*)(:\d+)?$`)
	snapshot = lazy.Regexp(`^(?:codeload\.)?(github\.com/[^/]+/[^/]+)/(?:tar\.gz|zip|archive|tarball|zipball)/(.+?)(?:\.zip|\.tar\.gz)?$`)
)

// IsURL reports whether s names a place on a network.
func IsURL(s string) bool { return scheme.MatchString(s) || scpLike.MatchString(s) }

// Sealed returns a URL that is safe to take apart. One with an unescaped password is not: its pieces
// would be shown, and tools disagree on its host. A digest then stands for all but its scheme.
func Sealed(url string) string {
	if !text.HasRawPassword(url) {
		return url
	}
	protocol, _, _ := strings.Cut(url, ":")
	return protocol + "://" + malformed + digest(url)
}

const malformed = "malformed-address-"

// Of returns the address of a registry or a download. A query can both choose
// the file and hold a token, so a digest stands for it.
func Of(raw string) string {
	raw, _, _ = strings.Cut(Sealed(strings.TrimSpace(raw)), "#")
	rest, parameters, _ := strings.Cut(raw, "?")
	place := hostAndPath(rest)
	if strings.HasPrefix(strings.ToLower(raw), Insecure) {
		place = Insecure + place
	}
	if parameters != "" {
		place += "?" + digest(parameters)
	}
	return place
}

// Repository returns the address of a version control repository, whatever the transport.
func Repository(raw string) string {
	raw, _, _ = strings.Cut(Sealed(strings.TrimSpace(raw)), "#")
	raw, _, _ = strings.Cut(raw, "?")
	place := strings.TrimSuffix(hostAndPath(raw), ".git")
	if strings.HasPrefix(place, "github.com/") {
		return strings.ToLower(place)
	}
	return place
}

// Download is [Of], but knows GitHub's archive of a revision as that repository.
func Download(raw string) (place, revision string) {
	place = Of(raw)
	if match := snapshot.FindStringSubmatch(place); match != nil {
		return strings.ToLower(match[1]), match[2]
	}
	return place, ""
}

func hostAndPath(raw string) string {
	rest := scheme.ReplaceAllString(raw, "")
	authority, location, _ := strings.Cut(rest, "/")
	// Tools disagree on where such a host ends, so no entry may match it.
	ambiguous := strings.ContainsAny(rest, "\\\t\r\n")
	host := authority[strings.LastIndex(authority, "@")+1:]
	if !hostPort.MatchString(strings.ToLower(host)) {
		ambiguous = ambiguous || host == authority && strings.Contains(location, "@")
		var folder string
		host, folder, _ = strings.Cut(host, ":")
		location = folder + "/" + location
	}
	if ambiguous {
		return malformed + digest(raw)
	}
	if decoded, err := url.PathUnescape(location); err == nil {
		location = decoded
	}
	host = strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(host), ":443"), ":22")
	return host + strings.TrimSuffix(path.Clean("/"+location), "/")
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%x", sum[:8])
}
