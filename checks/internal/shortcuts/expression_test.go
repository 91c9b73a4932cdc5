package shortcuts

import "testing"

// A faulty expression panics here, not on a user's change.
func TestEveryExpressionCompiles(t *testing.T) {
	if len(expressions) == 0 {
		t.Fatal("no expression is listed")
	}
	for _, e := range expressions {
		e.compiled()
	}
}
