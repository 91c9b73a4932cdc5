package coverage

import (
	"bytes"
	"errors"
	"strconv"

	"exitcheck/formats/internal/stream"
)

var errBlock = errors.New("the Go profile is cut off or damaged: expected FILE:LINE.COLUMN,LINE.COLUMN STATEMENTS COUNT")

// readGo reads what go test -coverprofile writes. Profiles that were joined repeat the first line.
func (d *draft) readGo(content *stream.Text) error {
	var f *File
	var name string // of f, as written
	return eachLine(content, func(line []byte) (err error) {
		switch string(line) {
		case "mode: set", "mode: count", "mode: atomic":
			d.Format = Go
			return nil
		}
		if d.Format == "" {
			return errFormat
		}
		colon := bytes.LastIndexByte(line, ':')
		numbers, ok := blockNumbers(line[colon+1:])
		first, last, statements, hits := numbers[0], numbers[2], numbers[4], numbers[5]
		if !ok || colon < 0 || last < first {
			return errBlock
		}
		if f == nil || name != string(line[:colon]) {
			name = string(line[:colon])
			if f, err = d.file(name); err != nil {
				return err
			}
		}
		switch {
		case statements == 0:
			return nil
		case hits > 0:
			return d.mark(f, first, last, Covered)
		}
		return d.mark(f, first, last, Uncovered)
	})
}

// blockNumbers reads "5.12,8.22 3 1". A number that is too large becomes the largest.
func blockNumbers(rest []byte) (numbers [6]int, ok bool) {
	for i, separator := range []string{".", ",", ".", " ", " ", "\n"} {
		var digits []byte
		digits, rest, _ = bytes.Cut(rest, []byte(separator))
		n, err := strconv.ParseUint(string(digits), 10, 30)
		if errors.Is(err, strconv.ErrSyntax) {
			return numbers, false
		}
		numbers[i] = int(n)
	}
	return numbers, true
}
