package openapi

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"
)

// yamlToJSON writes a YAML document as JSON in which every value keeps its line.
func yamlToJSON(ctx context.Context, name, text string) (string, error) {
	if mostYAMLValues(text) > maxValues {
		return "", tooManyValues(name)
	}
	// YAML gives both line ends one meaning, and only this one is skimmed.
	text = strings.ReplaceAll(text, "\r\n", "\n")
	if json, ok := skimYAML(ctx, text); ok {
		return json, nil
	}
	if mostYAMLValues(text) > maxTreeValues {
		return "", fmt.Errorf("%s: YAML that is malformed, or has aliases or large parts in flow style, is read only up to the limit of %d keys and values; split it, or write it as JSON", name, maxTreeValues)
	}
	return decodeYAML(ctx, name, text)
}

// decodeYAML goes by way of the library's tree of the whole file.
func decodeYAML(ctx context.Context, name, text string) (string, error) {
	decoder := yaml.NewDecoder(cancellable{ctx, strings.NewReader(text)})
	var root *yaml.Node
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		switch {
		case errors.Is(err, io.EOF) && root == nil:
			return "", fmt.Errorf("%s: the file is empty", name)
		case errors.Is(err, io.EOF):
			w := jsonWriter{name: name, line: 1, out: make([]byte, 0, len(text))}
			w.value(root, 0)
			return string(w.out), w.err
		case err != nil:
			return "", fmt.Errorf("%s: not valid YAML: %s", name, strings.TrimPrefix(err.Error(), "yaml: "))
		case document.Content[0].ShortTag() == "!!null":
		case root != nil:
			return "", fmt.Errorf("%s:%d: a second YAML document begins; keep one in each file", name, document.Line)
		default:
			root = document.Content[0]
		}
	}
}

// mostYAMLValues bounds the size of the tree before the library builds it,
// which nothing can stop: each mark brings at most a key and a value.
func mostYAMLValues(text string) int {
	marks := 0
	for _, mark := range []string{":", ",", "[", "{", "?"} {
		marks += strings.Count(text, mark)
	}
	dashes := 0
	for _, after, found := strings.Cut(text, "-"); found; _, after, found = strings.Cut(after, "-") {
		if after == "" || after[0] <= ' ' || after[0] > '~' {
			dashes++
		}
	}
	return 2*marks + dashes
}

type cancellable struct {
	ctx context.Context
	io.Reader
}

func (r cancellable) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.Reader.Read(p)
}

// A jsonWriter keeps its first error, and then enters no more nodes.
type jsonWriter struct {
	name    string
	err     error
	out     []byte
	line    int
	above   int // lines of the file before the text that the nodes come from
	aliases int // how many aliases are being written out
	aliased int // how many values they have added
}

func (w *jsonWriter) moveTo(line int) {
	for ; w.line < line; w.line++ {
		w.out = append(w.out, '\n')
	}
}

// enter moves to the node's line, holds the limits, and reports whether the work may go on.
func (w *jsonWriter) enter(n *yaml.Node, depth int) bool {
	w.moveTo(w.above + n.Line)
	if w.aliases > 0 {
		w.aliased++
	}
	switch {
	case w.err != nil:
	case depth > maxDepth:
		w.err = tooDeep(w.name, w.line)
	case w.aliased > maxAliased, w.aliases > 0 && len(w.out) > maxBytes:
		w.err = fmt.Errorf("%s:%d: YAML aliases expand past the limit of %d values or %d MiB; use $ref instead", w.name, w.line, maxAliased, maxBytes>>20)
	}
	return w.err == nil
}

func (w *jsonWriter) value(n *yaml.Node, depth int) {
	// A block begins on the line of its key, which is where a reader looks for it.
	switch {
	case n.Kind == yaml.MappingNode:
		w.out = append(w.out, '{')
		w.entries(n, depth)
		w.end('}')
	case n.Kind == yaml.SequenceNode:
		w.out = append(w.out, '[')
		w.enter(n, depth)
		w.items(n, depth)
		w.end(']')
	case !w.enter(n, depth):
	case n.Kind == yaml.AliasNode:
		w.aliases++
		w.value(n.Alias, depth)
		w.aliases--
	default:
		w.scalar(n)
	}
}

func (w *jsonWriter) items(n *yaml.Node, depth int) {
	for _, item := range n.Content {
		if !w.enter(item, depth+1) {
			return
		}
		w.value(item, depth+1)
		w.out = append(w.out, ',')
	}
}

// end closes an object or array, in place of the comma after its last value.
func (w *jsonWriter) end(bracket byte) {
	last := len(w.out) - 1
	for w.out[last] == '\n' {
		last--
	}
	if w.out[last] == ',' {
		w.out[last] = ' '
	}
	w.out = append(w.out, bracket)
}

// entries writes a mapping's entries, the merged ones first so that its own count.
func (w *jsonWriter) entries(n *yaml.Node, depth int) {
	if !w.enter(n, depth) {
		return
	}
	for pair := range slices.Chunk(n.Content, 2) {
		if pair[0].Tag == "!!merge" {
			w.merge(pair[1], depth+1)
		}
	}
	for pair := range slices.Chunk(n.Content, 2) {
		switch key := pair[0]; {
		case key.Tag == "!!merge":
		case !w.enter(key, depth):
			return
		case key.Kind != yaml.ScalarNode:
			w.err = fmt.Errorf("%s:%d: a key must be plain text; put it in quotes", w.name, key.Line)
		default:
			w.quote(key.Value)
			w.out = append(w.out, ':')
			w.value(pair[1], depth+1)
			w.out = append(w.out, ',')
		}
	}
}

func (w *jsonWriter) merge(n *yaml.Node, depth int) {
	switch {
	case !w.enter(n, depth):
	case n.Kind == yaml.MappingNode:
		w.entries(n, depth)
	case n.Kind == yaml.AliasNode:
		w.aliases++
		w.merge(n.Alias, depth)
		w.aliases--
	case n.Kind == yaml.SequenceNode:
		for _, item := range slices.Backward(n.Content) {
			w.merge(item, depth+1)
		}
	default:
		w.err = fmt.Errorf("%s:%d: << merges only mappings", w.name, n.Line)
	}
}

func (w *jsonWriter) scalar(n *yaml.Node) {
	var number float64
	switch tag := n.ShortTag(); {
	case tag == "!!null":
		w.out = append(w.out, "null"...)
	case tag == "!!bool":
		w.out = strconv.AppendBool(w.out, strings.EqualFold(n.Value, "true"))
	case tag != "!!int" && tag != "!!float":
		w.quote(n.Value)
	case jsontext.Value(n.Value).Kind() == '0' && jsontext.Value(n.Value).IsValid():
		w.out = append(w.out, n.Value...)
	case n.Decode(&number) == nil && math.Abs(number) < 1<<53:
		w.out = strconv.AppendFloat(w.out, number, 'g', -1, 64)
	default:
		w.quote(n.Value)
	}
}

func (w *jsonWriter) quote(text string) {
	// The only error is invalid UTF-8, which the YAML library has refused.
	w.out, _ = jsontext.AppendQuote(w.out, text)
}
