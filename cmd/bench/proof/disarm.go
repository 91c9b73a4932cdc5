package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A span is a stretch of a source file, in bytes.
type span struct{ from, to int }

func (s span) holds(other span) bool { return s.from <= other.from && other.to <= s.to }

// A rewrite replaces a span.
type rewrite struct {
	span
	text string
}

// disarm turns the assertions of new tests, and those on added lines, into logging. A test that has
// added lines and no such assertion, as when its table gains a row, has all of its assertions turned.
// It shares no code with the product's reader of tests, which is what the twins measure.
func disarm(file, code string, added map[int]bool) string {
	find := typeScriptAssertions
	if strings.HasSuffix(file, ".go") {
		find = goAssertions
	}
	tests, assertions := find(code)
	touched := func(s span) bool {
		first := 1 + strings.Count(code[:s.from], "\n")
		for i := range 1 + strings.Count(code[s.from:s.to], "\n") {
			if added[first+i] {
				return true
			}
		}
		return false
	}
	whole := slices.DeleteFunc(tests, func(test span) bool {
		isNew := touched(span{test.from, test.from}) // a diff may match its other lines with a neighbour's
		return !touched(test) || !isNew && slices.ContainsFunc(assertions, func(a rewrite) bool { return test.holds(a.span) && touched(a.span) })
	})
	hollow := apply(code, slices.DeleteFunc(assertions, func(a rewrite) bool {
		return !touched(a.span) && !slices.ContainsFunc(whole, func(test span) bool { return test.holds(a.span) })
	}))
	if hollow != code && strings.HasSuffix(file, ".go") {
		return blankUnusedImports(hollow)
	}
	return hollow
}

// apply takes rewrites in order, and drops those inside another.
func apply(code string, rewrites []rewrite) string {
	var out strings.Builder
	at := 0
	for _, r := range rewrites {
		if r.from >= at {
			out.WriteString(code[at:r.from] + r.text)
			at = r.to
		}
	}
	return out.String() + code[at:]
}

var (
	goFailure = regexp.MustCompile(`^(Error|Fatal|Fail)(f|Now)?$`)
	goChecker = regexp.MustCompile(`(?i)^(assert|require|expect|check|verify|equal|compare)`)
)

func spanOf(node ast.Node) span { return span{int(node.Pos()) - 1, int(node.End()) - 1} }

// goAssertions finds t.Error and its kin, and each checker that is given t: assert.Equal(t, a, b) becomes t.Log(a, b).
func goAssertions(code string) (tests []span, assertions []rewrite) {
	file, err := parser.ParseFile(token.NewFileSet(), "", code, parser.SkipObjectResolution)
	if err != nil {
		return nil, nil
	}
	written := func(node ast.Node) string { return code[spanOf(node).from:spanOf(node).to] }
	isT := func(e ast.Expr) bool { return slices.Contains([]string{"t", "tb", "tt", "b"}, written(e)) }
	var within func(ast.Node) []rewrite
	logging := func(call *ast.CallExpr) string {
		if method, ok := call.Fun.(*ast.SelectorExpr); ok && isT(method.X) && goFailure.MatchString(method.Sel.Name) && (len(call.Args) > 0 || method.Sel.Name != "Error") {
			return written(method.X) + ".Log" + goFailure.ReplaceAllString(strings.TrimSuffix(method.Sel.Name, "Now"), "$2") + code[call.Lparen-1:call.Rparen]
		}
		name := written(call.Fun)
		if len(call.Args) < 2 || !isT(call.Args[0]) || !goChecker.MatchString(name) && !strings.Contains(name, ".Assert") {
			return ""
		}
		// An argument may be a function with assertions of its own.
		rest := span{spanOf(call.Args[1]).from, spanOf(call.Args[len(call.Args)-1]).to}
		var inner []rewrite
		for _, arg := range call.Args[1:] {
			inner = append(inner, within(arg)...)
		}
		return written(call.Args[0]) + ".Log(" + apply(code[:rest.to], inner)[rest.from:] + ")"
	}
	within = func(root ast.Node) (found []rewrite) {
		ast.Inspect(root, func(node ast.Node) bool {
			var call *ast.CallExpr
			var after string
			switch node := node.(type) {
			case *ast.ExprStmt:
				call, _ = node.X.(*ast.CallExpr)
			case *ast.IfStmt:
				if node.Init == nil {
					call, _ = node.Cond.(*ast.CallExpr)
					after = "; true"
				}
			}
			if call != nil && logging(call) != "" {
				found = append(found, rewrite{spanOf(call), logging(call) + after})
			}
			return true
		})
		return found
	}
	for _, declaration := range file.Decls {
		if f, ok := declaration.(*ast.FuncDecl); ok && strings.HasPrefix(f.Name.Name, "Test") {
			tests = append(tests, spanOf(f))
		}
	}
	return tests, within(file)
}

// blankUnusedImports lets a file compile that no longer uses its assertion library.
func blankUnusedImports(code string) string {
	file, err := parser.ParseFile(token.NewFileSet(), "", code, parser.SkipObjectResolution)
	if err != nil {
		return code
	}
	used := map[string]bool{}
	ast.Inspect(file, func(node ast.Node) bool {
		if selector, ok := node.(*ast.SelectorExpr); ok {
			if name, ok := selector.X.(*ast.Ident); ok {
				used[name.Name] = true
			}
		}
		return true
	})
	var blanks []rewrite
	for _, spec := range file.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value)
		if name := path.Base(imported); spec.Name == nil && goChecker.MatchString(name) && !used[name] {
			blanks = append(blanks, rewrite{spanOf(spec), "_ " + spec.Path.Value})
		}
	}
	return apply(code, blanks)
}

var (
	// notCode matches comments, strings, and the regular expressions that follow an operator or a bracket.
	notCode = regexp.MustCompile(`//.*|(?s:/\*.*?\*/)|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|(?s:` + "`(?:\\\\.|[^`\\\\])*`)" +
		`|[(,=:]\s*/(?:\\.|\[(?:\\.|[^\]\\\n])*\]|[^/*\\\n\[])(?:\\.|\[(?:\\.|[^\]\\\n])*\]|[^/\\\n\[])*/`)
	scriptCall = regexp.MustCompile(`(?:^|[^\w.$])((it|test)(?:\.\w+)*|expect(?:\.soft)?)\(`)
	nextLink   = regexp.MustCompile(`^(\s*\.\w+)*(<[^()]*>)?\(`)
)

// typeScriptAssertions finds the chains that start with expect: expect(a).toBe(b) becomes console.log(a).
func typeScriptAssertions(code string) (tests []span, assertions []rewrite) {
	bare := notCode.ReplaceAllStringFunc(code, func(s string) string { return s[:1] + strings.Repeat(" ", len(s)-1) })
	// after returns the place after the bracket that closes the one before from.
	after := func(from int) int {
		for depth := 1; from < len(bare) && depth > 0; from++ {
			depth += map[byte]int{'(': 1, ')': -1}[bare[from]]
		}
		return from
	}
	for _, at := range scriptCall.FindAllStringSubmatchIndex(bare, -1) {
		argsEnd := after(at[1])
		chain := span{at[2], argsEnd}
		for link := nextLink.FindString(bare[chain.to:]); link != ""; link = nextLink.FindString(bare[chain.to:]) {
			chain.to = after(chain.to + len(link))
		}
		switch args := code[at[1]:argsEnd]; {
		case at[4] >= 0:
			tests = append(tests, chain)
		case chain.to == argsEnd:
		case strings.Contains(bare[argsEnd:chain.to], ".rejects") || strings.Contains(bare[argsEnd:chain.to], ".resolves"):
			assertions = append(assertions, rewrite{chain, "Promise.resolve(" + args + ".then(console.log, console.log)"})
		default:
			assertions = append(assertions, rewrite{chain, "console.log(" + args})
		}
	}
	return tests, assertions
}
