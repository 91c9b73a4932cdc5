package mutation

import (
	"exitcheck/formats/internal/stream"
	"exitcheck/formats/reportpath"
)

func (d *draft) readStryker(j *stream.JSON) error {
	hasFiles := false
	err := j.Object(func(name string) error {
		switch name {
		case "projectRoot":
			err := j.Decode(&d.Root)
			if err == nil && d.Root != "" {
				d.Root, err = reportpath.Clean(d.Root)
			}
			return err
		case "files":
			hasFiles = true
			return j.Object(func(path string) error { return d.readStrykerFile(j, path) })
		}
		return j.Skip()
	})
	if err == nil && !hasFiles {
		return errFormat
	}
	return err
}

func (d *draft) readStrykerFile(j *stream.JSON, path string) error {
	f, err := d.file(path)
	if err != nil {
		return err
	}
	hasMutants := false
	err = j.Object(func(name string) error {
		if name != "mutants" {
			return j.Skip()
		}
		hasMutants = true
		return j.Array(func() error {
			var m struct {
				Status      string `json:"status"`
				Mutator     string `json:"mutatorName"`
				Replacement string `json:"replacement"`
				Location    struct {
					Start struct {
						Line   int `json:"line"`
						Column int `json:"column"`
					} `json:"start"`
				} `json:"location"`
			}
			if err := j.Decode(&m); err != nil {
				return err
			}
			return d.add(f, Mutant{Line: m.Location.Start.Line, Place: m.Location.Start.Column, Mutator: m.Mutator, Change: m.Replacement}, m.Status)
		})
	})
	if err == nil && !hasMutants {
		return errFormat // the JSON of coverage.py has files too
	}
	return err
}
