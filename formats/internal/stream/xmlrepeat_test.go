package stream

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// pairsIn lists two attributes of each element named line, and then the error. It also counts those that Repeats read.
func pairsIn(t *testing.T, document string, repeats bool) (pairs string, repeated int) {
	t.Helper()
	text, err := Open(strings.NewReader(document), "report")
	if err != nil {
		t.Fatal(err)
	}
	defer text.Close()
	x := text.XML("report")
	var onChild func(*Element) error
	onChild = func(e *Element) error {
		if e.Name == "line" {
			pairs += fmt.Sprintf("%q %q\n", e.Bytes("n"), e.Bytes("hits"))
		}
		if e.Name == "line" && repeats {
			_ = x.Repeats("n", "hits", func(n, hits []byte) error {
				pairs, repeated = pairs+fmt.Sprintf("%q %q\n", n, hits), repeated+1
				return nil
			})
		}
		return x.Children(nil, onChild)
	}
	err = x.Roots(onChild)
	return fmt.Sprint(pairs, err), repeated
}

func TestRepeatsReadsWhatChildrenDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	rarely := func(usual string, others ...string) string {
		if random.IntN(12) > 0 {
			return usual
		}
		return pick(others...)
	}
	value := func() string { return rarely(pick("0", "7", "120"), "", "&#49;", "1\r\n", "'", `"`, "<", "/>", "é") }
	shape := func() string {
		return pick(`<line n="A" hits="B"/>`, `<line hits='A' branch="false" n = "B" />`, `<c:line c:n="A" n="3" hits="B"/>`,
			`<line n="A" hits="B"><line n="1" hits="1"/></line>`, `<line n="A" missed="B"/>`, `<lines n="A" hits="B"/>`)
	}
	total := 0
	for round := range 1000 {
		usual, document := shape(), "<root>"
		for range 12 {
			document += rarely("\n  ", "", "text", "<!-- -->") + strings.NewReplacer("A", value(), "B", value()).Replace(rarely(usual, shape()))
		}
		if document += rarely("</root>", "", `<line n="1`); round%4 == 0 { // a chunk ends within it
			document = strings.Repeat(" ", chunk-random.IntN(len(document))) + document
		}
		want, _ := pairsIn(t, document, false)
		got, repeated := pairsIn(t, document, true)
		if total += repeated; got != want {
			t.Fatalf("%q\ngot  %s\nwant %s", strings.TrimSpace(document), got, want)
		}
	}
	if total < 1000 {
		t.Errorf("Repeats read only %d elements, so it is hardly tested", total)
	}
}
