package shortcuts

import (
	"fmt"
	"strings"
	"testing"
)

// BenchmarkGrowth shows that time is linear: each shape's speed is the same at both sizes.
func BenchmarkGrowth(b *testing.B) {
	shapes := []struct{ name, path, head, unit string }{
		{"Go tests", "a_test.go", "", goRefund},
		{"one huge test", "a_test.go", "func TestA(t *testing.T) {\n", "assert.Equal(t, 1, a); t.Skip()\n"},
		{"nested suites", "a.test.js", "", "describe.skip('a', () => { it('b', () => {"},
		{"unclosed regular expressions", "a.js", "", "(/["},
		{"suppressions on one line", "a.js", "", "a() /* eslint-disable-line b */;"},
		{"Python tests", "test_a.py", "", pyRefund},
		{"Java annotations", "ATest.java", "", "@Test @Disabled "},
		{"Rust modules", "src/a.rs", "", "#[cfg(a)] #[allow(b)] mod c { #[test] fn d() {}"},
		{"nested JSON", "tsconfig.json", "", `{"exclude": ["a", `},
		{"nested TOML", "Cargo.toml", "a = ", "["},
		{"commands", "Makefile", "test:\n", "\tgo test -run A ./... || true\n"},
	}
	for _, shape := range shapes {
		for _, size := range []int{100_000, 1_000_000} {
			old := shape.head + strings.Repeat(shape.unit, size/len(shape.unit)/2)
			files := []File{sample{shape.path, old}.become(shape.path, strings.ReplaceAll(old, "A", "B")+shape.unit)}
			b.Run(fmt.Sprintf("%s/%d", shape.name, size), func(b *testing.B) {
				b.SetBytes(int64(size))
				for b.Loop() {
					Scan(files, nil)
				}
			})
		}
	}
}

func BenchmarkManyFiles(b *testing.B) {
	var files []File
	for i := range 50_000 {
		files = append(files, add(fmt.Sprintf("assets/icons/%d.svg", i), ""), sample{fmt.Sprintf("pay/p%d/pay.go", i), goCode.content}.edit("int", "uint"))
	}
	for b.Loop() {
		Scan(load(files, plain), nil)
	}
}

func BenchmarkManyYAMLFiles(b *testing.B) {
	var files []File
	for i := range 100_000 {
		files = append(files, add(fmt.Sprintf("deploy/region%d/service-%d.yaml", i%100, i), "a: 1\n"))
	}
	for b.Loop() {
		Scan(load(files, plain), nil)
	}
}
