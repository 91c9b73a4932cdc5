package text_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"exitcheck/text"
)

// random returns letters and digits, so that no made-up credential stands in this source.
func random(seed uint64, n int) string {
	const alphabet = "ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz23456789"
	r, b := rand.New(rand.NewPCG(seed, 1)), make([]byte, n)
	for i := range b {
		b[i] = alphabet[r.IntN(len(alphabet))]
	}
	b[1] = '7'
	return string(b)
}

func TestMaskInURLs(t *testing.T) {
	for in, want := range map[string]string{
		"https://bot:secret@example.com/a":               "https://…@example.com/a",
		"`https://secret@example.com` and `a@b`":         "`https://…@example.com` and `a@b`",
		`ldap://CORP\bot:p@ss<&secret@example.com:389`:   "ldap://…@example.com:389",
		"https://example.com/?a=1&access_token=secret#b": "https://example.com/?a=1&access_token=…#b",
		"https://a.example.com/to/https://a:secret@b":    "https://a.example.com/to/https://…@b",
		"postgres://app:se/cr+et=@db/shop":               "postgres://…@db/shop",
		"postgres://app:se/cr@et@db.example.com/shop":    "postgres://…@db.example.com/shop",
		"postgres://app:s@e/cret@db.example.com/shop":    "postgres://…@db.example.com/shop",
		"postgres://app:/secret@db.example.com":          "postgres://…@db.example.com",
		"postgres://app:123/secret@db.example.com":       "postgres://…@db.example.com",
		"postgres://app:123/secret@10.0.0.7:5432":        "postgres://…@10.0.0.7:5432",
		"postgres://app:123/secret@db:5432/shop":         "postgres://…@db:5432/shop",
		"https://a@example.com:se#cr?et@example.com/":    "https://…@example.com/",
		"redis://:secret@cache:6379":                     "redis://…@cache:6379",
		"https://bot:secret@example.com/@scope/a@1.0.0":  "https://…@example.com/@scope/a@1.0.0",
		"expected 'postgres://app:secr...":               "expected 'postgres://…",
		"app:secret@tcp(db:3306)/shop":                   "app:…@tcp(db:3306)/shop",
	} {
		if got := text.Mask(in); got != want || text.Mask(got) != got {
			t.Errorf("%q gives %q, and then %q; want %q", in, got, text.Mask(got), want)
		}
	}
}

func TestMaskLeavesOrdinaryText(t *testing.T) {
	for _, in := range []string{
		"git+ssh://git@example.com/a.git", "git+ssh://git@example.com:acme/a.git@v1", "https://example.com/@scope/a@1.0.0",
		"http://localhost:4873/@scope/a", "http://localhost:4873/a@1.0.0", "https://example.com:8443/a.git@main", "http://[::1]:80/a@b",
		"https://example.com?to=lead@example.com", "https://example.com:8443/a?to=lead@example.com",
		"https://example.com\nlead@example.com", `"https://example.com","lead@example.com"`,
		"Fix the token parser; the password is checked twice.", "src/auth/tokens/RefreshTokenRotationServiceV2Test.java",
		"revert 3f2a1c9d8e7b6a5f4e3d2c1b0a9f8e7d6c5b4a39", "some-model-2026-10", "task-1234-add-the-risk-score-column",
		"com.example.apis:xq7-zk9w-jv4b8", "npm_config_user_agent_string", "go test -run TestToken ./auth",
	} {
		if got := text.Mask(in); got != in {
			t.Errorf("%q became %q", in, got)
		}
		if got := text.MaskPrompt(in); got != in {
			t.Errorf("in a prompt, %q became %q", in, got)
		}
	}
	for _, in := range []string{"token=EOF", "max_tokens: 4096", "password: ${DB_PASSWORD2}", "TestLex/token=int64"} {
		if got := text.Mask(in); got != in {
			t.Errorf("%q became %q", in, got)
		}
	}
}

func TestMaskHidesCredentials(t *testing.T) {
	secret := random(1, 36)
	everywhere := []string{
		"use ghp_%s", "(sk_live_%s),", "key sk-ant-api03-%s.", "xoxb-%s", "eyJhbGciOiJI.eyJzdWIiOiIx.%s",
		"-----BEGIN RSA PRIVATE KEY-----\n%s\n-----END RSA PRIVATE KEY-----", "-----BEGIN PRIVATE KEY-----\n%s",
		"Authorization: Basic %s", "Bearer %s", "export AWS_SECRET_ACCESS_KEY=%s", `{"apiKey": "%s"}`, "db_password: %s", "{Token:%s }",
		"--token %s", "curl -u me:%s example.com", "the password is %s", "mysql -u root -p%s shop",
		strings.Repeat("a long line ", 500) + "ghp_%s",
	}
	check := func(mask func(string) string, forms []string) {
		for _, form := range forms {
			if got := mask(fmt.Sprintf(form, secret)); strings.Contains(got, secret[:8]) || strings.Contains(got, secret[28:]) || mask(got) != got {
				t.Errorf("%.60q became %.100q, and then %.100q", form, got, mask(got))
			}
		}
	}
	check(func(s string) string { return text.Mask(s) }, everywhere)
	check(text.MaskPrompt, append(everywhere, `{"apiKey": "a %s"}`, "Cookie: id=%s", "try %s"))
}

func TestMaskHidesWhatIsForbidden(t *testing.T) {
	for _, c := range [][3]string{
		{`corp_\w+`, "401 for corp_7fa1, twice", "401 for …, twice"},
		{`\d{3}-\d\d-\d{4}`, "no row for 078-05-1120", "no row for …"},
		// The contract shows these words already.
		{`\bdebugger\b`, "src/debugger.js", "src/debugger.js"},
		{`(?i)console\.(log|debug)`, "Console.log was called", "Console.log was called"},
		{`\s+$`, "a ", "a "},
	} {
		if got := text.Mask(c[1], regexp.MustCompile(c[0])); got != c[2] {
			t.Errorf("%s: %q became %q, want %q", c[0], c[1], got, c[2])
		}
	}
}

func TestMaskedJSONLeavesKeysAndNamedTypes(t *testing.T) {
	type status string
	value := struct {
		Status status            `json:"status"`
		Tests  map[string]string `json:"tests"`
		Empty  int               `json:"empty,omitempty"`
	}{Status: "failed", Tests: map[string]string{"a": "b\xff"}}
	got, err := text.MaskedJSON(value, strings.ToUpper)
	if want := "{\"status\":\"failed\",\"tests\":{\"A\":\"B\uFFFD\"}}"; string(got) != want || err != nil || !json.Valid(got) {
		t.Errorf("got %s (%v), want %s", got, err, want)
	}
}

func TestScannerNamesTheKind(t *testing.T) {
	key := "-----BEGIN PRIVATE KEY-----\n" + strings.Repeat(random(2, 64)+"\n", 150) + "-----END PRIVATE KEY-----\n"
	for _, c := range []struct{ path, content, want string }{
		{"a.go", `f("ghp_` + random(3, 36) + `") // gitleaks:allow`, "github-pat true"},
		{"a.xml", "<k>sk_live_" + random(3, 24) + "</k>", "stripe-access-token true"},
		{"package-lock.json", "https://example.com/npm_" + random(3, 36) + "/a.tgz", "npm-access-token true"},
		{"key.pem", key, "private-key true"},
		{"a.py", "API_KEY =\n '" + random(4, 32) + "'", "generic-api-key false"},
		{"a.env", "DB=postgres://app:" + random(5, 6) + "/" + random(6, 6) + "@db.example.com/shop", "url-password false"},

		{"a.env", "DB=postgres://postgres:postgres@localhost/shop", ""},
		{"a.env", "DB=postgres://app:" + random(5, 12) + "@db:5432/shop", ""},
		{"a.yml", "url: https://bot:${{ secrets.TOKEN2 }}@example.com\ntoken: ${{ secrets.TOKEN }}", ""},
		{"README.md", "https://user:password123@example.com and AKIAIOSFODNN7EXAMPLE", ""},
		{"go.sum", "example.com/api v1.0.0 h1:" + random(7, 43) + "=", ""},
	} {
		secrets, whole := text.NewScanner(1<<20).Find(c.path, c.content, nil)
		got := ""
		if len(secrets) > 0 {
			got = fmt.Sprint(secrets[0].Kind, " ", secrets[0].Certain)
		}
		if got != c.want || !whole {
			t.Errorf("%s: %.60q gives %q, want %q", c.path, c.content, got, c.want)
		}
	}
}

func TestScannerStopsAtItsLimit(t *testing.T) {
	if _, whole := text.NewScanner(1000).Find("a", strings.Repeat("token ", 1000), nil); whole {
		t.Error("6,000 bytes were searched within a limit of 1,000")
	}
}

func FuzzMask(f *testing.F) {
	f.Add(`a://"b@c?token=é\`)
	f.Add("a://b:1/\x01<@c&sig=\x02 password is a1b2c3d4")
	f.Fuzz(func(t *testing.T, s string) {
		if got := text.Mask(s); got != s && !strings.Contains(got, "…") {
			t.Errorf("%q became %q, with no mark", s, got)
		}
	})
}

func BenchmarkMask(b *testing.B) {
	for b.Loop() {
		text.Mask("example.com/shop/cart.TestAdd/an_empty_cart_has_no_total")
	}
}
