package document

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

// JSON reads one JSON object.
func JSON(text []byte) (*Node, error) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	root, ends := newRoot(null), linesOf(text)
	err := readJSON(decoder, root, ends)
	if errors.Is(err, io.EOF) || err == nil && root.shape != table {
		return nil, errors.New("the file holds no JSON object")
	}
	if err == nil {
		if _, after := decoder.ReadToken(); !errors.Is(after, io.EOF) {
			err = errors.New("text follows the end of the JSON object")
		}
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return nil, fmt.Errorf("line %d: %w", ends.at(int(syntax.ByteOffset)), syntax.Err)
	}
	return root, err
}

func readJSON(decoder *jsontext.Decoder, n *Node, ends lines) error {
	if decoder.StackDepth() > maxDepth {
		return errTooDeep
	}
	token, err := decoder.ReadToken()
	if err != nil {
		return err
	}
	if n.Line == 0 {
		n.Line = ends.at(int(decoder.InputOffset()))
	}
	switch token.Kind() {
	case 'n':
		return nil
	case '{':
		n.shape = table
	case '[':
		n.shape = list
	default:
		n.shape, n.text = scalar, token.String()
		return nil
	}
	for kind := decoder.PeekKind(); kind != '}' && kind != ']'; kind = decoder.PeekKind() {
		child := n.add("", 0, null)
		if n.shape == table {
			key, err := decoder.ReadToken()
			if err != nil {
				return err
			}
			child.Key, child.Line = key.String(), ends.at(int(decoder.InputOffset()))
		}
		if err := readJSON(decoder, child, ends); err != nil {
			return err
		}
	}
	_, err = decoder.ReadToken()
	return err
}
