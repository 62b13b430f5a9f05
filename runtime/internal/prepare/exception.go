package prepare

// Exceptions are lowered to plain branches, since the engine's own handling of them
// loses the values of locals and copies the stack with no meter.
//
// An exception in flight is two globals: its tag's index plus one, and its payload.
// throw sets them, and branches to the nearest handler or out of the function. After a
// call that may throw, a br_if on the first does the same. A try becomes two blocks:
//
//	block (result …)
//	    block  …body…  br 1  end
//	    …a test and a branch for each catch…
//	    br $outer_handler
//	end
//
// An exnref is a v128 that holds both globals, so it needs no allocation, and all zeros
// is null. This file serves both encodings: try_table, and the older try with catch.

// maxPayload is how many bits a tag's parameters may have together. C++, Rust and
// setjmp each throw one address.
const maxPayload = 64

// payloadTypes says how each type that a payload may hold becomes an i64, and comes back.
var payloadTypes = map[byte]struct {
	bits     int
	to, from []byte
}{
	typeI32: {32, []byte{opI64ExtendU}, []byte{opI32Wrap}},
	typeI64: {64, nil, nil},
	typeF32: {32, []byte{opF32ToBits, opI64ExtendU}, []byte{opI32Wrap, opF32FromBits}},
	typeF64: {64, []byte{opF64ToBits}, []byte{opF64FromBits}},
}

func (m *module) readTags(r *reader) {
	for range r.count(limitTags) {
		if attribute := r.byte(); attribute != 0 {
			unsupported("a tag of kind %d", attribute)
		}
		t := m.types[r.index("type", len(m.types))]
		if len(t.results) > 0 {
			refuse("invalid module: a tag has results")
		}
		bits := 0
		for _, param := range t.params {
			bits += payloadTypes[param].bits
			if payloadTypes[param].bits == 0 || bits > maxPayload {
				refuse("unsupported WebAssembly feature: an exception that carries a reference, a vector or more than %d bits", maxPayload)
			}
		}
		m.tags = append(m.tags, t.params)
	}
}

// thrown gives the global that holds the tag in flight, and adds both at their first use.
func (m *module) thrown() uint32 {
	if !m.Throws {
		m.Throws, m.firstOfException = true, m.out[sectionGlobal].count
		for _, t := range []byte{typeI32, typeI64} {
			w := m.out[sectionGlobal].add()
			w.bytes(t, 1)
			w.zero(t)
			w.bytes(opEnd)
			m.mutables++
		}
		m.exportGlobal(m.firstOfException, ExportThrown)
		m.exportGlobal(m.firstOfException+1, Reserved+"payload")
	}
	return m.firstOfException
}

func (m *module) payload() uint32 { return m.thrown() + 1 }

// clause is one catch of a try.
type clause struct {
	all, withRef bool
	tag, label   uint32
}

// openTry rewrites try or try_table.
func (f *function) openTry(op byte) {
	params, opened := f.blockType(opBlock)
	opened.kind, opened.tried = op, true
	if op == opTryTable {
		opened.clauses = f.readClauses()
	}
	f.body.bytes(opBlock)
	f.writeBlockType(&f.body, signature{params: params})
	f.level++
	f.joins++
	opened.handler = f.level
	f.push(opened)
}

func (f *function) readClauses() []clause {
	const (
		withRef = 1 << iota
		all
	)
	clauses := make([]clause, f.in.count(limitClauses))
	for i := range clauses {
		flags := f.in.byte()
		if flags > withRef|all {
			refuse("malformed module: a catch clause of kind %d", flags)
		}
		c := clause{all: flags&all != 0, withRef: flags&withRef != 0}
		values := int(flags & withRef)
		if !c.all {
			c.tag = f.in.index("tag", len(f.tags))
			values += len(f.tags[c.tag])
		}
		c.label = f.in.index("label", len(f.blocks))
		if f.labelled(c.label).values != values {
			refuse("invalid module: a catch clause gives other values than its label takes")
		}
		clauses[i] = c
	}
	return clauses
}

// endSection closes the inner block of a try, whose end only an exception reaches.
func (f *function) endSection() {
	f.body.op(opBr, 1)
	f.body.bytes(opEnd)
	f.level--
	f.joins++
}

// endTry writes what follows the last section of a try that has been taken off f.blocks.
// An exception that none of its clauses takes goes to handler.
func (f *function) endTry(try block, handler int) {
	f.endSection()
	here := f.pathHere()
	for _, c := range try.clauses {
		f.compareTag(c)
		f.body.bytes(opIf, typeEmpty)
		f.level++
		f.joins++
		f.takeException(c)
		f.branch(opBr, c.label)
		f.setPath(here) // The path goes on, to the next clause and past the try.
		f.body.bytes(opEnd)
		f.level--
	}
	f.unwind(opBr, handler)
}

// catch rewrites the older encoding's catch or catch_all, which begins a section of its try.
func (f *function) catch(op byte) {
	try := f.labelled(0)
	if try.kind != opTry && try.kind != opCatch {
		refuse("invalid module: a catch is outside a try, or follows catch_all")
	}
	if try.kind == opTry {
		try.caught++
		f.keptExceptions = max(f.keptExceptions, try.caught+1)
	}
	try.kind, try.handler = op, f.labelled(1).handler
	c := clause{all: op == opCatchAll, withRef: true}
	if !c.all {
		c.tag = f.in.index("tag", len(f.tags))
	}
	f.endSection()
	f.body.bytes(opBlock, typeEmpty)
	f.level++
	f.compareTag(c)
	f.body.bytes(opI32Eqz, opBrIf, 0)
	f.joins++
	f.takeException(c)
	f.body.op(opLocalSet, f.keptException(try.caught))
}

// delegate rewrites the end of a try that hands its exceptions to an outer block.
func (f *function) delegate() {
	if f.labelled(0).kind != opTry {
		refuse("invalid module: a delegate does not end the body of a try")
	}
	try := f.pop()
	f.endTry(try, f.labelled(f.in.index("label", len(f.blocks))).handler)
	f.body.bytes(opEnd)
	f.level--
}

// keptException gives the v128 local for the exception of a catch that is nth from the
// outside. The one before the first is scratch space.
func (f *function) keptException(nth int) uint32 { return uint32(f.locals + 1 + nth) }

// compareTag leaves an i32 that is not 0 if the exception in flight is one for c.
func (f *function) compareTag(c clause) {
	if c.all {
		f.body.i32(1)
		return
	}
	f.body.op(opGlobalGet, f.thrown())
	f.body.i32(int32(c.tag) + 1)
	f.body.bytes(opI32Eq)
}

// takeException ends the flight, and leaves on the stack what c gives.
func (f *function) takeException(c clause) {
	w := &f.body
	if !c.all {
		for i, t := range f.tags[c.tag] {
			w.op(opGlobalGet, f.payload())
			if i < len(f.tags[c.tag])-1 {
				w.bytes(opI64Const, 32, opI64ShrU)
			}
			w.bytes(payloadTypes[t].from...)
		}
	}
	if c.withRef {
		w.op(opGlobalGet, f.thrown())
		w.op(prefixVector, vectorSplat32)
		w.op(opGlobalGet, f.payload())
		w.bytes(prefixVector, vectorReplace64, 1)
	}
	w.i32(0)
	w.op(opGlobalSet, f.thrown())
}

func (f *function) throw() {
	w, tag := &f.body, f.in.index("tag", len(f.tags))
	params := f.tags[tag]
	for i := len(params) - 1; i >= 0; i-- {
		w.bytes(payloadTypes[params[i]].to...)
		if i < len(params)-1 { // The first of two has the upper half.
			w.bytes(opI64Const, 32, opI64Shl)
			w.op(opGlobalGet, f.payload())
			w.bytes(opI64Or)
		}
		w.op(opGlobalSet, f.payload())
	}
	w.i32(int32(tag) + 1)
	w.op(opGlobalSet, f.thrown())
	f.throwers.add(f.index)
	f.unwind(opBr, f.labelled(0).handler)
}

// throwRef throws the exnref on the stack, or traps if it is null.
func (f *function) throwRef() {
	w := &f.body
	f.keptExceptions = max(f.keptExceptions, 1)
	w.op(opLocalTee, f.keptException(0))
	w.bytes(prefixVector, vectorExtract64, 1)
	w.op(opGlobalSet, f.payload())
	w.op(opLocalGet, f.keptException(0))
	w.bytes(prefixVector, vectorExtract32, 0)
	w.op(opGlobalSet, f.thrown())
	f.throwers.add(f.index)
	f.checkThrown()
	w.bytes(opUnreachable)
}

func (f *function) rethrow() {
	try := f.labelled(f.in.index("label", len(f.blocks)))
	if try.kind != opCatch && try.kind != opCatchAll {
		refuse("invalid module: a rethrow names a label that is not a catch")
	}
	f.body.op(opLocalGet, f.keptException(try.caught))
	f.throwRef()
}

// checkThrown goes to the nearest handler if an exception is in flight.
func (f *function) checkThrown() {
	f.body.op(opGlobalGet, f.thrown())
	f.unwind(opBrIf, f.labelled(0).handler)
}

// unwind writes a branch to a handler. That is always forward, so it pays nothing.
func (f *function) unwind(op byte, handler int) {
	f.unwinds = f.unwinds || handler == levelUnwind
	f.joins++
	f.body.op(op, uint32(f.level-handler))
}
