package wat

import (
	"cmp"
	"encoding/binary"
	"math"
	"regexp"
	"slices"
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
	for name, op := range map[string]byte{"try": 0x06, "throw": 0x08, "rethrow": 0x09, "throw_ref": 0x0a, "try_table": 0x1f} {
		all[name] = []byte{op}
	}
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
		if name == "block" || name == "loop" || name == "if" || name == "try" || name == "try_table" {
			b.block(name, c)
			continue
		}
		operands := b.operands(name, c)
		b.instructions(c.rest)
		b.code = append(append(b.code, opcodes[name]...), operands...)
	}
}

func (b *body) block(name string, c *cursor) {
	label, results := c.id(), variables(c, "result", new(names))
	if name == "if" {
		b.instructions([]node{c.next()})
	}
	b.code = append(b.code, opcodes[name][0])
	if len(results) > 1 {
		b.code = append(b.code, leb128.EncodeInt64(int64(b.typeOf(nil, results)))...)
	} else {
		b.code = append(b.code, append(results, 0x40)[0])
	}
	if name == "try_table" {
		b.code = append(b.code, b.clauses(c)...)
	}
	b.labels = append(b.labels, label)
	if name == "try" {
		b.sectionsOfTry(c)
	}
	if then := c.list("then"); then != nil {
		b.instructions(then.rest)
	}
	if otherwise := c.list("else"); otherwise != nil {
		b.code = append(b.code, wasm.OpcodeElse)
		b.instructions(otherwise.rest)
	}
	delegate := c.list("delegate")
	b.instructions(c.rest)
	b.labels = b.labels[:len(b.labels)-1]
	if delegate != nil {
		b.code = append(append(b.code, 0x18), b.label(delegate.next().text)...)
	} else {
		b.code = append(b.code, wasm.OpcodeEnd)
	}
}

// clauses encodes those at the start of a try_table.
func (b *body) clauses(c *cursor) []byte {
	var all [][]byte
	for len(c.rest) > 0 {
		word, clause := c.rest[0].enter()
		kind := slices.Index([]string{"catch", "catch_ref", "catch_all", "catch_all_ref"}, word)
		if kind < 0 {
			break
		}
		c.next()
		encoded := []byte{byte(kind)}
		if !strings.HasPrefix(word, "catch_all") {
			encoded = append(encoded, unsigned(b.tags.index(clause.next().text))...)
		}
		all = append(all, append(encoded, b.label(clause.next().text)...))
	}
	return vector(all)
}

// sectionsOfTry encodes the body and the catches of the older form of try.
func (b *body) sectionsOfTry(c *cursor) {
	b.instructions(c.list("do").rest)
	for catch := c.list("catch"); catch != nil; catch = c.list("catch") {
		b.code = append(append(b.code, 0x07), unsigned(b.tags.index(catch.next().text))...)
		b.instructions(catch.rest)
	}
	if catch := c.list("catch_all"); catch != nil {
		b.code = append(b.code, 0x19)
		b.instructions(catch.rest)
	}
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
	case "throw":
		return index(b.tags)
	case "br", "br_if", "rethrow":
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
