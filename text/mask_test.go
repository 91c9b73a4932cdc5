package text_test

import (
	"encoding/json"
	"testing"

	"exitcheck/text"
)

func TestMask(t *testing.T) {
	for s, want := range map[string]string{
		"https://bot:secret@example.com/a":               "https://…@example.com/a",
		"`https://secret@example.com` and `a@b`":         "`https://…@example.com` and `a@b`",
		`ldap://CORP\bot:p@ss<&secret@example.com:389`:   "ldap://…@example.com:389",
		"https://example.com/?a=1&access_token=secret#b": "https://example.com/?a=1&access_token=…#b",
		"https://a.example.com/to/https://a:secret@b":    "https://a.example.com/to/https://…@b",

		"git+ssh://git@example.com/a.git":          "",
		"https://example.com/@scope/a@1.0.0":       "",
		"https://example.com\nlead@example.com":    "",
		`"https://example.com","lead@example.com"`: "",
	} {
		if want == "" {
			want = s
		}
		encoded, _ := json.Marshal(s)
		var inJSON string
		err := json.Unmarshal([]byte(text.Mask(string(encoded))), &inJSON)
		if got := text.Mask(s); got != want || inJSON != want || text.Mask(got) != got {
			t.Errorf("%q gives %q, and in JSON %q (%v); want %q", s, got, inJSON, err, want)
		}
	}
}

func FuzzMaskKeepsJSONValid(f *testing.F) {
	f.Add(`a://\"b@c?token=\u00e9\`)
	f.Add("a://b\x01<@c&sig=\x02\\")
	f.Fuzz(func(t *testing.T, s string) {
		encoded, _ := json.Marshal([]string{s, s})
		var back []string
		if err := json.Unmarshal([]byte(text.Mask(string(encoded))), &back); err != nil || len(back) != 2 {
			t.Fatalf("%s becomes %s", encoded, text.Mask(string(encoded)))
		}
	})
}
