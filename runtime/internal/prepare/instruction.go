package prepare

import "slices"

// The opcodes that the rewriter writes or treats apart.
const (
	opUnreachable  = 0x00
	opNop          = 0x01
	opBlock        = 0x02
	opLoop         = 0x03
	opIf           = 0x04
	opElse         = 0x05
	opTry          = 0x06
	opCatch        = 0x07
	opThrow        = 0x08
	opRethrow      = 0x09
	opThrowRef     = 0x0a
	opEnd          = 0x0b
	opBr           = 0x0c
	opBrIf         = 0x0d
	opBrTable      = 0x0e
	opReturn       = 0x0f
	opCall         = 0x10
	opCallIndirect = 0x11
	opDelegate     = 0x18
	opCatchAll     = 0x19
	opDrop         = 0x1a
	opSelect       = 0x1b
	opSelectTyped  = 0x1c
	opTryTable     = 0x1f
	opLocalGet     = 0x20
	opLocalSet     = 0x21
	opLocalTee     = 0x22
	opGlobalGet    = 0x23
	opGlobalSet    = 0x24
	opTableGet     = 0x25
	opTableSet     = 0x26
	opFirstAccess  = 0x28 // i32.load
	opI32Load8U    = 0x2d
	opFirstStore   = 0x36
	opLastAccess   = 0x3e // i64.store32
	opMemorySize   = 0x3f
	opMemoryGrow   = 0x40
	opI32Const     = 0x41
	opI64Const     = 0x42
	opF32Const     = 0x43
	opF64Const     = 0x44
	opI32Eqz       = 0x45 // the first numeric instruction
	opI32Eq        = 0x46
	opI32Ne        = 0x47
	opI32LtS       = 0x48
	opI32GeS       = 0x4e
	opI64Eqz       = 0x50
	opI64Eq        = 0x51
	opI64Ne        = 0x52
	opI64GeU       = 0x5a // the last comparison of integers
	opI32Add       = 0x6a
	opI32Sub       = 0x6b
	opI32ShrU      = 0x76
	opI64Add       = 0x7c
	opI64Or        = 0x84
	opI64Shl       = 0x86
	opI64ShrU      = 0x88
	opI32Wrap      = 0xa7
	opI64ExtendU   = 0xad
	opF32ToBits    = 0xbc
	opF64ToBits    = 0xbd
	opF32FromBits  = 0xbe
	opF64FromBits  = 0xbf
	opLastNumeric  = 0xc4 // i64.extend32_s
	opRefNull      = 0xd0
	opRefIsNull    = 0xd1
	opRefFunc      = 0xd2
	prefixMisc     = 0xfc
	prefixVector   = 0xfd
)

// After prefixMisc.
const (
	miscLastTruncation = iota + 7
	miscMemoryInit
	miscDataDrop
	miscMemoryCopy
	miscMemoryFill
	miscTableInit
	miscElemDrop
	miscTableCopy
	miscTableGrow
	miscTableSize
	miscTableFill
)

// After prefixVector.
const (
	vectorLastAccess      = 0x0b // v128.store
	vectorConst           = 0x0c
	vectorShuffle         = 0x0d
	vectorSplat32         = 0x11
	vectorFirstLane       = 0x15 // i8x16.extract_lane_s
	vectorExtract32       = 0x1b
	vectorExtract64       = 0x1d
	vectorReplace64       = 0x1e
	vectorLastLane        = 0x22 // f64x2.replace_lane
	vectorFirstLaneAccess = 0x54 // v128.load8_lane
	vectorLastLaneAccess  = 0x5b // v128.store64_lane
	vectorLoad32Zero      = 0x5c
	vectorLoad64Zero      = 0x5d
	vectorLast            = 0xff
)

// vectorGaps are the numbers up to vectorLast that name no instruction.
var vectorGaps = []uint32{
	0x9a, 0xa2, 0xa5, 0xa6, 0xaf, 0xb0, 0xb2, 0xb3, 0xb4, 0xbb,
	0xc2, 0xc5, 0xc6, 0xcf, 0xd0, 0xd2, 0xd3, 0xd4, 0xe2, 0xee,
}

const (
	changesTables = "it changes its tables"
	dropsSegments = "it drops segments"
)

// instruction rewrites the next instruction. What it does not know, it refuses.
func (f *function) instruction() {
	in, w := f.in, &f.body
	switch op := in.byte(); op {
	case opNop, opDrop, opSelect:
		w.bytes(op)
	case opUnreachable:
		w.bytes(op)
		f.endPath()
	case opElse:
		f.otherwise()
	case opRefIsNull:
		f.usesIsNull = true
		w.bytes(op)
	case opTry, opTryTable:
		f.openTry(op)
	case opCatch, opCatchAll:
		f.catch(op)
	case opDelegate:
		f.delegate()
	case opThrow:
		f.throw()
	case opThrowRef:
		f.throwRef()
	case opRethrow:
		f.rethrow()
	case opBlock, opIf:
		f.open(op)
	case opLoop:
		f.openLoop()
	case opEnd:
		f.end()
	case opBr, opBrIf:
		f.branch(op, in.index("label", len(f.blocks)))
	case opBrTable:
		f.skipTable()
		f.branch(op, readLabels(in, len(f.blocks))...)
	case opReturn:
		f.branch(opBr, uint32(len(f.blocks)-1))
	case opCall:
		callee := in.index("function", len(f.functions))
		w.op(op, f.renumber(callee))
		f.call(f.functions[callee], callee)
	case opCallIndirect:
		t := in.index("type", len(f.types))
		w.op(op, t)
		w.u32(in.index("table", len(f.tables)))
		f.call(t, f.throwers.indirect(t))
	case opSelectTyped:
		if in.u32() != 1 {
			refuse("invalid module: a select has other than one type")
		}
		w.bytes(op, 1, f.valueType(in))
	case opLocalGet, opLocalSet, opLocalTee:
		w.op(op, in.index("local", f.locals))
	case opGlobalGet, opGlobalSet:
		w.op(op, in.index("global", f.globals))
	case opTableSet:
		f.Unresettable = changesTables
		fallthrough
	case opTableGet:
		w.op(op, in.index("table", len(f.tables)))
	case opMemorySize, opMemoryGrow:
		w.op(op, (&reader{in.bytes(1)}).index("memory", f.memories))
	case opI32Const:
		n := int32(in.signed(32))
		w.i32(n)
		f.shortenJump(uint32(n))
	case opI64Const:
		w.bytes(op)
		w.signed(in.signed(64))
	case opF32Const:
		w.bytes(op)
		w.bytes(in.bytes(4)...)
	case opF64Const:
		w.bytes(op)
		w.bytes(in.bytes(8)...)
	case opRefNull:
		f.null(in, w)
	case opRefFunc:
		function := in.index("function", len(f.functions))
		if !f.declared[function] {
			refuse("invalid module: its code refers to function %d, which no segment, global or export names", function)
		}
		w.op(opGlobalGet, f.reference(f.renumber(function)))
	case prefixMisc:
		f.miscInstruction(in.u32())
	case prefixVector:
		f.vectorInstruction(in.u32())
	default:
		switch {
		case opFirstAccess <= op && op <= opLastAccess:
			w.bytes(op)
			f.access(0)
		case opI32Eqz <= op && op <= opI64GeU:
			f.compare(op)
		case opI32Eqz <= op && op <= opLastNumeric:
			w.bytes(op)
		default:
			unsupported("instruction 0x%02x", op)
		}
	}
}

// readLabels reads those of a br_table that is inside depth blocks, the default last.
func readLabels(r *reader, depth int) []uint32 {
	labels := make([]uint32, r.count(limitFunctionSize)+1)
	for i := range labels {
		labels[i] = r.index("label", depth)
	}
	return labels
}

// access rewrites the alignment and offset of a load or store, and adds to the offset.
func (f *function) access(added uint32) {
	alignment := f.in.u32()
	if alignment > 4 {
		unsupported("a memory access with the flags 0x%x", alignment)
	}
	f.body.u32(alignment)
	f.body.u32(f.in.u32() + added)
}

func (f *function) miscInstruction(op uint32) {
	in, w := f.in, &f.body
	switch op {
	case miscMemoryInit, miscMemoryCopy, miscMemoryFill, miscTableInit, miscTableCopy, miscTableFill:
		f.chargeBulk()
	}
	w.op(prefixMisc, op)
	switch op {
	case miscMemoryInit:
		f.namesData = true
		w.u32(in.index("data segment", f.dataCount))
		w.u32(in.index("memory", f.memories))
	case miscDataDrop:
		f.namesData, f.Unresettable = true, dropsSegments
		w.u32(in.index("data segment", f.dataCount))
	case miscMemoryCopy:
		w.u32(in.index("memory", f.memories))
		fallthrough
	case miscMemoryFill:
		w.u32(in.index("memory", f.memories))
	case miscTableInit:
		f.Unresettable = changesTables
		w.u32(in.index("element segment", f.elements))
		w.u32(in.index("table", len(f.tables)))
	case miscElemDrop:
		f.Unresettable = dropsSegments
		w.u32(in.index("element segment", f.elements))
	case miscTableCopy:
		w.u32(in.index("table", len(f.tables)))
		fallthrough
	case miscTableGrow, miscTableFill:
		f.Unresettable = changesTables
		fallthrough
	case miscTableSize:
		w.u32(in.index("table", len(f.tables)))
	default:
		if op > miscLastTruncation {
			unsupported("instruction 0xfc %d", op)
		}
	}
}

func (f *function) vectorInstruction(op uint32) {
	f.body.op(prefixVector, op)
	switch {
	case op <= vectorLastAccess, op == vectorLoad32Zero, op == vectorLoad64Zero:
		f.access(0)
	case op == vectorConst, op == vectorShuffle:
		f.body.bytes(f.in.bytes(16)...)
	case vectorFirstLane <= op && op <= vectorLastLane:
		f.body.bytes(f.in.byte())
	case vectorFirstLaneAccess <= op && op <= vectorLastLaneAccess:
		f.access(0)
		f.body.bytes(f.in.byte())
	case op > vectorLast || slices.Contains(vectorGaps, op):
		unsupported("instruction 0xfd %d", op)
	}
}
