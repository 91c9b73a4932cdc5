package manifest

import (
	"exitcheck/formats/document"
	"exitcheck/text/lazy"
)

// installsKey matches the keys under which Python's other tools list what they install, and from where.
var installsKey = lazy.Regexp(`(^|[-_])(dependencies|deps|requires|requires-extra|constraints|channels|pypi-options|install_command)$`)

// readToolSettings reads a tool's own file, which holds what its table in pyproject.toml would.
func (f *File) readToolSettings(root *document.Node) {
	f.noteInstalls(root, false)
}

// noteOtherTools notes what the tools without a reader install, so that their other settings can change freely.
func (f *File) noteOtherTools(tool *document.Node) {
	tables := []*document.Node{tool.Get("hatch", "build"), tool.Get("hatch", "env")}
	for _, environment := range tool.Get("hatch", "envs").Fields() {
		tables = append(tables, environment.Get("overrides"))
	}
	for _, name := range []string{"briefcase", "cibuildwheel", "flit", "pixi", "rye", "tox"} {
		tables = append(tables, tool.Get(name))
	}
	for _, table := range tables {
		f.noteInstalls(table, false)
	}
	f.noteInstalls(tool.Get("rye", "sources"), true)
}

// noteInstalls notes each value beneath a key that installs.
func (f *File) noteInstalls(n *document.Node, installs bool) {
	switch {
	case n.IsTable():
		if installs && n.Key != "" && !installsKey.MatchString(n.Key) {
			f.notRead(n.Key, n.Line) // a table named for its package
		}
		for _, field := range n.Fields() {
			f.noteInstalls(field, installs || installsKey.MatchString(field.Key))
		}
	case n.IsList():
		for _, item := range n.Items() {
			f.noteInstalls(item, installs)
		}
	case n == nil || !installs || n.Text() == "true" || n.Text() == "false":
	case n.Key == "":
		f.notRead(n.Text(), n.Line)
	default:
		f.notRead(n.Key+" = "+n.Text(), n.Line)
	}
}
