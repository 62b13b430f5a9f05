package prepare

import (
	"bytes"
	"encoding/binary"
	"unicode/utf8"
)

// Value types.
const (
	typeI32       = 0x7f
	typeI64       = 0x7e
	typeF32       = 0x7d
	typeF64       = 0x7c
	typeV128      = 0x7b
	typeFuncref   = 0x70
	typeExternref = 0x6f
	typeExnref    = 0x69
	typeEmpty     = 0x40 // of a block with no parameters or results
	typeFunc      = 0x60
)

// reader consumes the binary format, and refuses the module at the first fault.
type reader struct{ rest []byte }

func (r *reader) more() bool { return len(r.rest) > 0 }

func (r *reader) bytes(n uint32) []byte {
	if uint64(n) > uint64(len(r.rest)) {
		refuse("malformed module: it ends too early")
	}
	taken := r.rest[:n:n]
	r.rest = r.rest[n:]
	return taken
}

func (r *reader) byte() byte { return r.bytes(1)[0] }

// skip reads these bytes, if they come next.
func (r *reader) skip(next ...byte) (found bool) {
	r.rest, found = bytes.CutPrefix(r.rest, next)
	return found
}

func (r *reader) u32() uint32 {
	n, size := binary.Uvarint(r.rest)
	if size <= 0 || size > 5 || n > 1<<32-1 {
		refuse("malformed module: a number is cut short or too large")
	}
	r.rest = r.rest[size:]
	return uint32(n)
}

// signed reads a signed LEB128 number that must fit in bits.
func (r *reader) signed(bits uint) int64 {
	var n int64
	for shift := uint(0); shift < bits; shift += 7 {
		b := r.byte()
		if b&0x80 != 0 {
			n |= int64(b&0x7f) << shift
			continue
		}
		last := int64(int8(b<<1) >> 1)
		if spare := last >> min(bits-shift-1, 7); spare != 0 && spare != -1 {
			break
		}
		return n | last<<shift
	}
	refuse("malformed module: a number is too large")
	return 0
}

// count reads the length of a vector, each item of which takes a byte or more.
func (r *reader) count(most limit) uint32 {
	n := r.u32()
	most.check(uint64(n))
	if uint64(n) > uint64(len(r.rest)) {
		refuse("malformed module: it ends too early")
	}
	return n
}

// index reads an index into something of which the original has count.
func (r *reader) index(what string, count int) uint32 {
	i := r.u32()
	if uint64(i) >= uint64(count) {
		refuse("invalid module: it names %s %d, and has %d", what, i, count)
	}
	return i
}

func (r *reader) vector() []byte { return r.bytes(r.u32()) }

func (r *reader) name() string {
	name := r.bytes(r.count(limitName))
	if !utf8.Valid(name) {
		refuse("malformed module: a name is not UTF-8")
	}
	return string(name)
}

func (r *reader) referenceType() byte {
	t := r.byte()
	if t != typeFuncref && t != typeExternref {
		unsupported("reference type 0x%02x", t)
	}
	return t
}

// bounds reads the limits of a memory or table. With no maximum, it gives unbounded.
func (r *reader) bounds(unbounded uint32) (least, most uint32) {
	flags := r.byte()
	if flags > 1 {
		unsupported("a shared or 64-bit memory or table")
	}
	least = r.u32()
	if flags == 0 {
		return least, unbounded
	}
	most = r.u32()
	if most < least {
		refuse("invalid module: a maximum size is below its minimum")
	}
	return least, most
}

func unsupported(format string, args ...any) {
	refuse("unsupported WebAssembly feature: "+format+"; build for WebAssembly 2.0, "+
		"without threads, tail calls, garbage collection or relaxed SIMD", args...)
}

// writer builds the binary format.
type writer []byte

func (w *writer) bytes(b ...byte) { *w = append(*w, b...) }

func (w *writer) u32(n uint32) { *w = binary.AppendUvarint(*w, uint64(n)) }

func (w *writer) signed(n int64) {
	for ; n < -64 || n > 63; n >>= 7 {
		w.bytes(byte(n) | 0x80)
	}
	w.bytes(byte(n) & 0x7f)
}

func (w *writer) vector(b []byte) {
	w.u32(uint32(len(b)))
	w.bytes(b...)
}

func (w *writer) name(s string) { w.vector([]byte(s)) }

// op writes an instruction that has one unsigned operand.
func (w *writer) op(code byte, operand uint32) {
	w.bytes(code)
	w.u32(operand)
}

func (w *writer) i32(n int32) {
	w.bytes(opI32Const)
	w.signed(int64(n))
}

// zero writes the constant that a local of a type starts as.
func (w *writer) zero(t byte) {
	switch t {
	case typeI32:
		w.bytes(opI32Const, 0)
	case typeI64:
		w.bytes(opI64Const, 0)
	case typeF32:
		w.bytes(opF32Const, 0, 0, 0, 0)
	case typeF64:
		w.bytes(opF64Const, 0, 0, 0, 0, 0, 0, 0, 0)
	case typeV128:
		w.bytes(prefixVector, vectorConst)
		w.bytes(make([]byte, 16)...)
	default:
		w.bytes(opRefNull, t)
	}
}

// list is the content of a section: items, and how many there are.
type list struct {
	count uint32
	items writer
}

// add counts one more item, and gives the writer for it.
func (l *list) add() *writer {
	l.count++
	return &l.items
}

func (l *list) encode() []byte {
	var w writer
	w.u32(l.count)
	w.bytes(l.items...)
	return w
}
