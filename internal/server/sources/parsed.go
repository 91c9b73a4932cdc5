package sources

import (
	"io"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"exitcheck/formats/testreport"
	"exitcheck/internal/judge/evidence"
)

// parsed is what the cache holds of one piece of evidence. It is stored as JSON, which is written and read as a stream.
type parsed struct {
	evidence.Reports
	Failure *failure `json:"failure,omitzero"` // of the run, if it failed
}

// anyBytes also writes the states of lines in base64.
var anyBytes = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsonv1.FormatBytesWithLegacySemantics(true))

func (p *parsed) encode(w io.Writer) error {
	return json.MarshalWrite(w, p, anyBytes, json.OmitZeroStructFields(true), json.WithMarshalers(json.MarshalToFunc(encodeTests)))
}

// decode asks for the memory that the reports take before it reads them.
func (p *parsed) decode(r io.Reader, admit func(evidence.Memory) error) error {
	decodeMemory := func(d *jsontext.Decoder, memory *evidence.Memory) error {
		if err := json.UnmarshalDecode(d, (*int64)(memory)); err != nil {
			return err
		}
		return admit(*memory)
	}
	return json.UnmarshalRead(r, p, anyBytes, json.WithUnmarshalers(json.JoinUnmarshalers(json.UnmarshalFromFunc(decodeTests), json.UnmarshalFromFunc(decodeMemory))))
}

// encodeTests writes a plain pass in the place of the test before it as a string: what its id adds to the suite's name.
func encodeTests(e *jsontext.Encoder, tests []testreport.Test) error {
	err := e.WriteToken(jsontext.BeginArray)
	for i := 0; i < len(tests) && err == nil; i++ {
		if name, ok := strings.CutPrefix(tests[i].ID, tests[i].Suite); ok && i > 0 && tests[i] == passAfter(tests[i-1], name) {
			err = e.WriteToken(jsontext.String(name))
		} else {
			err = json.MarshalEncode(e, &tests[i])
		}
	}
	if err != nil {
		return err
	}
	return e.WriteToken(jsontext.EndArray)
}

func passAfter(before testreport.Test, name string) testreport.Test {
	return testreport.Test{ID: before.Suite + name, Place: before.Place, Outcome: testreport.Passed}
}

func decodeTests(d *jsontext.Decoder, tests *[]testreport.Test) error {
	if first, err := d.ReadToken(); err != nil || first.Kind() == 'n' {
		return err
	}
	for last := (testreport.Test{Place: &testreport.Place{}}); d.PeekKind() != ']'; *tests = append(*tests, last) {
		if d.PeekKind() == '"' {
			name, err := d.ReadToken()
			if err != nil {
				return err
			}
			last = passAfter(last, name.String())
			continue
		}
		test := testreport.Test{Place: &testreport.Place{}}
		if err := json.UnmarshalDecode(d, &test); err != nil {
			return err
		}
		if *test.Place == *last.Place {
			test.Place = last.Place
		}
		last = test
	}
	_, err := d.ReadToken()
	return err
}
