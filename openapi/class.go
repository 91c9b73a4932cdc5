package openapi

import (
	"encoding/binary"
	"iter"
	"slices"
)

// Classes below zero mark the progress of classify; real ones start at 1.
const (
	classOpen   = -1 // its parts are being classified
	classCyclic = -2 // it leads into a cycle
)

// classify gives two elements the same class exactly when nothing that can be
// reached from them tells them apart, however references and cycles are laid
// out. The comparison then never enters a pair of one class.
func classify(b *budget, elements []*element) {
	c := classifier{budget: b, classes: map[string]int32{}}
	cyclic := c.finite(elements)

	// Elements that lead into a cycle start alike, and are split by what they
	// hold until a round splits none.
	first := int32(len(c.classes))
	next := make([]int32, len(cyclic))
	for count := 0; b.err == nil; count = len(c.classes) {
		clear(c.classes)
		for i, e := range cyclic {
			next[i] = first + c.classOf(e)
		}
		for i, e := range cyclic {
			e.class = next[i]
		}
		if len(c.classes) == count {
			return
		}
	}
}

type classifier struct {
	*budget
	classes   map[string]int32
	signature []byte
	set       []string
}

// finite classifies, parts first, the elements that lead into no cycle, and returns the others.
func (c *classifier) finite(elements []*element) (cyclic []*element) {
	type frame struct {
		*element
		next int
	}
	var stack []frame
	enter := func(e *element) {
		if e != nil && e.class == 0 {
			e.class = classOpen
			stack = append(stack, frame{e, 0})
		}
	}
	for _, root := range elements {
		for enter(root); len(stack) > 0; {
			top := &stack[len(stack)-1]
			if top.next < len(top.fields) {
				top.next++
				enter(top.fields[top.next-1].value)
				continue
			}
			if slices.ContainsFunc(top.fields, func(f field) bool { return f.value != nil && f.value.class < 0 }) {
				top.class = classCyclic
				cyclic = append(cyclic, top.element)
			} else {
				top.class = c.classOf(top.element)
			}
			stack = stack[:len(stack)-1]
		}
	}
	return cyclic
}

// classOf numbers an element by its fields and the present classes of its parts.
func (c *classifier) classOf(e *element) int32 {
	if c.err != nil {
		return 1
	}
	c.signature = c.signature[:0]
	for set := range sets(e.fields) {
		if len(set) == 1 {
			c.signature = appendField(c.signature, set[0])
			continue
		}
		c.set = c.set[:0]
		for _, f := range set {
			c.set = append(c.set, string(appendField(nil, f)))
		}
		slices.Sort(c.set)
		for _, member := range c.set {
			c.signature = append(c.signature, member...)
		}
	}
	const hashedPerStep = 64
	c.spend(1 + len(e.fields) + len(c.signature)/hashedPerStep)
	class, known := c.classes[string(c.signature)]
	if !known {
		class = int32(len(c.classes) + 1)
		c.classes[string(c.signature)] = class
	}
	return class
}

func appendField(signature []byte, f field) []byte {
	for _, text := range [...]string{string(f.slot), f.name, f.text} {
		signature = append(binary.AppendUvarint(signature, uint64(len(text))), text...)
	}
	return binary.AppendVarint(signature, int64(f.class()))
}

// class is that of the field's part, or 0 for a literal.
func (f field) class() int32 {
	if f.value == nil {
		return 0
	}
	return f.value.class
}

// sets yields the runs of sorted fields that share a slot and name.
func sets(fields []field) iter.Seq[[]field] {
	return func(yield func([]field) bool) {
		for len(fields) > 0 {
			var set []field
			if set, fields = cutSet(fields, fields[0]); !yield(set) {
				return
			}
		}
	}
}

// cutSet splits off the leading fields with the slot and name of like.
func cutSet(fields []field, like field) (set, rest []field) {
	end := 0
	for end < len(fields) && fields[end].slot == like.slot && fields[end].name == like.name {
		end++
	}
	return fields[:end], fields[end:]
}
