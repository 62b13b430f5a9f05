package prepare

import "bytes"

// dispatcher is how Go's compiler writes goto. A function is one loop that starts
// with a br_table out of nested blocks, and a jump is three instructions:
//
//	loop  block block … local.get $pc  br_table …  end … end …
//	    i32.const 7  local.set $pc  br $loop
//
// So every jump would pay for an indirect branch and for the loop's meter. Where
// the block that the br_table would leave is still open, the jump is forward, and
// leaving that block at once does the same.
type dispatcher struct {
	loop   int // its place in function.blocks
	local  uint32
	labels []uint32 // of the br_table, the default last
	// blocks is how many lie between the loop and the br_table. The outermost
	// open of them have not ended yet.
	blocks, open int
	reached      bool // the br_table has been rewritten
}

// startsWithLoop reports whether a body goes straight into a loop, as Go's do once they have read the stack pointer.
func startsWithLoop(body reader) bool {
	skipFrameStart(&body)
	body.skip(opBlock, typeEmpty)
	return body.skip(opLoop)
}

// findDispatcher looks at what follows the loop that has just been opened.
func (f *function) findDispatcher() {
	d := dispatcher{loop: len(f.blocks) - 1}
	ahead := reader{f.in.rest}
	for ; bytes.HasPrefix(ahead.rest, []byte{opBlock, typeEmpty}); d.blocks++ {
		ahead.bytes(2)
	}
	if ahead.byte() != opLocalGet {
		return
	}
	d.local = ahead.index("local", f.locals)
	if ahead.byte() != opBrTable {
		return
	}
	d.labels = readLabels(&ahead, len(f.blocks)+d.blocks)
	d.open = d.blocks
	f.dispatcher = d
}

// shortenJump is called after an i32.const. If that starts a forward jump, it
// rewrites the two instructions that follow.
func (f *function) shortenJump(constant uint32) {
	d, ahead := &f.dispatcher, reader{f.in.rest}
	innermost := len(f.blocks) - 1
	if d.open <= 0 || ahead.byte() != opLocalSet || ahead.u32() != d.local ||
		ahead.byte() != opBr || int64(ahead.u32()) != int64(innermost-d.loop) {
		return
	}
	label := d.labels[min(constant, uint32(len(d.labels)-1))]
	nth := d.blocks - int(label) // counting inward from the loop
	if nth < 1 || nth > d.open {
		return
	}
	f.body.op(opLocalSet, d.local)
	f.branch(opBr, uint32(innermost-d.loop-nth))
	*f.in = ahead
}

// skipTable is called before a br_table. If it is the dispatcher's, it writes a
// plain branch for the case of 0, which is how every call of a Go function starts.
func (f *function) skipTable() {
	if d := &f.dispatcher; d.open > 0 && !d.reached {
		d.reached = true
		if first := d.labels[0]; int(first) < d.blocks {
			f.body.op(opLocalGet, d.local)
			f.body.bytes(opI32Eqz)
			f.branch(opBrIf, first)
		}
	}
}
