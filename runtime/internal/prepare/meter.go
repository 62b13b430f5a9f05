package prepare

import "slices"

// Fuel is counted in bytes of code. A call that only goes forward runs no more than the
// longest path through its function, and a turn of a loop no more than the longest path
// from the loop's start to a branch back. So charging the one on entry, and the other at
// the start of each turn, bounds the work between two calls to the host.
//
// A call clobbers registers, and where two paths meet the engine lays them out as the first
// path has them. So the call to the host is always on the later path, or meets none.

// freeReturn is the longest path from a call to a return that has no charge. What a frame runs
// after a call was paid for on entry, but a deep stack would run all of that with no check.
const freeReturn = 48

// fuel is the global that follows the original's.
func (m *module) fuel() uint32 { return uint32(m.globals) }

// refuel is the function that follows the original's.
func (m *module) refuel() uint32 { return uint32(len(m.functions)) + 1 }

func (m *module) addFuel() {
	w := m.out[sectionGlobal].add()
	w.bytes(typeI32, 1)
	w.i32(0)
	w.bytes(opEnd)
	m.exportGlobal(m.fuel(), Reserved+"fuel")
}

// addRefuel adds the import that gives fuel, and a function around it: the
// engine's call to a function of the module is shorter than its call to an import.
func (m *module) addRefuel() {
	tick := m.out[sectionImport].count
	m.addImport(ModuleOwnEnv, ImportTick, m.addType(signature{results: []byte{typeI32}}))
	m.out[sectionFunction].add().u32(m.addType(signature{}))
	body := writer{0} // no locals
	body.op(opCall, tick)
	body.op(opGlobalSet, m.fuel())
	body.bytes(opEnd)
	m.out[sectionCode].add().vector(body)
}

// spend writes code that takes from the fuel the i32 that amount leaves on the stack.
// No amount is over 2^30, and a check follows each, so the fuel cannot wrap around. The
// charges for an entry and for a loop that it leads straight to are far less, and share a check.
func (m *module) spend(w *writer, amount func()) {
	w.op(opGlobalGet, m.fuel())
	amount()
	w.bytes(opI32Sub)
	w.op(opGlobalSet, m.fuel())
}

// burn is spend, and then a call to the host if no fuel is left.
func (m *module) burn(w *writer, amount func()) {
	m.spend(w, amount)
	w.op(opGlobalGet, m.fuel())
	w.i32(0)
	w.bytes(opI32GeS, opIf, typeEmpty, opElse)
	w.op(opCall, m.refuel())
	w.bytes(opEnd)
}

// returnPrice is that of leaving the function at the end of a path of this length.
// A pinned module has no long, slow code in a deep recursion, and is spared the cost.
func (f *function) returnPrice(length int) int32 {
	if tail := length - f.resumed; tail > freeReturn && !f.pinned {
		return int32(tail)
	}
	return 0
}

// chargeReturn comes before an instruction that may leave the function.
func (f *function) chargeReturn(w *writer, length int) {
	if price := f.returnPrice(length); price > 0 {
		f.burn(w, func() { w.i32(price) })
	}
}

// chargePlainReturn comes before one that always does. With fuel left it leaves at once, which saves a jump.
func (f *function) chargePlainReturn(length int) {
	if w, price := &f.body, f.returnPrice(length); price > 0 {
		f.spend(w, func() { w.i32(price) })
		w.op(opGlobalGet, f.fuel())
		w.i32(0)
		w.bytes(opI32GeS)
		w.op(opBrIf, uint32(f.level-levelBody))
		w.op(opCall, f.refuel())
	}
}

// addedToLoop is how many blocks openLoop writes besides the loop.
const addedToLoop = 3

// openLoop writes a loop as four blocks, so that the call to the host lies outside its turns.
// The innermost has the loop's type, for the engine to check the body against.
//
//	block
//	    loop
//	        block  …spend…  br_if 0  block …body… end  br 2  end
//	        …refuel…  br 0
//	    end
//	end
func (f *function) openLoop() {
	w := &f.body
	start := len(*w)
	params, loop := f.blockType(opBlock)
	loopType := slices.Clone((*w)[start+1:])
	w.bytes(opLoop)
	w.bytes(loopType...)
	w.bytes(opBlock)
	f.writeBlockType(w, signature{params, params})
	f.spend(w, func() {
		loop.priceAt = len(*w) + 1
		w.bytes(opI32Const, 0x80, 0x80, 0x80, 0) // closeLoop fills this in.
	})
	w.op(opGlobalGet, f.fuel())
	w.i32(0)
	w.bytes(opI32LtS, opBrIf, 0, opBlock)
	w.bytes(loopType...)
	loop.kind, loop.values, loop.level = opLoop, len(params), f.level+1
	loop.loop = loop.level
	f.level += addedToLoop
	f.loops++
	f.resumed = min(f.resumed, loop.start) // A call may come later in the loop.
	f.joins++
	f.reloads++
	f.push(loop)
	if len(params) == 0 {
		f.findDispatcher()
	}
}

// closeLoop writes all but the last end of a loop.
func (f *function) closeLoop(loop block) {
	w := &f.body
	price := loop.reached - loop.start + 16
	for i := range 4 {
		(*w)[loop.priceAt+i] |= byte(price>>(7*i)) & 0x7f
	}
	w.bytes(opEnd, opBr, 2, opEnd)
	w.op(opCall, f.refuel())
	f.spend(w, func() { w.i32(int32(-price)) }) // The turn is charged again as it starts.
	w.bytes(opBr, 0, opEnd)
	f.level -= addedToLoop
	f.loops--
}

// chargeBulk makes a bulk operation pay for its length, which is on top of the
// stack: a unit of fuel for every four bytes or elements.
func (f *function) chargeBulk() {
	f.usesScratch = true
	f.reloads++
	f.body.op(opLocalTee, uint32(f.locals))
	f.burn(&f.body, func() {
		f.body.op(opLocalGet, uint32(f.locals))
		f.body.i32(2)
		f.body.bytes(opI32ShrU)
	})
}
