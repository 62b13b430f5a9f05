package prepare

import (
	"bytes"
	"math"
)

// Go keeps arguments, results and spilled values in a frame in memory, and reaches them in two ways:
//
//	local.get $sp  …  i64.store offset=8
//	local.get $sp  i64.extend_i32_u  i64.const 40  i64.add  i32.wrap_i64  …  i64.load
//
// The engine checks the bounds of each, unless it has checked a farther one from the same address. So
// all those in a run of straight code are given one address, and a load of the farthest byte comes first.
//
// That load traps only if the run would have. The sums differ by less than a page, so if some wrap around and
// others don't, the least is past MaxPages. The run's stores before such a trap are lost, but so is all memory after one.

// stackPointer is the local in which Go keeps it.
const stackPointer = 1

// skipFrameStart reads the start of a Go function that has a frame, if that comes next.
func skipFrameStart(body *reader) bool { return body.skip(opGlobalGet, 0, opLocalSet, stackPointer) }

// accessWidths are the bytes that each load and store touches, from opFirstAccess on.
var accessWidths = [...]int{4, 8, 4, 8, 1, 1, 2, 2, 1, 1, 2, 2, 4, 4, 4, 8, 4, 8, 1, 2, 1, 2, 4}

// A step is an instruction of a run, or all those of an address in the frame.
type step struct {
	unread, unreadAfter int
	// grouped marks an address in the frame and its access. added is their distance from the stack pointer, without the offset.
	grouped bool
	added   int
}

// run is code that has no label, branch or call, keeps the stack pointer, and can trap only in a memory access.
type run struct {
	steps []step
	// operands are the run's own part of the stack. Each is the step that gave an address in the frame, or -1.
	operands []int
	// least is the least that a grouped step adds, and reach is the farthest byte that one touches.
	least, reach int
}

// groupAccesses rewrites the run that comes next, if that starts with the stack pointer, and reports whether it did.
func (f *function) groupAccesses() bool {
	if !bytes.HasPrefix(f.in.rest, []byte{opLocalGet, stackPointer}) {
		return false
	}
	r, w, base := &f.run, &f.body, uint32(f.locals)
	*r = run{steps: r.steps[:0], operands: r.operands[:0], least: math.MaxInt}
	for ahead := *f.in; r.read(&ahead); {
	}
	if r.least != math.MaxInt {
		f.usesScratch = true
		w.op(opLocalGet, stackPointer)
		if r.least > 0 {
			w.i32(int32(r.least))
			w.bytes(opI32Add)
		}
		w.op(opLocalTee, base)
		w.bytes(opI32Load8U, 0)
		w.u32(uint32(r.reach - r.least))
		w.bytes(opDrop)
	}
	for _, s := range r.steps {
		switch {
		case !s.grouped:
			// compare and shortenJump may have taken this step already. They take none that is grouped.
			for len(f.in.rest) > s.unreadAfter {
				f.instruction()
			}
		case f.in.rest[0] == opLocalGet:
			f.in.bytes(uint32(s.unread - s.unreadAfter))
			w.op(opLocalGet, base)
		default:
			w.bytes(f.in.byte())
			f.access(uint32(s.added - r.least))
		}
	}
	return true
}

// read adds the next step, or reports that the run has ended.
func (r *run) read(in *reader) bool {
	s, result := step{unread: len(in.rest)}, -1
	var takes, gives int
	switch op := in.byte(); {
	case op == opLocalGet:
		gives = 1
		if in.u32() == stackPointer {
			result, s.added = len(r.steps), readAddition(in)
		}
	case op == opLocalSet, op == opLocalTee:
		if in.u32() == stackPointer {
			return false
		}
		takes, gives = 1, int(op-opLocalSet)
	case op == opGlobalGet:
		in.u32()
		gives = 1
	case op == opGlobalSet:
		in.u32()
		takes = 1
	case op == opI32Const, op == opI64Const:
		in.signed(64)
		gives = 1
	case opFirstAccess <= op && op <= opLastAccess:
		takes, gives = 1, 1
		if op >= opFirstStore {
			takes, gives = 2, 0
		}
		in.u32()
		if offset, at := in.u32(), len(r.operands)-takes; offset < PageSize && at >= 0 && r.operands[at] >= 0 {
			address := &r.steps[r.operands[at]]
			address.grouped, s.grouped, s.added = true, true, address.added
			r.least, r.reach = min(r.least, s.added), max(r.reach, s.added+int(offset)+accessWidths[op-opFirstAccess]-1)
		}
	default:
		if takes, gives = operandsOf(op), 1; takes == 0 {
			return false
		}
	}
	r.operands = r.operands[:max(len(r.operands)-takes, 0)]
	if gives > 0 {
		r.operands = append(r.operands, result)
	}
	s.unreadAfter = len(in.rest)
	r.steps = append(r.steps, s)
	return true
}

// readAddition reads the instructions that add a small constant to an address, if they come next, and gives it.
func readAddition(in *reader) int {
	if ahead := *in; ahead.skip(opI64ExtendU, opI64Const) {
		if n := ahead.signed(64); 0 <= n && n < PageSize && ahead.skip(opI64Add, opI32Wrap) {
			*in = ahead
			return int(n)
		}
	}
	return 0
}

// operandsOf gives how many values an instruction takes, if it computes one from integers and can't trap. Otherwise it gives 0.
func operandsOf(op byte) int {
	const i32Clz, i32Div, i32And, i64Clz, i64Div, i64And, i64Rotr, i64ExtendS, i32Extend8 = 0x67, 0x6d, 0x71, 0x79, 0x7f, 0x83, 0x8a, 0xac, 0xc0
	within := func(first, last byte) bool { return first <= op && op <= last }
	switch {
	case op == opSelect:
		return 3
	case op == opI32Eqz, op == opI64Eqz, within(i32Clz, opI32Add-1), within(i64Clz, opI64Add-1),
		op == opI32Wrap, within(i64ExtendS, opI64ExtendU), within(i32Extend8, opLastNumeric):
		return 1
	case within(opI32Eq, opI64GeU), within(opI32Add, i32Div-1), within(i32And, i64Div-1), within(i64And, i64Rotr):
		return 2
	}
	return 0
}
