package openapi

import (
	"cmp"
	"context"
	"fmt"
)

// Limits on one description. Past one, the description cannot be read.
const (
	maxBytes      = 64 << 20   // all files together, and again with YAML aliases written out
	maxFiles      = 10_000     // the root and all that it refers to
	maxValues     = 6_000_000  // keys and values in all files
	maxTreeValues = 1_200_000  // of YAML that the library reads in one piece, at some 200 bytes each
	maxDepth      = 200        // nested values, and references or allOf in a row
	maxAliased    = 2_000_000  // keys and values that YAML aliases add to one file
	maxExpansion  = 40_000_000 // steps to follow every $ref and merge every allOf
)

// Limits on one comparison. Past one, it ends with [errTooComplex].
const (
	maxSteps   = 50_000_000
	maxChanges = 100_000
)

// What costs more than one step. The weights keep a step near the same time
// and memory whatever it is spent on.
const (
	bytesPerStep     = 4
	stepsPerElement  = 8
	stepsPerField    = 16
	stepsPerPair     = 50
	stepsPerPlace    = 20
	stepsPerQuestion = 5_000
)

// A budget counts steps rather than time, so that the same input is refused on
// every machine or on none. Its first error stays, and ends the work.
type budget struct {
	ctx       context.Context
	left      int
	exhausted error
	err       error
}

func readingBudget(ctx context.Context, path string) *budget {
	return &budget{ctx: ctx, left: maxExpansion, exhausted: fmt.Errorf(
		"%s: following its $ref and allOf takes more than the limit of %d steps; split the description", path, maxExpansion)}
}

func comparingBudget(ctx context.Context) *budget {
	return &budget{ctx: ctx, left: maxSteps, exhausted: fmt.Errorf(
		"%w: it takes more than the limit of %d steps; change fewer shared schemas at once", errTooComplex, maxSteps)}
}

// spend takes steps from the budget and reports whether the work may go on.
func (b *budget) spend(steps int) bool {
	b.left -= steps
	if b.left < 0 {
		b.fail(b.exhausted)
	}
	b.fail(b.ctx.Err())
	return b.err == nil
}

func (b *budget) fail(err error) { b.err = cmp.Or(b.err, err) }
