package shell

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestUnwrap(t *testing.T) {
	for command, want := range map[string]*Inner{
		"env -C web CI=1 go test": {Command: []string{"go", "test"}, Variables: []string{"CI=1"}, Dirs: []string{"web"}},
		"timeout -k 5 60 pytest":  {Command: []string{"pytest"}},
		"npx -y jest@30 -t fee":   {Command: []string{"jest", "-t", "fee"}},
		"mise exec go@1 -- make":  {Command: []string{"make"}},
		"su ci -c make":           {Script: "make"},
		"sudo -v":                 {},
		"command -v jest":         nil,
		"npm test":                nil,
	} {
		words := strings.Fields(command)
		var got *Inner
		if inner, isWrapper := Unwrap(words[0], words[1:]); isWrapper {
			got = &inner
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s:\n%s", command, diff)
		}
	}
}

func TestParseInvocation(t *testing.T) {
	got := ParseInvocation(strings.Fields("--norc --rcfile env.sh -eo pipefail +x test.sh -v"))
	want := Invocation{Letters: "eo", Named: []string{"pipefail"}, Operands: []string{"test.sh", "-v"}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
