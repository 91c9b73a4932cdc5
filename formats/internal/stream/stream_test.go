package stream

import (
	"errors"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"
)

func TestLimitOnSize(t *testing.T) {
	_, err := io.ReadAll(&meter{name: "test report", source: strings.NewReader("<testsuite/>"), total: maxBytes})
	if err == nil || !strings.Contains(err.Error(), "the test report is larger than the limit of 1 GiB") {
		t.Errorf("got %v", err)
	}
}

func TestTextIsDecodedAsTheLibraryDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, pieces := range [][]string{{"a", "é", "€", "😀"}, {"plain text", "é", "\xff", "\xe2\x82"}} {
		var raw strings.Builder
		for raw.Len() < 2*chunksAhead*chunk {
			raw.WriteString(pieces[random.IntN(len(pieces))])
		}
		want, _ := unicode.UTF8.NewDecoder().String(raw.String())
		for _, mark := range []string{"", "\uFEFF"} {
			text, err := Open(strings.NewReader(mark+raw.String()), "report")
			if err != nil {
				t.Fatal(err)
			}
			if got, err := io.ReadAll(text.reader); err != nil || string(got) != want {
				t.Errorf("%q after %q: got %d bytes and %v, want the library's %d", pieces, mark, len(got), err, len(want))
			}
			text.Close()
		}
	}
}

func TestTheSourcesErrorComesAfterItsBytes(t *testing.T) {
	ahead := newReadAhead(io.MultiReader(strings.NewReader("abc"), iotest.ErrReader(io.ErrUnexpectedEOF)))
	defer ahead.close()
	if got, err := io.ReadAll(ahead); string(got) != "abc" || !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %q and %v", got, err)
	}
}

func TestClosingStopsTheReading(t *testing.T) {
	source := strings.NewReader(strings.Repeat("a", 2*chunksAhead*chunk))
	if newReadAhead(source).close(); source.Len() == 0 {
		t.Error("the source was read to its end")
	}
}
