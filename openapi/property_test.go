package openapi

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/google/go-cmp/cmp"
	"github.com/oasdiff/oasdiff/checker"
	"github.com/oasdiff/oasdiff/diff"
	"github.com/oasdiff/oasdiff/load"
)

// A generator writes a description from a list of choices, so that to change
// one choice changes one thing. Its style alters only the spelling.
type generator struct {
	choices       []int
	next          int
	schemas       int
	paths         int
	style         *rand.Rand
	discriminated bool
}

func generate(seed uint64, schemas, paths int) generator {
	random := rand.New(rand.NewPCG(seed, 0))
	g := generator{schemas: schemas, paths: paths, discriminated: seed%4 == 0}
	for range 5 + 13*schemas + 7*paths {
		g.choices = append(g.choices, random.IntN(1000))
	}
	return g
}

func (g generator) changed(seed uint64) generator {
	random := rand.New(rand.NewPCG(seed, 1))
	g.choices = slices.Clone(g.choices)
	for range 1 + random.IntN(3) {
		g.choices[random.IntN(len(g.choices))]++
	}
	return g
}

func (g *generator) choose(options ...string) string {
	g.next++
	return options[g.choices[g.next-1]%len(options)]
}

func (g *generator) join(open, end string, members ...string) string {
	members = slices.DeleteFunc(members, func(m string) bool { return m == "" })
	if g.style != nil {
		g.style.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
	}
	return open + strings.Join(members, ",\n") + end
}

func (g *generator) object(members ...string) string { return g.join("{", "}", members...) }

func (g *generator) name(i int) string {
	if g.style != nil && !g.discriminated {
		return fmt.Sprint("Renamed", i)
	}
	return fmt.Sprint("S", i)
}

func (g *generator) reference() string {
	g.next++
	return `{"$ref":"#/components/schemas/` + g.name(g.choices[g.next-1]%g.schemas) + `"}`
}

func (g *generator) value() string {
	target, other := g.reference(), g.reference()
	union := `{"oneOf":` + g.join("[", "]", target, other) + `}`
	if g.discriminated {
		union = `{"discriminator":{"propertyName":"a"},` + union[1:]
	}
	// The words pass the maxLength, since oasdiff does not see that an enum can keep a bound that is gone.
	value := g.choose(`{"type":"string"}`, `{"type":"string","maxLength":5}`, `{"type":"string","enum":`+g.join("[", "]", `"settled"`, `"refunded"`)+`}`,
		`{"type":"string","enum":["settled"]}`, `{"type":"integer"}`, `{"type":"number"}`, `{"type":"number","nullable":true}`,
		target, `{"type":"array","items":`+target+`}`, union)
	if g.style != nil && g.style.IntN(3) == 0 {
		return `{"description":"Wrapped","allOf":[` + value + `]}`
	}
	return value
}

func (g generator) String() string {
	root := []string{
		`"openapi":"3.0.3"`, `"info":{"title":"Generated","version":"1"}`,
		g.choose("", `"servers":[{"url":"/v1"}]`), g.choose("", `"security":[{"key":[]}]`),
	}
	key := `"securitySchemes":{"key":{"type":"apiKey","in":"header","name":"` + g.choose("A", "B") + `"}}`
	limit := `"parameters":{"limit":{"name":"limit","in":"query","required":` + g.choose("true", "false") +
		`,"schema":{"type":"integer","maximum":` + g.choose("1", "2") + `}}}`
	var schemas, paths []string
	for i := range g.schemas {
		properties := g.object(`"a":`+g.value(), `"description":`+g.value(), g.choose("", `"example":`+g.value()))
		schemas = append(schemas, `"`+g.name(i)+`":`+g.object(`"type":"object"`, `"properties":`+properties,
			g.choose("", `"required":["a"]`), g.choose("", `"maxProperties":9`), g.choose("", `"title":"Prose"`)))
	}
	for i := range g.paths {
		body := func() string {
			return `{"description":"","content":{"application/json":{"schema":` + g.reference() + `}}}`
		}
		paths = append(paths, fmt.Sprintf(`"/%d":{"%s":%s}`, i, g.choose("post", "put"), g.object(
			g.choose("", `"requestBody":`+body()), `"responses":{"200":`+body()+`}`,
			g.choose("", `"parameters":[{"$ref":"#/components/parameters/limit"}]`),
			g.choose("", "", `"security":[]`, `"servers":[{"url":"/own"}]`))))
	}
	return g.object(append(root, `"paths":`+g.object(paths...), `"components":`+g.object(key, limit, `"schemas":`+g.object(schemas...)))...)
}

func (g generator) restyled(seed uint64) generator {
	g.style = rand.New(rand.NewPCG(seed, 2))
	return g
}

func TestSkippingAndSpellingNeverAlterAVerdict(t *testing.T) {
	verdicts := map[string]int{}
	for seed := range uint64(120) {
		g := generate(seed, 8, 5)
		base, head := describe(g.String()), describe(g.changed(seed).String())
		changes := changesOf(t, base, head)
		verdicts[verdictOf(changes)]++
		if noise := changesOf(t, base, describe(g.restyled(seed).String())); len(noise) > 0 {
			t.Fatalf("seed %d: a refactoring gave %+v", seed, noise)
		}
		restyled := changesOf(t, base, describe(g.changed(seed).restyled(seed).String()))
		if (len(restyled) == 0) != (len(changes) == 0) {
			t.Fatalf("seed %d: a refactoring turned %+v into %+v", seed, changes, restyled)
		}
	}
	if min(verdicts[same], verdicts[fits], verdicts[breaks]) < 10 {
		t.Errorf("the generated changes are too alike: %v", verdicts)
	}
}

func TestSkippingLeavesOnlyWhatAChangeReaches(t *testing.T) {
	const text = `openapi: 3.1.0
paths:
  /changed: {$ref: "#/a"}
  /same: {$ref: "#/c"}
  /elsewhere: {$ref: "other.yaml"}
a: {get: {$ref: "#/b"}}
b: {x-loop: {$ref: "#/a"}, responses: {200: {}}}
c: {get: {x-loop: {$ref: "#/c"}}}
`
	var sides []*source
	for _, text := range []string{text, strings.Replace(text, "200", "201", 1)} {
		s, err := open(t.Context(), describe(text), nil)
		if err != nil {
			t.Fatal(err)
		}
		sides = append(sides, s)
	}
	after := sides[1].routes()
	dropUnchanged(sides[0], sides[1], sides[0].routes(), after)
	if len(after) != 2 || after[route{"paths", "/same"}].exists() {
		t.Errorf("left %v", after)
	}
}

// The oracle is oasdiff on the whole of both descriptions. It matches the
// members of a oneOf by name, where the wire knows none, so those are left out.
func TestWhatOasdiffCallsBreakingIsBreaking(t *testing.T) {
	checked := 0
	for seed := range uint64(150) {
		g := generate(seed, 3, 2)
		var texts [2]string
		var sides [2]*load.SpecInfo
		for i, side := range []generator{g, g.changed(seed)} {
			texts[i] = strings.ReplaceAll(side.String(), `"oneOf"`, `"x-oneOf"`)
			spec, err := openapi3.NewLoader().LoadFromData([]byte(texts[i]))
			if err != nil {
				t.Fatal(err)
			}
			sides[i] = &load.SpecInfo{Spec: spec}
		}
		report, sources, err := diff.GetWithOperationsSourcesMap(diff.NewConfig(), sides[0], sides[1])
		if err != nil {
			t.Fatal(err)
		}
		changes := changesOf(t, describe(texts[0]), describe(texts[1]))
		for _, theirs := range checker.CheckBackwardCompatibility(oasdiffChecks(), report, sources) {
			if theirs.GetPath() == "" {
				continue
			}
			checked++
			operation := theirs.GetOperation() + " " + theirs.GetPath()
			if !slices.ContainsFunc(changes, func(c Change) bool { return c.Breaking && c.Operation == operation }) {
				t.Errorf("seed %d: missed %s in %s:\n%s", seed, theirs.GetId(), operation, cmp.Diff(texts[0], texts[1]))
			}
		}
	}
	if checked < 50 {
		t.Errorf("oasdiff found only %d breaking changes", checked)
	}
}

func BenchmarkCompare(b *testing.B) {
	text := generate(1, 2000, 1000).String()
	for name, head := range map[string]string{
		"unchanged":     text,
		"one operation": strings.Replace(text, `"responses":{`, `"responses":{"422":{},`, 1),
		"all respelled": generate(1, 2000, 1000).restyled(1).String(),
	} {
		b.Run(name, func(b *testing.B) {
			base, head := describe(text), describe(head)
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				if _, err := Compare(b.Context(), base, head); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
