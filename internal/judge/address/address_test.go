package address

import (
	"strings"
	"testing"
)

func TestAddressesThatCanBeRight(t *testing.T) {
	for given, want := range map[string]Server{
		" HTTPS://Gate.Example.com/ ":           "https://gate.example.com",
		"https://example.com:8443/tools/Gate//": "https://example.com:8443/tools/Gate",
		"http://exitcheck":                      "http://exitcheck",
		"https://[2001:db8::1]:8443":            "https://[2001:db8::1]:8443",
		"https://webhook.example.com/webhooks":  "https://webhook.example.com/webhooks",
		"https://example.com/a b":               "https://example.com/a%20b",
	} {
		if got, err := Parse(given); got != want || err != nil {
			t.Errorf("Parse(%q) = %q, %v; want %q", given, got, err, want)
		}
	}
}

func TestAddressesThatCannotBeRight(t *testing.T) {
	for says, addresses := range map[string][]string{
		"must be like":     {"", "gate.example.com", "ftp://example.com", "https:/example.com", "https://", "https:///example.com"},
		"twice":            {"https://https://example.com", "https://http://example.com", "https://https//example.com", "https://example.comhttps://example.com"},
		"comma":            {"https://gate,example.com"},
		"password":         {"https://me:hunter2@example.com"},
		"query":            {"https://example.com/?a", "https://example.com#a"},
		"in the host name": {"https://gate..example.com", "https://gate example.com", "https://example.com:", "https://example.com:0", "https://example.com:80800", "https://$(a).com", "https://é.com", "https://-a.com"},
		"unusual path":     {"https://example.com//a", "https://example.com/a/..", "https://example.com/$(a)", "https://example.com/${{a}}"},
		"ends in /webhook": {"https://example.com/webhook", "https://example.com/gate/webhook/"},
		"ends in /setup,":  {"https://example.com/setup/" + strings.Repeat("a", 32)},
		"limit":            {"https://example.com/" + strings.Repeat("a", MaxLength)},
	} {
		for _, given := range addresses {
			if got, err := Parse(given); err == nil || !strings.Contains(err.Error(), says) || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("Parse(%q) = %q, %v; want an error with %q", given, got, err, says)
			}
		}
	}
}
