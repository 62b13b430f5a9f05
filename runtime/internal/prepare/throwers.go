package prepare

import "slices"

// throwers finds what an exception can come out of, so that no other call needs a check.
// Its nodes are the functions, and after them the types, which stand for indirect calls.
// A nil *throwers is that of a module with no tags, in which nothing can throw.
type throwers struct {
	functions int
	// same gives, for each type, the first that has its signature.
	same []uint32
	// callers holds, for each node, those that throw if it does. It is nil once solved.
	callers [][]uint32
	throws  []bool
}

func newThrowers(m *module) *throwers {
	nodes := len(m.functions) + len(m.types)
	t := &throwers{functions: len(m.functions), callers: make([][]uint32, nodes), throws: make([]bool, nodes)}
	first := map[string]uint32{}
	for i, s := range slices.Backward(m.types) {
		first[s.key()] = uint32(i)
	}
	for _, s := range m.types {
		t.same = append(t.same, first[s.key()])
	}
	for function, functionType := range m.functions {
		t.callers[function] = []uint32{t.indirect(functionType)}
	}
	return t
}

// indirect gives the node for a call_indirect of a type.
func (t *throwers) indirect(functionType uint32) uint32 {
	if t == nil {
		return 0
	}
	return uint32(t.functions) + t.same[functionType]
}

// add records a function that has a throw of its own.
func (t *throwers) add(function uint32) {
	if t != nil {
		t.throws[function] = true
	}
}

// call records a call, or after solve reports whether it may throw.
func (t *throwers) call(caller, callee uint32) bool {
	if t == nil {
		return false
	} else if t.callers == nil {
		return t.throws[callee]
	}
	if known := t.callers[callee]; len(known) == 0 || known[len(known)-1] != caller {
		t.callers[callee] = append(known, caller)
	}
	return false
}

func (t *throwers) solve() {
	var work []uint32
	for node, throws := range t.throws {
		if throws {
			work = append(work, uint32(node))
		}
	}
	for i := 0; i < len(work); i++ {
		for _, caller := range t.callers[work[i]] {
			if !t.throws[caller] {
				t.throws[caller] = true
				work = append(work, caller)
			}
		}
	}
	t.callers = nil
}
