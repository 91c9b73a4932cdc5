package openapi

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
)

// The verdicts of a comparison, as the tests write them.
const (
	same   = "same"
	fits   = "compatible"
	breaks = "breaking"
)

// describe makes a description from its root file, and the names and texts of other files.
func describe(root string, others ...string) Description {
	tree := fstest.MapFS{"api/openapi.yaml": {Data: []byte(root)}}
	for file := range slices.Chunk(others, 2) {
		tree[file[0]] = &fstest.MapFile{Data: []byte(file[1])}
	}
	return Description{tree, "api/openapi.yaml"}
}

// changesOf compares both with and without skipping, which must agree.
func changesOf(t *testing.T, base, head Description) []Change {
	t.Helper()
	fast, err := Compare(t.Context(), base, head)
	if err != nil {
		t.Fatal(err)
	}
	full, err := compare(t.Context(), base, head, false)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(full, fast); diff != "" {
		t.Fatalf("skipping unchanged routes altered the result:\n%s", diff)
	}
	return fast
}

func verdictOf(changes []Change) string {
	switch {
	case len(changes) == 0:
		return same
	case slices.ContainsFunc(changes, func(c Change) bool { return c.Breaking }):
		return breaks
	}
	return fits
}

func expect(t *testing.T, base, head Description, want string) {
	t.Helper()
	if changes := changesOf(t, base, head); verdictOf(changes) != want {
		t.Errorf("got %s, want %s: %+v", verdictOf(changes), want, changes)
	}
	if back := changesOf(t, head, base); (len(back) == 0) != (want == same) {
		t.Errorf("the way back disagrees with %s: %+v", want, back)
	}
}

func TestCorpus(t *testing.T) {
	const folder = "../../shared/corpus/openapi"
	data, err := os.ReadFile(folder + "/expected.json")
	if err != nil && os.Getenv("EXITCHECK_TEST_ALL") != "1" {
		t.Skipf("no corpus of real descriptions: %v", err)
	}
	var expected struct {
		Documents map[string]struct {
			Operations int
			Webhooks   int `json:"webhook_operations"`
		}
		Pairs map[string]struct{ Verdict string }
	}
	if err := json.Unmarshal(data, &expected); err != nil || len(expected.Documents) == 0 || len(expected.Pairs) == 0 {
		t.Fatalf("the corpus cannot be read: %v", err)
	}
	for name, want := range expected.Documents {
		t.Run(name, func(t *testing.T) {
			d := Description{os.DirFS(folder), name}
			operations, err := Operations(t.Context(), d)
			if err != nil || len(operations) != want.Operations {
				t.Errorf("got %q, %v; want %d operations", operations, err, want.Operations)
			}
			if added := changesOf(t, Description{}, d); len(added) != want.Operations+want.Webhooks {
				t.Errorf("without a base, got %+v", added)
			}
			expect(t, d, d, same)
		})
	}
	for name, want := range expected.Pairs {
		t.Run(name, func(t *testing.T) {
			side := func(side string) Description {
				return Description{os.DirFS(folder + "/" + name + "/" + side), "openapi.yaml"}
			}
			expect(t, side("base"), side("head"), want.Verdict)
		})
	}
}

func TestOperations(t *testing.T) {
	got, err := Operations(t.Context(), describe(`
openapi: 3.2.0
paths:
  x-internal: {get: {}}
  /b: {$ref: b.yaml, delete: {}}
  /a/{id}:
    summary: Not a method
    query: {}
    additionalOperations: {COPY: {}}
    post: {callbacks: {done: {"{$request.body#/url}": {post: {}}}}}
webhooks:
  paid: {post: {}}
`, "api/b.yaml", "get: {}"))
	want := []string{"COPY /a/{id}", "DELETE /b", "GET /b", "POST /a/{id}", "QUERY /a/{id}"}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestChangesSayWhatAndWhere(t *testing.T) {
	const root = `openapi: 3.0.3
servers: [{url: "https://example.com/v1"}]
paths:
  /payments:
    post:
      parameters:
        - {name: X-Key, in: header, schema: {type: string}}
      requestBody:
        content:
          application/json:
            schema: {$ref: payment.yaml}
      responses:
        201: {description: Made}
  /old: {get: {}}
`
	const payment = `properties:
  lines:
    items:
      properties:
        iban:
          type: string
          maxLength: 34
  kind: {enum: [card, "ca` + "`" + `sh\n"]}
`
	head := describe(strings.NewReplacer(
		"https://example.com/v1", "https://me:secret@example.com/v2?api_key=secret",
		"in: header,", "in: header, required: true,",
		"  /old: {get: {}}", "        422: {description: Invalid}\nwebhooks: {paid: {post: {}}}",
	).Replace(root), "api/payment.yaml", strings.NewReplacer("34", "30", "card, ", "card]} #").Replace(payment)+"  note: {}\n")
	want := []Change{
		{"GET /old", "operation-removed", "is removed", true, "api/openapi.yaml", 3},
		{"POST /payments", "request-enum-value-removed", "removes the enum value `ca'sh` from the property `kind` of the request body", true, "api/payment.yaml", 8},
		{"POST /payments", "request-max-length-changed", "changes `maxLength` from `34` to `30` in the property `lines[].iban` of the request body", true, "api/payment.yaml", 7},
		{"POST /payments", "request-property-added", "adds the optional property `note` to the request body", false, "api/payment.yaml", 9},
		{"POST /payments", "request-required-added", "makes the header parameter `X-Key` required", true, "api/openapi.yaml", 7},
		{"POST /payments", "response-status-added", "adds the response status `422`", false, "api/openapi.yaml", 14},
		{"the API", "server-added", "adds the server `https://…@example.com/v2?api_key=…`", false, "api/openapi.yaml", 2},
		{"the API", "server-removed", "removes the server `https://example.com/v1`", true, "api/openapi.yaml", 2},
		{"webhook POST paid", "webhook-added", "is added", false, "api/openapi.yaml", 15},
	}
	if diff := cmp.Diff(want, changesOf(t, describe(root, "api/payment.yaml", payment), head)); diff != "" {
		t.Error(diff)
	}
}
