package coverage

import (
	"errors"
	"fmt"
	"path"
	"slices"

	"exitcheck/formats/internal/stream"
	"exitcheck/formats/reportpath"
)

type xmlReader struct {
	*draft
	*stream.XML
}

func (d *draft) readXML(content *stream.Text) error {
	r := xmlReader{d, content.XML("coverage report")}
	return r.Roots(func(root *stream.Element) error {
		switch {
		case d.Format != "":
			return errors.New("a second coverage report follows the first: write each to a file of its own")
		case root.Name == "coverage":
			d.Format = Cobertura
			return r.cobertura(root, nil)
		case root.Name == "report":
			d.Format = JaCoCo
			return r.jacoco(root, "", nil)
		}
		return fmt.Errorf("not a coverage report: the root element is <%.40s>, not Cobertura's <coverage> or JaCoCo's <report>", root.Name)
	})
}

// cobertura reads an element within the class of a file, or within none. Lines stand under a class and under its methods.
func (r xmlReader) cobertura(element *stream.Element, f *File) (err error) {
	switch element.Name {
	case "project":
		return errors.New("coverage in the XML of Clover is not read: tell the tool to write LCOV or Cobertura")
	case "source":
		return r.source()
	case "class":
		f, err = r.file(element.Attribute("filename"))
	case "line":
		err = r.line(element, f, "number", "hits")
	}
	if err != nil {
		return err
	}
	return r.Children(nil, func(child *stream.Element) error { return r.cobertura(child, f) })
}

func (r xmlReader) source() error {
	root, err := r.Content()
	if root == "" || err != nil {
		return err
	}
	if root, err = reportpath.Clean(root); err == nil && !slices.Contains(r.draft.Roots, root) {
		r.draft.Roots = append(r.draft.Roots, root)
	}
	if len(r.draft.Roots) > maxRoots {
		return fmt.Errorf("the report names more than the limit of %d source folders", maxRoots)
	}
	return err
}

// jacoco reads an element within the folder of a package, and within a file or none.
func (r xmlReader) jacoco(element *stream.Element, folder string, f *File) (err error) {
	switch element.Name {
	case "package":
		folder = element.Attribute("name")
	case "sourcefile":
		// Pester repeats the package's folders in the name.
		name := reportpath.Base(element.Attribute("name"))
		f, err = r.file(path.Join(folder, name))
	case "line":
		err = r.line(element, f, "nr", "ci")
	}
	if err != nil {
		return err
	}
	return r.Children(nil, func(child *stream.Element) error { return r.jacoco(child, folder, f) })
}

func (r xmlReader) line(element *stream.Element, f *File, number, hits string) error {
	if f == nil {
		return errors.New("the coverage report is damaged: a line belongs to no file")
	}
	mark := func(number, hits []byte) error { return r.markLine(f, number, hits) }
	if err := mark(element.Bytes(number), element.Bytes(hits)); err != nil {
		return err
	}
	return r.Repeats(number, hits, mark)
}
