package mutation

import (
	"encoding/xml"
	"fmt"
	"path"
	"strconv"
	"strings"

	"exitcheck/formats/internal/stream"
)

func (d *draft) readPIT(content *stream.Text) error {
	x := content.XML("mutation report")
	return x.Roots(func(root xml.StartElement) error {
		if root.Name.Local != "mutations" {
			return fmt.Errorf("not a mutation report: the root element is <%.40s>, not PIT's <mutations>", root.Name.Local)
		}
		return x.Children(nil, func(element xml.StartElement) error {
			if element.Name.Local != "mutation" {
				return x.Skip(element)
			}
			return d.readPITMutant(x, stream.Attribute(element, "status"))
		})
	})
}

func (d *draft) readPITMutant(x *stream.XML, status string) error {
	var m Mutant
	var name, folder string
	err := x.Children(nil, func(field xml.StartElement) error {
		value, err := x.Content()
		switch field.Name.Local {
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
