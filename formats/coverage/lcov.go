package coverage

import (
	"bytes"
	"errors"

	"exitcheck/formats/internal/stream"
)

// readLCOV reads a tracefile. Of its records only SF, which names a file, and DA, which is one of its lines, matter.
func (d *draft) readLCOV(content *stream.Text) error {
	var f *File
	err := eachLine(content, func(line []byte) (err error) {
		switch record, value, _ := bytes.Cut(line, []byte(":")); string(record) {
		case "SF":
			if f != nil {
				return errors.New("the LCOV report is damaged: a file starts before the last one's end_of_record")
			}
			d.Format = LCOV
			f, err = d.file(string(value))
		case "DA":
			if f == nil {
				return errors.New("the LCOV report is damaged: no SF record names the file of this line")
			}
			number, rest, _ := bytes.Cut(value, []byte(","))
			hits, _, _ := bytes.Cut(rest, []byte(",")) // a checksum may follow
			err = d.markLine(f, number, hits)
		case "end_of_record":
			f = nil
		}
		return err
	})
	switch {
	case err != nil:
		return err
	case d.Format == "":
		return errFormat
	case f != nil:
		return errors.New("the LCOV report is cut off before its last end_of_record: check that the test command finished")
	}
	return nil
}
