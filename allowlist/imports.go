package allowlist

import (
	"go/parser"
	"go/token"
	"path"
	"slices"
	"strconv"
	"strings"

	"exitcheck/allowlist/internal/manifest"
	"exitcheck/text/lazy"
)

var (
	scriptImport = lazy.Regexp(`\b(?:from|import|require)\s*\(?\s*["'\x60]((?:@[\w.-]+/)?\w[\w.-]*)[/"'\x60]`)
	pythonImport = lazy.Regexp(`(?m)(?:^\x{FEFF}?|[;:])[ \t]*(?:from[ \t]+(\w+)[\w.]*[ \t]+import\b|import[ \t]+([\w., \t]+))`)

	// These match strings as well as comments, since each may hold the other's marks.
	scriptText = lazy.Regexp(`(?s)"(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?|\x60(?:[^\x60\\]|\\.)*\x60?|\\.|//[^\r\n]*|\B/\*.*?(?:\*/|\z)`)
	pythonText = lazy.Regexp(`(?s)"""(?:[^\\]|\\.)*?(?:"""|\\?\z)|'{3}(?:[^\\]|\\.)*?(?:'{3}|\\?\z)|"(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?|#[^\r\n]*`)
)

func withoutComments(script []byte) []byte {
	return scriptText.Compiled().ReplaceAllFunc(script, func(text []byte) []byte {
		if text[0] == '/' {
			return []byte(" ")
		}
		return text
	})
}

// languageOf returns the ecosystem from which a source file imports, if its imports are read.
func languageOf(name string) string {
	if inVendor(name) {
		return ""
	}
	switch path.Ext(name) {
	case ".go":
		return manifest.Go
	case ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte":
		return manifest.NPM
	case ".py":
		return manifest.PyPI
	}
	return ""
}

// isImported reports whether changed code imports a package that a manifest installs.
func (c *comparison) isImported(s *sheet, name string) bool {
	imports := c.imports(s.Ecosystem)
	if s.Ecosystem != manifest.Go {
		folder, _, _ := strings.Cut(s.place().folder, "requirements")
		return slices.ContainsFunc(imports[name], func(file string) bool {
			return !inFixture(file) && (folder == "." || strings.HasPrefix(file, folder))
		})
	}
	for imported, files := range imports {
		if imported != name && !strings.HasPrefix(imported, name+"/") {
			continue
		}
		if provider, _ := manifest.Provider(s.stockOf().packages, imported); provider[0].Name != name {
			continue
		}
		if slices.ContainsFunc(files, func(file string) bool { return c.head.importsThrough(s, file, imported) }) {
			return true
		}
	}
	return false
}

// importsThrough reports whether a Go file gets a package by way of a manifest:
// it belongs to that module, or its own does not provide the package, as a workspace permits.
func (t *tree) importsThrough(s *sheet, file, imported string) bool {
	for folder := path.Dir(file); folder != s.place().folder; folder = path.Dir(folder) {
		if name := path.Join(folder, "go.mod"); t.has(name) {
			_, provides := manifest.Provider(t.parse(name).stockOf().packages, imported)
			return !provides && !inFixture(name)
		}
		if folder == "." {
			return false
		}
	}
	return true
}

// imports returns, for each name that changed code imports, the files that do.
func (c *comparison) imports(ecosystem string) map[string][]string {
	if found, ok := c.imported[ecosystem]; ok {
		return found
	}
	found := map[string][]string{}
	for _, file := range c.paths {
		if languageOf(file) != ecosystem || c.changed[file].Removed() {
			continue
		}
		source, err := c.head.read(file)
		if err != nil {
			c.unread(file, 0, reason(err))
		}
		for _, name := range importsIn(ecosystem, source) {
			found[name] = append(found[name], file)
		}
	}
	c.imported[ecosystem] = found
	return found
}

func importsIn(ecosystem string, source []byte) []string {
	var names []string
	switch ecosystem {
	case manifest.Go:
		// What does not parse does not compile, and the imports before the fault still count.
		file, _ := parser.ParseFile(token.NewFileSet(), "", string(source), parser.ImportsOnly)
		for _, spec := range file.Imports {
			if name, err := strconv.Unquote(spec.Path.Value); err == nil {
				names = append(names, name)
			}
		}
	case manifest.NPM:
		for _, match := range scriptImport.Compiled().FindAllSubmatch(withoutComments(source), -1) {
			names = append(names, string(match[1]))
		}
	case manifest.PyPI:
		for _, match := range pythonImport.Compiled().FindAllSubmatch(pythonText.Compiled().ReplaceAll(source, []byte(`""`)), -1) {
			for module := range strings.SplitSeq(string(match[1])+string(match[2]), ",") {
				if words := strings.Fields(strings.ReplaceAll(module, ".", " ")); len(words) > 0 {
					names = append(names, manifest.Fold(ecosystem, words[0]))
				}
			}
		}
	}
	return names
}
