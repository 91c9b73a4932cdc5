package workflow

import (
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxMatrixJobs is GitHub's limit on the jobs of one matrix.
const maxMatrixJobs = 256

// A Leg is one job of a matrix: a value for each axis. An axis that an expression lists has that expression.
type Leg map[string]yaml.Node

// Legs returns the jobs that a matrix makes, or one empty leg if there is none.
// They are not complete if an expression lists some of them. If it lists all, the one leg is nil.
func (j Job) Legs() (legs []Leg, complete bool) {
	var strategy struct{ Matrix Leg }
	if j.Strategy.Decode(&strategy) != nil {
		return []Leg{nil}, false
	}
	var include, exclude []Leg
	legs, complete = []Leg{{}}, true
	axes := map[string]bool{}
	for _, axis := range slices.Sorted(maps.Keys(strategy.Matrix)) {
		node := strategy.Matrix[axis]
		var values []yaml.Node
		switch {
		case axis == "include":
			complete = node.Decode(&include) == nil && complete
			continue
		case axis == "exclude":
			complete = node.Decode(&exclude) == nil && complete
			continue
		case node.Decode(&values) != nil:
			values, complete = []yaml.Node{node}, false
		}
		if axes[axis] = true; len(legs)*len(values) > 16*maxMatrixJobs {
			return []Leg{nil}, false
		}
		var product []Leg
		for _, leg := range legs {
			for _, value := range values {
				product = append(product, maps.Clone(leg))
				product[len(product)-1][axis] = value
			}
		}
		legs = product
	}
	legs = slices.DeleteFunc(legs, func(leg Leg) bool {
		return len(axes) == 0 && len(strategy.Matrix) > 0 || slices.ContainsFunc(exclude, func(other Leg) bool { return leg.agrees(other, axes) })
	})
	// An entry of "include" adds to every leg whose axes it leaves alone. If there is none, it is a leg of its own.
	products := len(legs)
	for _, entry := range include[:min(len(include), maxMatrixJobs)] {
		added := false
		for _, leg := range legs[:products] {
			if leg.agrees(entry, axes) {
				maps.Copy(leg, entry)
				added = true
			}
		}
		if !added {
			legs = append(legs, entry)
		}
	}
	if len(legs) == 0 || len(legs) > maxMatrixJobs {
		return []Leg{nil}, false
	}
	return legs, complete
}

func (l Leg) agrees(other Leg, axes map[string]bool) bool {
	for axis, value := range other {
		if own := l[axis]; axes[axis] && !includes(&own, &value) {
			return false
		}
	}
	return true
}

// includes reports whether a value is another, or is a mapping with all of the other's entries.
func includes(value, part *yaml.Node) bool {
	if part.Kind != yaml.MappingNode {
		return value.Value == part.Value && slices.EqualFunc(value.Content, part.Content, includes)
	}
	for i := 0; i < len(part.Content); i += 2 {
		if own := Get(value, part.Content[i].Value); own == nil || !includes(own, part.Content[i+1]) {
			return false
		}
	}
	return true
}

// Value is the [Context] of the names that start with "matrix.".
func (l Leg) Value(name string) (value string, known bool) {
	name, ok := strings.CutPrefix(name, "matrix.")
	if !ok || l == nil {
		return "", false
	}
	keys := strings.Split(name, ".")
	axis := l[keys[0]]
	for node := &axis; node != nil; node, keys = Get(node, keys[1]), keys[1:] {
		if node.Alias != nil {
			node = node.Alias
		}
		if computed := strings.Contains(node.Value, "${{"); computed || len(keys) == 1 {
			return node.Value, !computed && len(node.Content) == 0
		}
	}
	return "", true
}

// Expand returns what a text may be in the legs of the job's matrix. An expression whose values are not listed stays as it is.
func (j Job) Expand(text string) (texts []string) {
	legs, _ := j.Legs()
	for _, leg := range legs {
		texts = append(texts, Expression.ReplaceAllStringFunc(text, func(expression string) string {
			if value, known := Context(leg.Value).Evaluate(expression); known && value != "" {
				return value
			}
			return expression
		}))
	}
	slices.Sort(texts)
	return slices.Compact(texts)
}
