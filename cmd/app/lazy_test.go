package main

import (
	"testing"

	"exitcheck/text/lazy"
)

// A faulty expression panics here, and not on a user's change.
func TestEveryExpressionCompiles(t *testing.T) {
	if len(lazy.All) == 0 {
		t.Fatal("no expression is listed")
	}
	for _, e := range lazy.All {
		e.Compiled()
	}
}
