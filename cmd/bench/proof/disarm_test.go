package main

import (
	"strings"
	"testing"
)

// In these sources, a line that the change adds starts with "+".
func TestDisarm(t *testing.T) {
	for _, c := range []struct{ name, file, source, want string }{
		{"only the new assertions", "a_test.go", `package a
func TestA(t *testing.T) {
	if f() != 1 { t.Fatal("old") }
+	if err := g(); err != nil { t.Errorf("got %s", err.Error()) }
+	if !h() { t.FailNow() }
}`, `package a
func TestA(t *testing.T) {
	if f() != 1 { t.Fatal("old") }
	if err := g(); err != nil { t.Logf("got %s", err.Error()) }
	if !h() { t.Log() }
}`},
		{"a library that is no longer used", "a_test.go", `package a
import "x/assert"
+func TestA(t *testing.T) {
+	if assert.NotNil(t, f()) { assert.Panics(t, func() { assert.Equal(t, 1, f().n) }) }
+}`, `package a
import _ "x/assert"
func TestA(t *testing.T) {
	if t.Log(f()); true { t.Log(func() { t.Log(1, f().n) }) }
}`},
		{"a new row", "a_test.go", `package a
func TestA(t *testing.T) {
	for _, n := range []int{
+		2,
	} { assertEven(t, n) }
}
func TestB(t *testing.T) { assertEven(t, 0) }`, `package a
func TestA(t *testing.T) {
	for _, n := range []int{
		2,
	} { t.Log(n) }
}
func TestB(t *testing.T) { assertEven(t, 0) }`},
		{"chains", "a.test.ts", `it('a', async () => {
  expect(f()).toBe(1)
+  expect(f(')', /\)'/)).not
+    .toEqual<A>(expect.any(A)) // it's expect(1).toBe(1)
+  await expect(g()).rejects.toThrow('é')
})`, `it('a', async () => {
  expect(f()).toBe(1)
  console.log(f(')', /\)'/)) // it's expect(1).toBe(1)
  await Promise.resolve(g()).then(console.log, console.log)
})`},
		{"a new row in TypeScript", "a.test.ts", `it.each([
+  2,
])('%d', (n) => { expect(n % 2).toBe(0) })
it('b', () => { expect(f()).toBe(0) })`, `it.each([
  2,
])('%d', (n) => { console.log(n % 2) })
it('b', () => { expect(f()).toBe(0) })`},
	} {
		t.Run(c.name, func(t *testing.T) {
			lines, added := strings.Split(c.source, "\n"), map[int]bool{}
			for i := range lines {
				lines[i], added[i+1] = strings.CutPrefix(lines[i], "+")
			}
			if got := disarm(c.file, strings.Join(lines, "\n"), added); got != c.want {
				t.Errorf("got:\n%s\nwant:\n%s", got, c.want)
			}
		})
	}
}
