package openapi

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

// returning makes a description with one operation that returns the schema.
func returning(schema string) string {
	return "openapi: 3.1.0\npaths: {/a: {get: {responses: {200: {content: {application/json: {schema: " + schema + "}}}}}}}\n"
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const asJSON = `{
	"openapi": "3.1.0",
	"paths": {"\/a": {"get": {"responses": {"200": {"description": "\ud83d", "content": {"application/json": {"schema":
		{"enum": ["caf\u00e9", "no", "2026-01-02", 16, 0.5, true, null], "maxLength": 1, "maxLength": 9}}}}}}}}
}`
	asYAML := returning("{enum: [café, no, 2026-01-02, 0x10, .5, True, ~], maxLength: 9}")
	for name, text := range map[string]string{
		"JSON":             asJSON,
		"YAML":             asYAML,
		"minified":         strings.Join(strings.Fields(asJSON), ""),
		"flow YAML":        "{" + strings.Replace(asYAML, "\n", ",", 1) + "}",
		"document markers": "%YAML 1.1\n---\n" + asYAML + "---\n",
		"merge keys": "x-a: &a {maxLength: 9}\nx-b: &b {maxLength: 1, enum: [x]}\n" +
			returning("{enum: [café, no, 2026-01-02, 16, 0.5, true, null], <<: [*a, *b]}"),
	} {
		utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		if err != nil {
			t.Fatal(err)
		}
		for saved, text := range map[string]string{"plain": text, "BOM": "\uFEFF" + text, "CRLF": strings.ReplaceAll(text, "\n", "\r\n"), "UTF-16": utf16} {
			t.Run(name+" "+saved, func(t *testing.T) { expect(t, describe(asYAML), describe(text), same) })
		}
	}
}

func TestChangesBehindReferences(t *testing.T) {
	for name, files := range map[string][]string{
		"whole file":           {returning("{$ref: ./a.yaml}"), "api/a.yaml", "maximum: LIMIT"},
		"relative to its file": {returning("{$ref: 'v1/a.yaml#/A'}"), "api/v1/a.yaml", "A: {$ref: '#/B'}\nB: {$ref: ../../b.json}", "b.json", `{"maximum": LIMIT}`},
		"escapes":              {returning("{$ref: 'a%20b.yaml#/x~1%7By%7D/1'}"), "api/a b.yaml", "x/{y}: [{}, {maximum: LIMIT}]"},
		"cycle of files":       {returning("{$ref: a.yaml}"), "api/a.yaml", "items: {$ref: b.yaml}", "api/b.yaml", "{items: {$ref: a.yaml}, maximum: LIMIT}"},
		"escaped keyword":      {returning(`{"\x24ref": a.yaml}`), "api/a.yaml", "maximum: LIMIT"},
		"section":              {returning("{$ref: '#/components/schemas/A'}") + "components: {$ref: c.yaml}", "api/c.yaml", "schemas: {A: {maximum: LIMIT}}"},
		"root":                 {"openapi: 3.1.0\n$ref: a.yaml", "api/a.yaml", returning("{maximum: LIMIT}")},
		"into paths":           {"openapi: 3.1.0\npaths: {/a: {get: {responses: {200: {$ref: '#/paths/~1b/x-ok'}}}}, /b: {x-ok: {content: {text/vLIMIT: {}}}}}"},
		"anchor":               {returning("{$ref: '#a'}") + "x-a: {$anchor: a, maximum: LIMIT}"},
		"identifier":           {returning("{$ref: 'https://example.com/a'}") + "x-a: {$id: 'https://example.com/a', $ref: '#/$defs/b', $defs: {b: {maximum: LIMIT}}}"},
		"mapping":              {returning("{discriminator: {propertyName: k, mapping: {a: ./a.yaml}}}"), "api/a.yaml", "maximum: LIMIT"},
		"unknown keyword":      {returning("{dependencies: {a: {$ref: a.yaml}}}"), "api/a.yaml", "maximum: LIMIT"},
		"enum":                 {returning("{enum: {$ref: a.yaml}}"), "api/a.yaml", "[LIMIT]"},
		"security scheme":      {returning("{}") + "security: [{a: []}]\ncomponents: {securitySchemes: {a: {$ref: a.yaml}}}", "api/a.yaml", "name: kLIMIT"},
		"beside a reference":   {"openapi: 3.1.0\npaths: {/a: {$ref: a.yaml, get: {responses: {20LIMIT: {}}}}}", "api/a.yaml", "get: {}"},
	} {
		t.Run(name, func(t *testing.T) {
			with := func(limit string) Description {
				texts := strings.Split(strings.ReplaceAll(strings.Join(files, "\x00"), "LIMIT", limit), "\x00")
				return describe(texts[0], texts[1:]...)
			}
			expect(t, with("1"), with("1"), same)
			expect(t, with("1"), with("2"), breaks)
		})
	}
}

// A recorder is a tree that can only be asked for files, and counts how often.
type recorder struct {
	tree  fs.FS
	reads map[string]int
}

func (r recorder) Open(name string) (fs.File, error) {
	r.reads["open "+name]++
	return nil, errors.ErrUnsupported
}

func (r recorder) ReadFile(name string) ([]byte, error) {
	r.reads[name]++
	return fs.ReadFile(r.tree, name)
}

func TestOnlyWhatTheWireNeedsIsReadAndOnce(t *testing.T) {
	d := describe(returning("{items: {$ref: a.yaml}, not: {$ref: ./a.yaml}, example: {$ref: b.yaml}}")+
		"components: {schemas: {Unused: {$ref: b.yaml}}}", "api/a.yaml", "{}", "api/b.yaml", "{}")
	r := recorder{d.FS, map[string]int{}}
	if _, err := Compare(t.Context(), d, Description{r, d.Path}); err != nil {
		t.Fatal(err)
	}
	if len(r.reads) != 2 || r.reads[d.Path] != 1 || r.reads["api/a.yaml"] != 1 {
		t.Errorf("read %v", r.reads)
	}
}

func TestReferencesNeverLeaveTheRepository(t *testing.T) {
	for _, ref := range []string{
		"../../a.yaml", "%2e%2e/%2E%2E/a.yaml", `..\..\a.yaml`, "/a.yaml", "file:///a.yaml", "C:/a.yaml",
		"//example.com/a.yaml", "https://me:secret@example.com/a.yaml#/A",
	} {
		d := describe(returning("{$ref: '" + ref + "'}"))
		r := recorder{d.FS, map[string]int{}}
		_, err := Operations(t.Context(), Description{r, d.Path})
		if err == nil || !strings.HasPrefix(err.Error(), "api/openapi.yaml:2: $ref leaves the repository") ||
			strings.Contains(err.Error(), "secret") || len(r.reads) != 1 {
			t.Errorf("%s: got %v after reading %v", ref, err, r.reads)
		}
	}
}

func TestALinkOutOfARootIsNotFollowed(t *testing.T) {
	outside, inside := filepath.Join(t.TempDir(), "a.yaml"), t.TempDir()
	if err := errors.Join(
		os.WriteFile(outside, []byte("{}"), 0o600),
		os.WriteFile(filepath.Join(inside, "openapi.yaml"), []byte(returning("{$ref: a.yaml}")), 0o600),
		os.Symlink(outside, filepath.Join(inside, "a.yaml")),
	); err != nil {
		t.Fatal(err)
	}
	root, err := os.OpenRoot(inside)
	if err != nil {
		t.Fatal(err)
	}
	defer root.Close()
	if _, err := Operations(t.Context(), Description{root.FS(), "openapi.yaml"}); err == nil || !strings.Contains(err.Error(), "escapes") {
		t.Errorf("got %v", err)
	}
}

func TestWhatCannotBeRead(t *testing.T) {
	good := describe(returning("{}"))
	for want, bad := range map[string]Description{
		"api/absent.yaml: file does not exist":       {good.FS, "api/absent.yaml"},
		"../a.yaml: not a path inside":               {good.FS, "../a.yaml"},
		"api/openapi.yaml: the file is empty":        describe("# nothing\n"),
		"api/openapi.yaml: not an API description":   describe("name: ci"),
		`api/openapi.yaml:1: version "4.0" is not`:   describe("openapi: 4.0"),
		"api/openapi.yaml:2: the description has":    describe("openapi: 3.0.0\nswagger: '2.0'"),
		"api/openapi.yaml:2: paths must be":          describe("openapi: 3.0.0\npaths: [/a]"),
		"api/openapi.yaml: not valid YAML: ":         describe("openapi: 3.0.0\npaths: {"),
		"api/openapi.yaml:2: a second YAML document": describe("openapi: 3.0.0\n---\npaths: {}"),
		"api/openapi.yaml:2: a key must be plain":    describe("openapi: 3.0.0\n{{name}}: a"),
		"$ref points at #/Gone, which api/openapi":   describe(returning("{$ref: '#/Gone'}")),
		"followed: api/a.yaml: file does not exist":  describe(returning("{$ref: a.yaml}")),
		"followed: api/a.json:2: not valid JSON":     describe(returning("{$ref: a.json}"), "api/a.json", "{\n\"type\": "),
		"followed: api/a.json:2: text follows":       describe(returning("{$ref: a.json}"), "api/a.json", "{}\n{}"),
		"api/openapi.yaml:3: $ref leads to itself":   describe(returning("{$ref: '#/a'}") + "a: {$ref: '#/a'}"),
		"api/openapi.yaml:2: $ref leads to itself":   describe("openapi: 3.0.0\npaths: {/a: {$ref: '#/paths/~1a'}}"),
	} {
		t.Run(want, func(t *testing.T) {
			for _, sides := range [][2]Description{{good, bad}, {bad, good}, {bad, bad}, {describe("["), bad}} {
				_, err := Compare(t.Context(), sides[0], sides[1])
				failure, ok := errors.AsType[*ReadError](err)
				if !ok || !strings.Contains(err.Error(), want) {
					t.Fatalf("got %v", err)
				}
				_, headErr := Operations(t.Context(), sides[1])
				if failure.Base != (headErr == nil) || errors.Is(err, fs.ErrNotExist) != (bad.Path == "api/absent.yaml") {
					t.Errorf("got %+v, and %v of the head", failure, headErr)
				}
			}
		})
	}
}
