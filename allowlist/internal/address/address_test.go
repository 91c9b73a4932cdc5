package address

import (
	"strings"
	"testing"
)

func TestAddresses(t *testing.T) {
	for raw, want := range map[string]string{
		"https://me:s3cret@Example.com:443/a/b/": "example.com/a/b",
		"http://example.com:8080/a#part":         "http://example.com:8080/a",
		"https://example.com/team/%2e%2e/other":  "example.com/other",
		"https://example.com@example.net/a":      "example.net/a",
		"git@example.com:team/a":                 "example.com/team/a",
	} {
		if got := Of(raw); got != want {
			t.Errorf("Of(%q) = %q, want %q", raw, got, want)
		}
	}
	for _, raw := range []string{`https://example.net\@example.com/`, "https://me:s3cret/x@example.com/", "https://me:1234/s3cret@example.com/", "https://me:s3cret#x@example.com/"} {
		if got := Of(raw); !strings.HasPrefix(got, "malformed-address-") {
			t.Errorf("Of(%q) = %q", raw, got)
		}
	}
	if Of("https://example.com/get?a") == Of("https://example.com/get?b") {
		t.Error("two queries give one address")
	}
}
