package mutation

import (
	"fmt"
	"path"
	"strconv"
	"strings"

	"exitcheck/formats/internal/stream"
)

func (d *draft) readPIT(content *stream.Text) error {
	x := content.XML("mutation report")
	return x.Roots(func(root *stream.Element) error {
		if root.Name != "mutations" {
			return fmt.Errorf("not a mutation report: the root element is <%.40s>, not PIT's <mutations>", root.Name)
		}
		return x.Children(nil, func(element *stream.Element) error {
			if element.Name != "mutation" {
				return x.Skip(element)
			}
			return d.readPITMutant(x, element.Attribute("status"))
		})
	})
}

func (d *draft) readPITMutant(x *stream.XML, status string) error {
	var m Mutant
	var name, folder string
	err := x.Children(nil, func(field *stream.Element) error {
		value, err := x.Content()
		switch field.Name {
		case "sourceFile":
			name = value
		case "mutatedClass":
			folder = path.Dir(strings.ReplaceAll(value, ".", "/"))
		case "lineNumber":
			m.Line, _ = strconv.Atoi(value) // add refuses a mutant without one
		case "index", "indexes":
			m.Place, _ = strconv.Atoi(value) // a mutant of several instructions has none
		case "mutator":
			m.Mutator = value[strings.LastIndexByte(value, '.')+1:]
		case "description":
			m.Change = value
		}
		return err
	})
	if err != nil {
		return err
	}
	if name != "" {
		name = path.Join(folder, name)
	}
	f, err := d.file(name)
	if err != nil {
		return err
	}
	return d.add(f, m, status)
}
