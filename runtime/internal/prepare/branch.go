package prepare

// branch writes br, br_if or br_table. Each label counts blocks outward. Every
// branch is written here, so none escapes the count of the longest path.
func (f *function) branch(op byte, labels ...uint32) {
	here, leaves := f.pathHere(), false
	for _, label := range labels {
		target := f.labelled(label)
		target.reached = max(target.reached, here)
		leaves = leaves || target.level == levelBody
		f.joins++
		f.carried += target.values
	}
	if leaves && op == opBr {
		f.chargePlainReturn(here)
	} else if leaves {
		f.chargeReturn(&f.body, here)
	}
	if op == opBrIf && f.branchOnComparison(f.labelled(labels[0])) {
		return
	}
	f.body.bytes(op)
	if op == opBrTable {
		f.body.u32(uint32(len(labels) - 1))
	}
	for _, label := range labels {
		f.body.u32(uint32(f.level - f.labelled(label).level))
	}
	if op != opBrIf {
		f.endPath()
	}
}

// opposites gives, for each comparison of two integers, the one with the other result.
var opposites = func() map[byte]byte {
	const ne, ltS, ltU, gtS, gtU, leS, leU, geS, geU = 1, 2, 3, 4, 5, 6, 7, 8, 9 // after eq
	all := map[byte]byte{}
	for _, eq := range []byte{opI32Eq, opI64Eq} {
		for _, pair := range [][2]byte{{0, ne}, {ltS, geS}, {ltU, geU}, {gtS, leS}, {gtU, leU}} {
			all[eq+pair[0]], all[eq+pair[1]] = eq+pair[1], eq+pair[0]
		}
	}
	return all
}()

// compare writes a comparison of integers. Go widens, narrows and negates the result before it
// branches, and the engine would compute each of those in a register.
func (f *function) compare(op byte) {
	negated := false
	for {
		if f.in.skip(opI32Eqz) || f.in.skip(opI64ExtendU, opI64Eqz) {
			negated = !negated
		} else if !f.in.skip(opI64ExtendU, opI32Wrap) {
			break
		}
	}
	switch {
	case !negated:
		f.body.bytes(op)
	case op == opI32Eqz:
		f.body.bytes(opI32Const, 0, opI32Ne)
	case op == opI64Eqz:
		f.body.bytes(opI64Const, 0, opI64Ne)
	default:
		f.body.bytes(opposites[op])
	}
	f.compared = len(f.body)
}

// branchOnComparison writes a br_if that follows a comparison as an if, and reports whether it did. For
// an if the engine jumps on the processor's flags. For most br_ifs it first copies them to a register, and tests that.
func (f *function) branchOnComparison(target *block) bool {
	w := &f.body
	if f.compared != len(*w) || target.values > 0 {
		return false
	}
	last := len(*w) - 1
	// The engine lays out an if's first arm to need no jump. A branch out of a loop is rarely taken, so it is the second.
	switch opposite, known := opposites[(*w)[last]]; {
	case target.kind == opLoop || target.level > f.labelled(0).loop:
		w.bytes(opIf, typeEmpty)
	case known:
		(*w)[last] = opposite
		w.bytes(opIf, typeEmpty, opElse)
	case (*w)[last] == opI32Eqz:
		(*w)[last] = opIf
		w.bytes(typeEmpty, opElse)
	default:
		return false
	}
	w.op(opBr, uint32(f.level+1-target.level))
	w.bytes(opEnd)
	return true
}
