package prepare

import "math"

// function is one body that is being rewritten.
type function struct {
	*module
	index  uint32 // in the original
	in     *reader
	body   writer
	locals int // with the parameters; the index of the scratch local, too

	// blocks are the original's that are open, innermost last. The first is the function itself.
	blocks []block
	// level is that of the innermost block that has been written. A try is written as two, and a loop as four.
	level int
	// dispatcher is the last one found, if any.
	dispatcher dispatcher
	path       path
	run        run
	// resumed is the length of the shortest path after which a call may have returned.
	resumed int
	// compared is the length of body just after the last comparison.
	compared int
	loops    int // open ones

	calls          bool
	unwinds        bool // an exception can leave it
	usesScratch    bool
	keptExceptions int // how many v128 locals follow the scratch one
	// joins counts the places where paths meet, and reloads those after which the
	// engine loads every mutable global again. Each costs the compiler time and
	// memory for every variable.
	joins, reloads, carried int
}

// The levels of the two blocks around a body. They are written only if the function unwinds, and otherwise
// the function itself is the inner one.
const (
	levelUnwind = iota
	levelBody
)

type block struct {
	// kind is the instruction that began the block, or its current section.
	kind byte
	// values is how many a branch to the block carries.
	values int
	// start is the length of the path to the block, and reached that of the longest to a branch to it.
	start, reached int
	// priceAt is, for a loop, where in the body the charge for a turn is.
	priceAt int
	// loop is the level of the innermost loop that the block is, or is in.
	loop int
	// tried says that the block is a try, or is in one.
	tried bool
	// level is that of the block that a branch goes to, and handler of the one that an
	// exception in this block goes to.
	level, handler int
	// caught counts the catch sections that the block is in, its own too.
	caught  int
	clauses []clause
}

func (m *module) readCode(r *reader) {
	defined := len(m.functions) - len(m.Imports)
	if count := r.u32(); int(count) != defined {
		refuse("malformed module: it declares %d functions, and has %d bodies", defined, count)
	}
	if len(m.tags) > 0 { // A first pass only finds who calls whom.
		m.throwers = newThrowers(m)
		m.rewriteBodies(&reader{r.rest}, func([]byte) {})
		m.throwers.solve()
	}
	m.rewriteBodies(r, func(body []byte) {
		m.out[sectionCode].add().vector(body)
		limitRewritten.check(uint64(len(m.out[sectionCode].items)))
	})
}

func (m *module) rewriteBodies(r *reader, take func(body []byte)) {
	f := &function{}
	for i := len(m.Imports); i < len(m.functions); i++ {
		*f = function{compared: -1, resumed: math.MaxInt32, module: m, index: uint32(i), body: f.body[:0], blocks: f.blocks[:0], run: f.run, level: levelBody}
		f.in = &reader{r.bytes(r.count(limitFunctionSize))}
		take(f.rewrite(m.types[m.functions[i]]))
	}
}

// rewrite gives the function's body, with its locals and the charge for entering it.
func (f *function) rewrite(s signature) []byte {
	size := len(f.in.rest)
	locals := f.readLocals(len(s.params))
	f.path.unread = len(f.in.rest)
	hasFrame := skipFrameStart(&reader{f.in.rest}) // Grouping is right for any function, but it slows those of C.
	charge := f.burn
	if startsWithLoop(*f.in) { // which checks the fuel
		charge = f.spend
	}
	f.blocks = append(f.blocks, block{values: len(s.results), level: levelBody, handler: levelUnwind})
	for len(f.blocks) > 0 {
		if !hasFrame || !f.groupAccesses() {
			f.instruction()
		}
	}
	if f.in.more() {
		refuse("malformed module: a function has code after its end")
	}
	variables := f.locals + f.keptExceptions
	merges := uint64(f.joins)*uint64(variables) + uint64(f.carried)
	limitComplexity.check(merges + uint64(f.joins+f.reloads)*uint64(f.mutables))

	if f.usesScratch || f.keptExceptions > 0 {
		locals.add().bytes(1, typeI32)
	}
	if f.keptExceptions > 0 {
		w := locals.add()
		w.u32(uint32(f.keptExceptions))
		w.bytes(typeV128)
	}
	w := writer(locals.encode())
	// The frame that the engine gives a function grows with its size and merges. Charging
	// for those lets the host see the stack before it has grown far.
	price := f.path.longest
	if f.calls {
		price = size + int(merges)
	}
	charge(&w, func() { w.i32(int32(price + variables + 16)) })
	if !f.unwinds {
		return append(w, f.body...)
	}
	w.bytes(opBlock, typeEmpty, opBlock)
	f.writeBlockType(&w, signature{results: s.results})
	w.bytes(f.body...)
	w.bytes(opReturn, opEnd)
	f.chargeReturn(&w, f.path.longest)
	for _, t := range s.results {
		w.zero(t)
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
		w.bytes(f.valueType(f.in))
	}
	f.locals = int(total)
	return locals
}

// writeBlockType writes the type of a block that the rewriter adds.
func (f *function) writeBlockType(w *writer, s signature) {
	switch {
	case len(s.params)+len(s.results) == 0:
		w.bytes(typeEmpty)
	case len(s.params) == 0 && len(s.results) == 1:
		w.bytes(s.results[0])
	default:
		t, known := f.blockTypes[s.key()]
		if !known {
			t = f.addType(s)
			f.blockTypes[s.key()] = t
		}
		w.signed(int64(t))
	}
}

// open rewrites block or if.
func (f *function) open(op byte) {
	_, opened := f.blockType(op)
	f.push(opened)
}

// blockType writes op with the type that comes next, and gives the block for the caller to push.
func (f *function) blockType(op byte) (params []byte, opened block) {
	f.body.bytes(op)
	results := 0
	switch next := (&reader{f.in.rest}).byte(); {
	case next == typeEmpty:
		f.body.bytes(f.in.byte())
	case next&0xc0 == 0x40: // A negative number of one byte.
		f.body.bytes(f.valueType(f.in))
		results = 1
	default:
		t := f.in.signed(33)
		if t < 0 || t >= int64(len(f.types)) {
			refuse("invalid module: it names type %d, and has %d", t, len(f.types))
		}
		f.body.signed(t)
		params, results = f.types[t].params, len(f.types[t].results)
	}
	f.joins++
	f.carried += len(params) + results
	f.level++
	outer := f.labelled(0)
	here := f.pathHere()
	return params, block{
		kind: op, values: results, start: here, reached: here, tried: outer.tried, loop: outer.loop, level: f.level, handler: outer.handler, caught: outer.caught,
	}
}

// labelled gives the open block that a label names.
func (f *function) labelled(label uint32) *block { return &f.blocks[len(f.blocks)-1-int(label)] }

func (f *function) push(opened block) {
	f.blocks = append(f.blocks, opened)
	limitNesting.check(uint64(f.level - levelBody - addedToLoop*f.loops))
}

func (f *function) pop() block {
	closed := *f.labelled(0)
	f.blocks = f.blocks[:len(f.blocks)-1]
	f.dispatcher.open = min(f.dispatcher.open, len(f.blocks)-1-f.dispatcher.loop)
	return closed
}

// otherwise rewrites else.
func (f *function) otherwise() {
	open := f.labelled(0)
	if open.kind != opIf {
		refuse("invalid module: an else is outside an if")
	}
	open.reached = max(open.reached, f.pathHere())
	f.body.bytes(opElse)
	f.endPath()
}

// end closes the innermost block.
func (f *function) end() {
	if len(f.blocks) == 1 {
		f.chargeReturn(&f.body, f.pathHere())
	}
	closed := f.pop()
	switch closed.kind {
	case opTry, opTryTable, opCatch, opCatchAll:
		f.endTry(closed, f.labelled(0).handler)
	case opLoop:
		f.closeLoop(closed)
		closed.reached = 0 // A branch to a loop does not come to its end.
	}
	f.setPath(max(f.pathHere(), closed.reached))
	f.body.bytes(opEnd)
	f.level--
}

// call follows a call that has been written. callee is its node among the throwers.
func (f *function) call(functionType, callee uint32) {
	f.calls, f.resumed = true, min(f.resumed, f.pathHere())
	f.reloads++
	f.carried += len(f.types[functionType].params) + len(f.types[functionType].results)
	if f.throwers.call(f.index, callee) {
		f.checkThrown()
	}
}
