package prepare

// Fuel is counted in bytes of code. A call that only goes forward runs each byte
// of its function at most once, and a branch to a loop can make it run again no
// more than the bytes that it goes back over. So charging a function's size on
// entry, and that distance before each such branch, bounds the work between two
// calls to the host.

// fuel and depth are the two globals that follow the original's.
func (m *module) fuel() uint32  { return uint32(m.globals) }
func (m *module) depth() uint32 { return uint32(m.globals) + 1 }

// refuel is the function that follows the original's.
func (m *module) refuel() uint32 { return uint32(len(m.functions)) + 1 }

func (m *module) addMeters() {
	for range 2 {
		w := m.out[sectionGlobal].add()
		w.bytes(typeI32, 1)
		w.i32(0)
		w.bytes(opEnd)
	}
	m.exportGlobal(m.fuel(), Reserved+"fuel")
	m.exportGlobal(m.depth(), ExportDepth)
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

// burn writes code that takes from the fuel the i32 that amount leaves on the
// stack, and calls the host if that spends it. No amount is over 2^30, so the
// fuel cannot wrap around.
func (m *module) burn(w *writer, amount func()) {
	w.op(opGlobalGet, m.fuel())
	amount()
	w.bytes(opI32Sub)
	w.op(opGlobalSet, m.fuel())
	w.op(opGlobalGet, m.fuel())
	w.i32(0)
	w.bytes(opI32LtS, opIf, typeEmpty)
	w.op(opCall, m.refuel())
	w.bytes(opEnd)
}

// frameWeight estimates the stack that one call of a function takes. Counting the
// body's size also bounds the code that runs, already paid for, while a deep
// stack unwinds.
func frameWeight(locals, size int) int32 { return int32(64 + 16*locals + size/8) }

// moveDepth writes code that adds weight to the depth.
func (m *module) moveDepth(w *writer, weight int32) {
	w.op(opGlobalGet, m.depth())
	w.i32(weight)
	w.bytes(opI32Add)
	w.op(opGlobalSet, m.depth())
}

func (m *module) checkDepth(w *writer) {
	w.op(opGlobalGet, m.depth())
	w.i32(MaxStack)
	w.bytes(opI32GtU, opIf, typeEmpty, opUnreachable, opEnd)
}
