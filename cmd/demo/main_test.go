package main

import (
	"strings"
	"testing"
)

func TestTheDemoTellsItsStoryInOrder(t *testing.T) {
	var out strings.Builder
	if err := demo(t.Context(), &out, false); err != nil {
		t.Fatalf("%v\n%s", err, &out)
	}
	rest := out.String()
	for _, want := range []string{
		"Accepted: 7 of 7 conditions hold",
		"Rejected: 1 of 7 conditions fails", "github.com/almerlucke/go-iban is not on the allowlist",
		"Accepted: 7 of 7 conditions hold", "Equivalent to an earlier run of this task",
		"Escalated: 1 of 7 conditions needs a person",
		"1 approved", "Verified run artifact",
		"Runs 1 and 3 are equivalent",
	} {
		var found bool
		if _, rest, found = strings.Cut(rest, want); !found {
			t.Fatalf("%q is missing, or out of order:\n%s", want, &out)
		}
	}
}
