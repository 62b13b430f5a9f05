package prepare

// function is one body that is being rewritten.
type function struct {
	*module
	in     *reader
	body   writer
	locals int // with the parameters; the index of the scratch local, too

	// blocks are open, innermost last. The first is the function itself.
	blocks []block
	// dispatcher is the last one found, if any.
	dispatcher dispatcher

	calls       bool // it can recurse, so its frame counts toward the depth
	usesScratch bool
	// joins counts the places where paths meet, and reloads those after which the
	// engine loads every mutable global again. Each costs the compiler time and
	// memory for every variable.
	joins, reloads, carried int
}

type block struct {
	// values is how many a branch to the block carries.
	values int
	// start is, for a loop, how much of the function was unread where it began.
	start int
}

func (m *module) readCode(r *reader) {
	types := m.functions[len(m.Imports):]
	if count := r.u32(); int(count) != len(types) {
		refuse("malformed module: it declares %d functions, and has %d bodies", len(types), count)
	}
	f := &function{}
	for _, t := range types {
		*f = function{module: m, body: f.body[:0], blocks: f.blocks[:0]}
		f.in = &reader{r.bytes(r.count(limitFunctionSize))}
		m.out[sectionCode].add().vector(f.rewrite(t))
	}
}

// rewrite gives the function's body inside a block, which every way out of the
// function leaves by its end, with the meters around it.
func (f *function) rewrite(functionType uint32) []byte {
	size := len(f.in.rest)
	locals := f.readLocals(len(f.types[functionType].params))
	f.blocks = append(f.blocks, block{values: len(f.types[functionType].results)})
	for len(f.blocks) > 0 {
		f.instruction()
	}
	if f.in.more() {
		refuse("malformed module: a function has code after its end")
	}
	merges := uint64(f.joins)*uint64(f.locals) + uint64(f.carried)
	limitComplexity.check(merges + uint64(f.joins+f.reloads)*uint64(f.mutables))

	if f.usesScratch {
		locals.add().bytes(1, typeI32)
	}
	w := writer(locals.encode())
	weight := frameWeight(f.locals, size)
	if f.calls {
		f.moveDepth(&w, weight)
		f.checkDepth(&w)
	}
	// The frame that the engine gives a function grows with its size and merges.
	// Charging for those lets the host see the real stack before it has grown far.
	f.burn(&w, func() { w.i32(int32(size + int(merges) + f.locals + 16)) })
	w.bytes(opBlock)
	f.writeResults(&w, functionType)
	w.bytes(f.body...)
	if f.calls {
		f.moveDepth(&w, -weight)
	}
	w.bytes(opEnd)
	return w
}

func (f *function) readLocals(params int) (locals list) {
	total := uint64(params)
	for range f.in.count(limitLocals) {
		n := f.in.u32()
		total += uint64(n)
		limitLocals.check(total)
		w := locals.add()
		w.u32(n)
		w.bytes(f.in.valueType())
	}
	f.locals = int(total)
	return locals
}

// writeResults writes the type of a block that yields a function's results.
func (f *function) writeResults(w *writer, functionType uint32) {
	switch results := f.types[functionType].results; len(results) {
	case 0:
		w.bytes(typeEmpty)
	case 1:
		w.bytes(results[0])
	default:
		t, known := f.resultTypes[functionType]
		if !known {
			t = f.addType(signature{results: results})
			f.resultTypes[functionType] = t
		}
		w.signed(int64(t))
	}
}

// open rewrites block, loop or if.
func (f *function) open(op byte) {
	f.body.bytes(op)
	var params, results int
	switch next := (&reader{f.in.rest}).byte(); {
	case next == typeEmpty:
		f.body.bytes(f.in.byte())
	case next&0xc0 == 0x40: // A negative number of one byte.
		f.body.bytes(f.in.valueType())
		results = 1
	default:
		t := f.in.signed(33)
		if t < 0 || t >= int64(len(f.types)) {
			refuse("invalid module: it names type %d, and has %d", t, len(f.types))
		}
		f.body.signed(t)
		params, results = len(f.types[t].params), len(f.types[t].results)
	}
	f.joins++
	f.carried += params + results

	opened := block{values: results}
	if op == opLoop {
		opened = block{values: params, start: len(f.in.rest)}
	}
	f.blocks = append(f.blocks, opened)
	limitNesting.check(uint64(len(f.blocks) - 1))
	if op == opLoop && params == 0 {
		f.findDispatcher()
	}
}

// end closes the innermost block.
func (f *function) end() {
	f.blocks = f.blocks[:len(f.blocks)-1]
	f.dispatcher.open = min(f.dispatcher.open, len(f.blocks)-1-f.dispatcher.loop)
	f.body.bytes(opEnd)
}

// branch writes br, br_if or br_table. Each label counts blocks outward. Every
// branch is written here, so none goes back without paying.
func (f *function) branch(op byte, labels ...uint32) {
	farthest := 0
	for _, label := range labels {
		target := f.blocks[len(f.blocks)-1-int(label)]
		farthest = max(farthest, target.start-len(f.in.rest))
		f.joins++
		f.carried += target.values
	}
	if farthest > 0 {
		f.reloads++
		f.burn(&f.body, func() { f.body.i32(int32(farthest + 16)) })
	}
	f.body.bytes(op)
	if op == opBrTable {
		f.body.u32(uint32(len(labels) - 1))
	}
	for _, label := range labels {
		f.body.u32(label)
	}
}

func (f *function) call(functionType uint32) {
	f.calls = true
	f.reloads++
	f.carried += len(f.types[functionType].params) + len(f.types[functionType].results)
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
