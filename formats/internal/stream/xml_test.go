package stream

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

var attributeNames = []string{"name", "k", "é"}

// walk lists what the reader finds in a document.
func walk(document string) (string, error) {
	text, err := Open(strings.NewReader(document), "report")
	if err != nil {
		return "", err
	}
	defer text.Close()
	x := text.XML("report")
	var found strings.Builder
	var onChild func(*Element) error
	onChild = func(e *Element) error {
		fmt.Fprintf(&found, "(%s", e.Name)
		err := x.Children(func(text string) { found.WriteString(text) }, onChild)
		for _, name := range attributeNames {
			fmt.Fprintf(&found, " %q", e.Attribute(name))
		}
		found.WriteString(")")
		return err
	}
	err = x.Roots(onChild)
	return found.String(), err
}

// walkWithLibrary lists the same by encoding/xml.
func walkWithLibrary(document string) (string, error) {
	decoder := xml.NewDecoder(strings.NewReader(document))
	decoder.Entity = xml.HTMLEntity
	var found strings.Builder
	var open []xml.StartElement
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) && found.Len() > 0 {
			return found.String(), nil
		} else if err != nil {
			return "", err
		}
		switch token := token.(type) {
		case xml.StartElement:
			open = append(open, token)
			fmt.Fprintf(&found, "(%s", token.Name.Local)
		case xml.CharData:
			if len(open) > 0 {
				found.Write(token)
			}
		case xml.EndElement:
			for _, name := range attributeNames {
				value := ""
				for _, a := range slices.Backward(open[len(open)-1].Attr) {
					if a.Name.Local == name {
						value = a.Value
					}
				}
				fmt.Fprintf(&found, " %q", value)
			}
			open = open[:len(open)-1]
			found.WriteString(")")
		}
	}
}

// generate returns the pieces of a well-formed element.
func generate(random *rand.Rand, depth int) (pieces []string) {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	text := func() string {
		return pick("", "a b", " \n\t", "\r\n", "x\ry", "&amp;", "&lt;&gt;", "&apos;&quot;", "&nbsp;", "&#65;", "&#x1F600;", "&#13;", ">", "]]", "é\uFF21", "/")
	}
	name := pick("a", "testcase", "n:a", "Long-name.2", "é")
	pieces = []string{"<", name}
	for range random.IntN(3) {
		quote := pick(`"`, "'")
		pieces = append(pieces, pick(" ", "\n  "), pick("name", "k", "é", "n:k", "other"), pick("=", " = "), quote, text(), text(), quote)
	}
	if pieces = append(pieces, pick("", " ")); depth == 0 || random.IntN(4) == 0 {
		return append(pieces, "/", ">")
	}
	pieces = append(pieces, ">")
	for range random.IntN(4) {
		switch random.IntN(6) {
		case 0:
			pieces = append(pieces, "<![CDATA[", text(), "<b>&", "]]>")
		case 1:
			pieces = append(pieces, pick("<!-- <a> & -->", "<!---->", "<?target <a> ?>"))
		case 2, 3:
			pieces = append(pieces, generate(random, depth-1)...)
		default:
			pieces = append(pieces, text(), " ")
		}
	}
	return append(pieces, "</", name, pick("", "\n"), ">")
}

func TestReadsXMLAsTheLibraryDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	damage := []string{"", "<", ">", "&", `"`, "'", "/", "=", "]]>", "</a>", "<a>", "<!-- -- -->", "<![x]>", "&#x110000;", "&unknown;", "1"}
	read, refused := 0, 0
	for round := range 4000 {
		pieces := generate(random, 3)
		switch at := random.IntN(len(pieces)); round % 4 {
		case 1, 2:
			pieces[at] = damage[random.IntN(len(damage))]
		case 3:
			pieces = pieces[:at]
		}
		document := `<!DOCTYPE a [<!ENTITY e "'>"> <!-- " > -->]><root>` + strings.Join(pieces, "") + "</root>"
		if round%5 == 0 { // a chunk ends within it
			document = strings.Repeat(" ", chunk-random.IntN(len(document))) + document
		}
		want, errWanted := walkWithLibrary(document)
		got, err := walk(document)
		if (err == nil) != (errWanted == nil) || err == nil && got != want {
			t.Fatalf("%q\ngot  %q, %v\nwant %q, %v", strings.TrimSpace(document), got, err, want, errWanted)
		}
		if err == nil {
			read++
		} else {
			refused++
		}
	}
	if read < 1000 || refused < 1000 {
		t.Errorf("%d documents were read and %d refused, so one kind is hardly tested", read, refused)
	}
}

func TestCharactersThatXMLForbidsBecomePictures(t *testing.T) {
	got, err := walk("<a name='\x1b&#0;'>&#x1b;\uFFFF<![CDATA[\x07&#27;&#65;]]></a>")
	if want := "(a␛\uFFFD␇␛&#65; \"␛␀\" \"\" \"\")"; err != nil || got != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestUTF16WithoutAMarkIsNamedAsTheCause(t *testing.T) {
	for _, document := range []string{"<\x00a\x00/\x00>\x00", "\x00<\x00a\x00/\x00>"} {
		if _, err := walk(document); !strings.Contains(fmt.Sprint(err), "UTF-16 without a byte order mark") {
			t.Errorf("%q: got %v", document, err)
		}
	}
}

func TestAnErrorHasItsLineBeyondTheFirstChunk(t *testing.T) {
	_, err := walk("<a>\n" + strings.Repeat("<b/>\n", chunk) + "</c>")
	if want := fmt.Sprintf("line %d: the report is not well-formed XML: element <a> closed by </c>", chunk+2); err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}
