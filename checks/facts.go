package checks

import (
	"encoding/json"
	"iter"
)

// ProofsOf yields the name and the facts of each proof condition in a verdict, for a page to draw.
func ProofsOf(v Verdict, p Projection) iter.Seq2[string, ProofFacts] {
	return factsOf[ProofFacts](proofKind, v, p)
}

// CoverageOf does the same for each coverage condition.
func CoverageOf(v Verdict, p Projection) iter.Seq2[string, CoverageFacts] {
	return factsOf[CoverageFacts](coverageKind, v, p)
}

func factsOf[F any](kind string, v Verdict, p Projection) iter.Seq2[string, F] {
	return func(yield func(string, F) bool) {
		for i, result := range v.Conditions[:min(len(v.Conditions), len(p.Facts))] {
			var facts F
			if result.Kind == kind && json.Unmarshal(p.Facts[i], &facts) == nil && !yield(result.Name, facts) {
				return
			}
		}
	}
}
