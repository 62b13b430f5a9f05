package wat

import (
	"cmp"
	"encoding/binary"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/tetratelabs/wabin/leb128"
	"github.com/tetratelabs/wabin/wasm"
)

// opcodes holds the encoding of each instruction, without its operands.
var opcodes = func() map[string][]byte {
	all := map[string][]byte{}
	for i := range 256 {
		all[wasm.InstructionName(byte(i))] = []byte{byte(i)}
		all[wasm.MiscInstructionName(byte(i))] = []byte{wasm.OpcodeMiscPrefix, byte(i)}
		all[wasm.VectorInstructionName(byte(i))] = append([]byte{wasm.OpcodeVecPrefix}, unsigned(i)...)
	}
	all["i8x16.shuffle"] = all[wasm.OpcodeVecV128i8x16ShuffleName] // which wabin misnames
	return all
}()

var access = regexp.MustCompile(`\.(load|store)`)

// body is the code of one function.
type body struct {
	*assembler
	locals, labels names
	code           []byte
}

func (b *body) expression(instructions []node) []byte {
	b.instructions(instructions)
	return append(b.code, wasm.OpcodeEnd)
}

func (b *body) instructions(instructions []node) {
	for _, n := range instructions {
		name, c := n.enter()
		if opcodes[name] == nil {
			panic("unknown instruction " + name)
		}
		if name == "block" || name == "loop" || name == "if" {
			b.block(name, c)
			continue
		}
		operands := b.operands(name, c)
		b.instructions(c.rest)
		b.code = append(append(b.code, opcodes[name]...), operands...)
	}
}

func (b *body) block(name string, c *cursor) {
	label, result := c.id(), append(variables(c, "result", new(names)), 0x40)[0]
	if name == "if" {
		b.instructions([]node{c.next()})
	}
	b.code = append(b.code, opcodes[name][0], result)
	b.labels = append(b.labels, label)
	if then := c.list("then"); then != nil {
		b.instructions(then.rest)
	}
	if otherwise := c.list("else"); otherwise != nil {
		b.code = append(b.code, wasm.OpcodeElse)
		b.instructions(otherwise.rest)
	}
	b.instructions(c.rest)
	b.labels = b.labels[:len(b.labels)-1]
	b.code = append(b.code, wasm.OpcodeEnd)
}

func (b *body) label(reference string) []byte {
	if !strings.HasPrefix(reference, "$") {
		return unsigned(number(reference))
	}
	return unsigned(int64(len(b.labels)) - 1 - b.labels.index(reference))
}

// operands encodes what follows an instruction's opcode.
func (b *body) operands(name string, c *cursor) (encoded []byte) {
	index := func(n names) []byte { return unsigned(n.index(c.next().text)) }
	float := func() float64 { return must(strconv.ParseFloat(c.next().text, 64)) }
	switch name {
	case "local.get", "local.set", "local.tee":
		return index(b.locals)
	case "global.get", "global.set":
		return index(b.globals)
	case "call", "ref.func":
		return index(b.functions)
	case "call_indirect":
		return append(b.signature(c, new(names)), 0)
	case "br", "br_if":
		return b.label(c.next().text)
	case "br_table":
		var labels [][]byte
		for label, ok := c.atom(""); ok; label, ok = c.atom("") {
			labels = append(labels, b.label(label))
		}
		return append(vector(labels[:len(labels)-1]), labels[len(labels)-1]...)
	case "i32.const":
		return leb128.EncodeInt32(int32(number(c.next().text)))
	case "i64.const":
		return leb128.EncodeInt64(number(c.next().text))
	case "f32.const":
		return binary.LittleEndian.AppendUint32(nil, math.Float32bits(float32(float())))
	case "f64.const":
		return binary.LittleEndian.AppendUint64(nil, math.Float64bits(float()))
	case "v128.const":
		c.atom("i64x2")
		low := binary.LittleEndian.AppendUint64(nil, uint64(number(c.next().text)))
		return binary.LittleEndian.AppendUint64(low, uint64(number(c.next().text)))
	case "ref.null":
		return []byte{valueTypes[c.next().text+"ref"]}
	case "memory.init":
		return append(index(b.data), 0)
	case "data.drop":
		return index(b.data)
	case "table.init":
		return append(index(b.elements), 0)
	case "elem.drop":
		return index(b.elements)
	case "memory.copy", "table.copy":
		return []byte{0, 0}
	case "memory.size", "memory.grow", "memory.fill", "table.get", "table.set", "table.size", "table.grow", "table.fill":
		c.atom("0")
		return []byte{0}
	}
	if access.MatchString(name) {
		offset, _ := c.atom("offset=")
		encoded = append([]byte{0}, unsigned(number(cmp.Or(strings.TrimPrefix(offset, "offset="), "0")))...)
	}
	for lane, ok := c.atom(""); ok; lane, ok = c.atom("") {
		encoded = append(encoded, byte(number(lane)))
	}
	return encoded
}
