package openapi

import (
	"math/rand/v2"
	"strings"
	"testing"
)

const skimmable = `---
# A comment
openapi: 3.1.0
info:
  title: 'It''s a café'
  description: |+
    One

      # two

  summary: a line
    that goes on
paths:
  /a/{id}:
    get:
      tags:
      - a
      - "b"
      -
      - - c
      parameters:

        - name: id # why
          required: True
          schema: {type: integer, enum: [0x10,
            2]}
        - $ref: '#/x/y'
      responses:
        "200":
          default: 1e3
          empty:
  ? /long
  : get: &a
      x: 1
    put: *a
`

// skimsAlike requires that skimming give exactly what the library does, lines included, or give up.
func skimsAlike(t *testing.T, text string) (skimmed bool) {
	t.Helper()
	got, skimmed := skimYAML(t.Context(), text)
	if want, err := decodeYAML(t.Context(), "a.yaml", text); skimmed && (err != nil || got != want) {
		t.Fatalf("%q\nskimmed: %q\ndecoded: %q, %v", text, got, want, err)
	}
	return skimmed
}

func TestSkimmingYAMLChangesNothing(t *testing.T) {
	if !skimsAlike(t, skimmable) {
		t.Error("ordinary YAML is not skimmed")
	}
	values := []string{
		"", "a", "a b", "1", "01", ".5", "null", "~", "2026-01-02", "a:", "a: b", "a #b", "a#b", "a ", "a\tb", "'a'", `"a"`, "'a", "a'", `"`, `"\n"`, `'\'`,
		"|", "|+", "|-", ">", "|2", "[", "]", "[]", "{a: 1}", "{", "}", "&x", "&x a", "*x", "!!str", "!!map", "!", "# c", "-", "- a", "é", "\t", "\t# c", "---", "...", "%",
	}
	starts := []string{"", "a: ", "a: ", "b: ", "a:", "a:\n ", "'a': ", "- ", "- ", "- a: ", "-  a: ", "<<: ", "? ", ": ", "&y a: ", "+1: "}
	random, skimmed := rand.New(rand.NewPCG(1, 2)), 0
	const documents = 10_000
	for range documents {
		lines := []string{"k:"}
		for indent := 0; len(lines) < 2 || random.IntN(3) > 0; {
			indent = max(0, indent+[]int{-2, -1, 0, 0, 0, 1, 2}[random.IntN(7)])
			lines = append(lines, strings.Repeat(" ", indent)+starts[random.IntN(len(starts))]+values[random.IntN(len(values))])
		}
		if skimsAlike(t, strings.Join(lines, "\n")+strings.Repeat("\n", random.IntN(3))) {
			skimmed++
		}
	}
	if skimmed < documents/10 {
		t.Errorf("only %d of %d documents were skimmed", skimmed, documents)
	}
}

func FuzzSkimYAML(f *testing.F) {
	f.Add(skimmable)
	f.Fuzz(func(t *testing.T, text string) { skimsAlike(t, text) })
}
