// Package address reads the public address of an Exitcheck server, and gives the command that installs its binary.
package address

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"exitcheck/text/lazy"
)

// MaxLength bounds an address, which has to fit into a cookie.
const MaxLength = 500

// A Server is an address such as https://exitcheck.example.com, with no slash at its end.
// None of its characters means anything between a shell's double quotes, or to GitHub Actions.
type Server string

var (
	hostName = lazy.Regexp(`^[a-z0-9_]([a-z0-9_-]*[a-z0-9_])?(\.[a-z0-9_]([a-z0-9_-]*[a-z0-9_])?)*\.?$`)
	pathText = lazy.Regexp(`^(/[\w.~%@+-]+)*$`)
	// ownRoute matches the end of an address that was copied from one of the server's own pages.
	ownRoute = lazy.Regexp(`(?i)/(webhook|start|sign-in(/callback)?|healthz|readyz|setup/[0-9a-f]{32}|download/\w+-\w+)$`)
)

// Parse refuses an address that cannot be right. The error completes "the address …", and never quotes it, since it may hold a password.
func Parse(given string) (Server, error) {
	given = strings.TrimRight(strings.TrimSpace(given), "/")
	scheme, rest, _ := strings.Cut(given, "://")
	host, _, _ := strings.Cut(rest, "/")
	parsed, err := url.Parse(given)
	switch scheme = strings.ToLower(scheme); {
	case len(given) > MaxLength:
		return "", fmt.Errorf("is past the limit of %d characters", MaxLength)
	case scheme != "https" && scheme != "http" || host == "":
		return "", errors.New("must be like https://exitcheck.example.com")
	case strings.Contains(rest, "://") || strings.EqualFold(host, "https") || strings.EqualFold(host, "http"):
		return "", errors.New("has http or https twice; remove one")
	case strings.Contains(host, "@"):
		return "", errors.New("holds a user name or a password; remove that")
	case strings.ContainsAny(rest, "?#"):
		return "", errors.New("has a query or a fragment; remove everything from the ? or # on")
	case strings.Contains(host, ","):
		return "", errors.New("has a comma in its host name; write a dot")
	case err != nil || !validHost(parsed):
		return "", errors.New("must have only ASCII letters, digits, hyphens and single dots in the host name, and any port must be from 1 to 65535")
	case !pathText.MatchString(parsed.EscapedPath()) || strings.Contains(parsed.Path+"/", "/./") || strings.Contains(parsed.Path+"/", "/../"):
		return "", errors.New("has an unusual path; keep it to letters, digits, hyphens and single slashes")
	case ownRoute.MatchString(parsed.Path):
		route, _, _ := strings.Cut(ownRoute.FindString(parsed.Path)[1:], "/")
		return "", fmt.Errorf("ends in /%s, which the server adds itself; remove that", route)
	}
	return Server(scheme + "://" + strings.ToLower(parsed.Host) + parsed.EscapedPath()), nil
}

func validHost(parsed *url.URL) bool {
	if port, err := strconv.ParseUint(parsed.Port(), 10, 16); strings.HasSuffix(parsed.Host, ":") || parsed.Port() != "" && (err != nil || port == 0) {
		return false
	}
	ip, err := netip.ParseAddr(parsed.Hostname())
	return err == nil && ip.Zone() == "" || hostName.MatchString(strings.ToLower(parsed.Hostname()))
}

// IsLoopback reports whether an address leads only to the machine that uses it.
func IsLoopback(address string) bool {
	parsed, err := url.Parse(address)
	if err != nil {
		return false
	}
	host := strings.ToLower(parsed.Hostname())
	ip, _ := netip.ParseAddr(host) // a name gives an address that is neither
	return ip.IsLoopback() || ip.IsUnspecified() || strings.HasSuffix("."+host, ".localhost")
}

// Unencrypted reports whether others on the network can read and change what goes to the server.
func (s Server) Unencrypted() bool {
	return strings.HasPrefix(string(s), "http:") && !IsLoopback(string(s))
}

// InstallCommand returns lines for a POSIX shell that put the server's binary into a folder, as "exitcheck".
// The folder stands between double quotes, so it may be "$HOME/.local/bin".
//
// They pin no version and no checksum, so they still work after the server is upgraded, and they wait out
// its restart. If they fail, they print the server's reason, and leave any earlier binary as it was.
func (s Server) InstallCommand(folder string) string {
	return strings.NewReplacer("SERVER", string(s), "FOLDER", folder).Replace(`curl --fail-with-body --silent --show-error --globoff --location --proto-redir '=https' --retry 5 --retry-connrefused \
  --create-dirs --output "FOLDER/exitcheck.new" "SERVER/download/$(uname -s)-$(uname -m)" &&
  chmod +x "FOLDER/exitcheck.new" && "FOLDER/exitcheck.new" version && mv "FOLDER/exitcheck.new" "FOLDER/exitcheck" ||
  { grep -Is '' "FOLDER/exitcheck.new" >&2 || true; rm -f "FOLDER/exitcheck.new"; false; }`)
}
