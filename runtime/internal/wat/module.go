package wat

import (
	"fmt"
	"slices"

	"github.com/tetratelabs/wabin/leb128"
	"github.com/tetratelabs/wabin/wasm"
)

var valueTypes = map[string]byte{
	"i32": wasm.ValueTypeI32, "i64": wasm.ValueTypeI64, "f32": wasm.ValueTypeF32, "f64": wasm.ValueTypeF64,
	"v128": wasm.ValueTypeV128, "funcref": wasm.ValueTypeFuncref, "externref": wasm.ValueTypeExternref, "exnref": 0x69,
}

const sectionTag = 13

type assembler struct {
	functions, globals, elements, data, tags names
	sections                                 [sectionTag + 1][][]byte
}

// Assemble turns a module's text into its binary form. It checks no types.
func Assemble(source string) (module []byte, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("assembling: %v", cause)
		}
	}()
	var a assembler
	_, fields := parse(source).enter()
	for _, field := range fields.rest {
		a.declare(field.enter())
	}
	defined := 0
	for _, field := range fields.rest {
		kind, c := field.enter()
		a.define(kind, c, defined)
		if kind == "func" || kind == "import" {
			defined++
		}
	}
	return a.encode(), nil
}

// declare numbers a field, so that code before it can name it.
func (a *assembler) declare(kind string, c *cursor) {
	if kind == "import" {
		kind, c = c.rest[2].enter()
	}
	if kinds := map[string]*names{"func": &a.functions, "global": &a.globals, "elem": &a.elements, "data": &a.data, "tag": &a.tags}; kinds[kind] != nil {
		*kinds[kind] = append(*kinds[kind], c.id())
	}
}

func (a *assembler) add(section wasm.SectionID, parts ...[]byte) {
	a.sections[section] = append(a.sections[section], slices.Concat(parts...))
}

// define encodes a field. If it is a function, it is the one with that index.
func (a *assembler) define(kind string, c *cursor, function int) {
	if kind != "start" {
		c.id()
	}
	switch kind {
	case "import":
		from, name := c.string(), c.string()
		c = c.list("func")
		c.id()
		a.add(wasm.SectionIDImport, sized(from), sized(name), []byte{wasm.ExternTypeFunc}, a.signature(c, new(names)))
	case "func":
		a.exports(c, wasm.ExternTypeFunc, function)
		f := body{assembler: a, labels: names{""}}
		a.add(wasm.SectionIDFunction, a.signature(c, &f.locals))
		var groups [][]byte
		for _, t := range variables(c, "local", &f.locals) {
			groups = append(groups, []byte{1, t})
		}
		a.add(wasm.SectionIDCode, sized(append(vector(groups), f.expression(c.rest)...)))
	case "tag":
		a.add(sectionTag, []byte{0}, a.signature(c, new(names)))
	case "memory":
		a.exports(c, wasm.ExternTypeMemory, 0)
		a.add(wasm.SectionIDMemory, bounds(c.rest))
	case "table":
		last := len(c.rest) - 1
		a.add(wasm.SectionIDTable, []byte{valueTypes[c.rest[last].text]}, bounds(c.rest[:last]))
	case "global":
		t, mutable := c, byte(0)
		if inside := c.list("mut"); inside != nil {
			t, mutable = inside, 1
		}
		header := []byte{valueTypes[t.next().text], mutable}
		a.add(wasm.SectionIDGlobal, header, a.constant(c.next()))
	case "export":
		a.add(wasm.SectionIDExport, sized(c.string()), []byte{wasm.ExternTypeFunc}, unsigned(a.functions.index(c.list("func").id())))
	case "start":
		a.add(wasm.SectionIDStart, unsigned(a.functions.index(c.next().text)))
	case "elem":
		a.element(c)
	case "data":
		mode := []byte{1}
		if c.rest[0].items != nil {
			mode = append([]byte{0}, a.constant(c.next())...)
		}
		a.add(wasm.SectionIDData, mode, sized(c.string()))
	default:
		panic("unknown field " + kind)
	}
}

func (a *assembler) element(c *cursor) {
	mode := []byte{1, 0}
	if _, declared := c.atom("declare"); declared {
		mode[0] = 3
	} else if c.rest[0].items != nil {
		mode = append([]byte{0}, a.constant(c.next())...)
	}
	c.atom("func")
	var functions [][]byte
	for _, item := range c.rest {
		functions = append(functions, unsigned(a.functions.index(item.text)))
	}
	a.add(wasm.SectionIDElement, mode, vector(functions))
}

func (a *assembler) constant(n node) []byte { return (&body{assembler: a}).expression([]node{n}) }

func (a *assembler) exports(c *cursor, kind byte, index int) {
	for export := c.list("export"); export != nil; export = c.list("export") {
		a.add(wasm.SectionIDExport, sized(export.string()), []byte{kind}, unsigned(index))
	}
}

// signature gives the index of the type that comes next, and names its parameters in locals.
func (a *assembler) signature(c *cursor, locals *names) []byte {
	params := variables(c, "param", locals)
	return unsigned(a.typeOf(params, variables(c, "result", new(names))))
}

func (a *assembler) typeOf(params, results []byte) int {
	encoded := slices.Concat([]byte{0x60}, sized(params), sized(results))
	index := slices.IndexFunc(a.sections[wasm.SectionIDType], func(t []byte) bool { return slices.Equal(t, encoded) })
	if index < 0 {
		index = len(a.sections[wasm.SectionIDType])
		a.add(wasm.SectionIDType, encoded)
	}
	return index
}

func variables(c *cursor, word string, named *names) (types []byte) {
	for group := c.list(word); group != nil; group = c.list(word) {
		id := group.id()
		for _, t := range group.rest {
			types, *named = append(types, valueTypes[t.text]), append(*named, id)
		}
	}
	return types
}

func (a *assembler) encode() []byte {
	a.add(wasm.SectionIDDataCount, unsigned(len(a.data)))
	module := []byte("\x00asm\x01\x00\x00\x00")
	for _, id := range []wasm.SectionID{1, 2, 3, 4, 5, sectionTag, 6, 7, 8, 9, wasm.SectionIDDataCount, 10, 11} {
		switch items := a.sections[id]; {
		case items == nil:
		case id == wasm.SectionIDStart || id == wasm.SectionIDDataCount:
			module = slices.Concat(module, []byte{id}, sized(items[0]))
		default:
			module = slices.Concat(module, []byte{id}, sized(vector(items)))
		}
	}
	return module
}

func bounds(numbers []node) []byte {
	encoded := []byte{byte(len(numbers) - 1)}
	for _, n := range numbers {
		encoded = append(encoded, unsigned(number(n.text))...)
	}
	return encoded
}

func unsigned[N int | int64](n N) []byte { return leb128.EncodeUint32(uint32(n)) }
func sized(b []byte) []byte              { return append(unsigned(len(b)), b...) }
func vector(items [][]byte) []byte       { return append(unsigned(len(items)), slices.Concat(items...)...) }
