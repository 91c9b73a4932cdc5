package openapi

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

// repeat joins n copies of a line, in which THIS counts from 0 and NEXT from 1.
func repeat(n int, line string) string {
	var text strings.Builder
	for i := range n {
		text.WriteString(strings.ReplaceAll(strings.ReplaceAll(line, "THIS", strconv.Itoa(i)), "NEXT", strconv.Itoa(i+1)) + "\n")
	}
	return text.String()
}

func TestLimitsOnOneDescription(t *testing.T) {
	huge := describe(strings.Repeat(" ", maxBytes+1))
	var files []string
	for i := range maxFiles {
		files = append(files, fmt.Sprintf("api/%d.json", i), fmt.Sprintf(`{"items": {"$ref": "%d.json"}}`, i+1))
	}
	for name, c := range map[string]struct {
		d    Description
		want string
	}{
		"size":         {huge, "limit of 64 MiB"},
		"unknown size": {Description{recorder{huge.FS, map[string]int{}}, huge.Path}, "limit of 64 MiB"},
		"files":        {describe(returning("{$ref: 0.json}"), files...), "limit of 10000 files"},
		"values":       {describe("a: [" + strings.Repeat("a,", maxValues/2) + "]"), "limit of 6000000 keys and values"},
		"one piece":    {describe("a: [" + strings.Repeat("a,", maxTreeValues/2) + "]"), "limit of 1200000 keys and values"},
		"JSON nesting": {describe(returning("{$ref: a.json}"), "api/a.json", strings.Repeat(`{"a":`, 20_000)), "limit of 200 levels"},
		"YAML nesting": {describe(strings.Repeat("- ", 300) + "a"), "limit of 200 levels"},
		"own alias":    {describe("a: &a {b: *a}"), "limit of 200 levels"},
		"own merge":    {describe("a: &a {<<: *a}"), "limit of 200 levels"},
		"aliases":      {describe("a0: &a0 []\n" + repeat(40, "aNEXT: &aNEXT [*aTHIS, *aTHIS]")), "YAML aliases expand past the limit"},
		"merges":       {describe("a0: &a0 {}\n" + repeat(40, "aNEXT: &aNEXT {<<: [*aTHIS, *aTHIS]}")), "YAML aliases expand past the limit"},
		"allOf":        {describe(returning("{$ref: '#/a0'}") + repeat(300, "aTHIS: {allOf: [$ref: '#/aNEXT']}")), "limit of 200 levels"},
		"expansion": {describe("openapi: 3.1.0\nx-a: {get: {? " + strings.Repeat("a", 1<<20) + " : 1}}\npaths:\n" + repeat(200, "  /THIS: {$ref: '#/x-a'}")),
			"limit of 40000000 steps"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := Compare(t.Context(), Description{}, c.d)
			if _, ok := errors.AsType[*ReadError](err); !ok || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
}

func TestShapesThatAreSlowToUnfoldCompare(t *testing.T) {
	everyOther := strings.ReplaceAll(repeat(40, "pTHIS: {$ref: '#/aTHIS'},"), "\n", " ")
	for name, schemas := range map[string]string{
		"doubling":    repeat(100, "aTHIS: {properties: {l: {$ref: '#/aNEXT'}, r: {$ref: '#/aNEXT'}}}") + "a100: {maximum: LIMIT}",
		"long chain":  repeat(5000, "aTHIS: {items: {$ref: '#/aNEXT'}}") + "a5000: {maximum: LIMIT}",
		"dense cycle": repeat(39, "aTHIS: {minimum: THIS, properties: {"+everyOther+"}}") + "a39: {maximum: LIMIT}",
	} {
		t.Run(name, func(t *testing.T) {
			with := func(limit string) Description {
				return describe(returning("{$ref: '#/a0'}") + strings.Replace(schemas, "LIMIT", limit, 1))
			}
			changes := changesOf(t, with("1"), with("2"))
			if len(changes) != 1 || !changes[0].Breaking || len(changes[0].Message) > 1000 {
				t.Errorf("got %+v", changes)
			}
		})
	}
}

func TestAComparisonPastItsBudget(t *testing.T) {
	// Rings of 997 and 1009 schemas meet in a million different pairs.
	ring := func(n int) Description {
		return describe(returning("{$ref: '#/a0'}") + repeat(n, "aTHIS: {items: {$ref: '#/aNEXT'}}") +
			fmt.Sprintf("a%d: {maximum: 1, items: {$ref: '#/a0'}}", n))
	}
	if _, err := Compare(t.Context(), ring(996), ring(1008)); !errors.Is(err, errTooComplex) || !strings.Contains(err.Error(), "limit of") {
		t.Errorf("got %v", err)
	}
}

// A cancelling tree ends a context when a file is read.
type cancelling struct {
	recorder
	cancel context.CancelFunc
}

func (c cancelling) ReadFile(name string) ([]byte, error) {
	c.cancel()
	return c.recorder.ReadFile(name)
}

func TestCancellationIsNoFaultOfTheDescription(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	d := describe(returning("{$ref: a.yaml}"), "api/a.yaml", "{}")
	tree := cancelling{recorder{d.FS, map[string]int{}}, cancel}
	_, err := Compare(ctx, d, Description{tree, d.Path})
	if _, blamed := errors.AsType[*ReadError](err); blamed || !errors.Is(err, context.Canceled) || len(tree.reads) != 1 {
		t.Errorf("got %v after reading %v", err, tree.reads)
	}
}

func FuzzCompare(f *testing.F) {
	f.Add(shop, swagger)
	f.Add(shop, strings.Replace(shop, "maximum", "minimum", 1))
	f.Add(returning(ref("Tree"))+namedSchemas, returning("{anyOf: [$ref: a.yaml, {type: 'null'}]}"))
	f.Add(`{"openapi":"3.2.0","paths":{"/a":{"query":{"security":[{"a":[]}]}}}}`, "openapi: 3.0.0\na: &a {get: {}}\npaths: {/a: {<<: *a}}")
	f.Fuzz(expectConsistency)
}

// expectConsistency holds what is true of any two texts that can be read.
func expectConsistency(t *testing.T, before, after string) {
	base, head := describe(before, "api/a.yaml", after), describe(after, "api/a.yaml", before)
	if _, err := compare(t.Context(), base, head, false); err != nil {
		return
	}
	changes := changesOf(t, base, head)
	for _, c := range changes {
		if c.Line < 1 || strings.Count(c.Message, "`")%2 != 0 || strings.Contains(c.Message, "\n") {
			t.Errorf("malformed change: %+v", c)
		}
	}
	if back := changesOf(t, head, base); (len(back) == 0) != (len(changes) == 0) {
		t.Errorf("one way %+v, the other %+v", changes, back)
	}
}

// Bytes changed at random seldom parse, so this puts whole values where they do not belong.
func TestValuesInTheWrongPlace(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	odd := []string{"null", "true", "false", "7", `""`, "[]", "{}", "[null]", `{"$ref":"#"}`, `{"$ref":"#/paths"}`, `{"oneOf":[false,{}]}`}
	for _, text := range []string{shop, swagger, generate(0, 3, 2).String()} {
		f, err := parse(t.Context(), "a.yaml", text)
		if err != nil {
			t.Fatal(err)
		}
		anywhere := func() node { return node{f, uint32(random.IntN(len(f.tokens)))} }
		for range 200 {
			place, value := anywhere().token(), odd[random.IntN(len(odd))]
			if random.IntN(2) == 0 {
				value = anywhere().raw()
			}
			expectConsistency(t, f.text, f.text[:place.start]+value+f.text[place.end:])
		}
	}
}
