package main

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"net/http/cookiejar"
	"strings"
	"testing"
)

func TestTheDemoTellsItsStoryAndSignsInToThePages(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	printed, out := io.Pipe()
	done := make(chan error, 1)
	go func() {
		done <- demo(ctx, out, true)
		out.Close()
	}()
	defer func() {
		interrupt()
		if err := <-done; err != nil {
			t.Error(err)
		}
	}()

	var story, link string
	for lines := bufio.NewScanner(printed); !strings.HasSuffix(link, "/sign-in") && lines.Scan(); {
		link = lines.Text()
		story += link + "\n"
	}
	inOrder(t, story,
		"Accepted: 7 of 7 conditions hold",
		"Rejected: 1 of 7 conditions fails", "github.com/almerlucke/go-iban is not on the allowlist",
		"Accepted: 7 of 7 conditions hold", "Equivalent to an earlier run of this task",
		"Escalated: 1 of 7 conditions needs a person",
		"1 approved", "Verified run artifact",
		"Runs 1 and 3 are equivalent",
		"Run 5", "Escalated: 1 of 9 conditions needs a person", "iban.go", "DE8",
		"Run 6", "Rejected: 1 of 7 conditions fails", "TestAmountAboveTheLimitIsRejected passes without the change too",
		"Accepted: 9 of 9 conditions hold",
		"Attempt 1 at issue #1", "Rejected: 1 of 7", "Attempt 2 at issue #1", "Accepted: 7 of 7", "Task #1",
		"is merged by coding-agent[bot]", "records task #1 as accepted", "/sign-in")

	jar, _ := cookiejar.New(nil)
	response, err := (&http.Client{Jar: jar}).Get(link)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	home, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	inOrder(t, string(home), maintainer, "/repos/acme/payments")
}

func inOrder(t *testing.T, text string, parts ...string) {
	t.Helper()
	rest, found := text, false
	for _, want := range parts {
		if _, rest, found = strings.Cut(rest, want); !found {
			t.Fatalf("%q is missing, or out of order:\n%s", want, text)
		}
	}
}
