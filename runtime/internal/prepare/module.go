package prepare

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
)

const header = "\x00asm\x01\x00\x00\x00"

// Section ids.
const (
	sectionCustom = iota
	sectionType
	sectionImport
	sectionFunction
	sectionTable
	sectionMemory
	sectionGlobal
	sectionExport
	sectionStart
	sectionElement
	sectionCode
	sectionData
	sectionDataCount
	sectionTag
	sectionKinds
)

// sectionOrder is the order that the format requires.
var sectionOrder = []byte{
	sectionType, sectionImport, sectionFunction, sectionTable, sectionMemory, sectionTag, sectionGlobal,
	sectionExport, sectionStart, sectionElement, sectionDataCount, sectionCode, sectionData,
}

// Kinds of import and export.
const (
	kindFunction = iota
	kindTable
	kindMemory
	kindGlobal
	kindTag
)

// module is an original that is being rewritten. The counts are the original's;
// out holds the sections of the prepared module, to which write adds its own items.
type module struct {
	Prepared
	pinned    bool
	types     []signature
	functions []uint32 // the type of each, imported ones first
	tables    []uint32 // the size that each starts with
	memories  int
	globals   int
	mutables  int
	elements  int
	dataCount int // as the data count section gives it: code can name no more segments
	// countsData says that there is such a section, and namesData that code names a segment.
	countsData, namesData bool

	// declared are the functions that are named outside the code.
	declared map[uint32]bool
	// references holds, for each function named by ref.func in code, the global that replaces it.
	references map[uint32]uint32
	// blockTypes holds the types that have been added for blocks, by their signatures' keys.
	blockTypes map[string]uint32

	tags             [][]byte // the parameters of each
	throwers         *throwers
	firstOfException uint32 // of its two globals
	// An exnref has become a vector, and with no types at hand a ref.is_null can't be told which it has.
	usesExnref, usesIsNull bool

	names []byte
	out   [sectionKinds]list
}

type signature struct{ params, results []byte }

func (s signature) key() string { return string(s.params) + "\x00" + string(s.results) }

// parse reads the original, writing each section's items again as it goes.
func parse(wasm []byte, pinned bool) *module {
	if pinned {
		limitPinnedSize.check(uint64(len(wasm)))
	} else {
		limitSize.check(uint64(len(wasm)))
	}
	switch {
	case bytes.HasPrefix(wasm, []byte(header)):
	case len(wasm) >= 8 && string(wasm[:4]) == header[:4] && wasm[6] == 1:
		refuse("this is a component-model binary, not a core module; build for wasip1 " +
			"(Rust: --target wasm32-wasip1 or wasm32-unknown-unknown; Go: GOOS=wasip1), not wasip2")
	default:
		refuse("this is not a WebAssembly module: it does not start with the binary format's header")
	}

	m := &module{pinned: pinned, declared: map[uint32]bool{}, references: map[uint32]uint32{}, blockTypes: map[string]uint32{}}
	sections := m.split(&reader{wasm[len(header):]})
	readers := [sectionKinds]func(*reader){
		sectionType: m.readTypes, sectionImport: m.readImports, sectionFunction: m.readFunctions,
		sectionTable: m.readTables, sectionMemory: m.readMemory, sectionGlobal: m.readGlobals,
		sectionExport: m.readExports, sectionStart: m.readStart, sectionElement: m.readElements,
		sectionDataCount: m.readDataCount, sectionCode: m.readCode, sectionData: m.readData, sectionTag: m.readTags,
	}
	for _, id := range sectionOrder {
		content := sections[id]
		if content == nil && (id == sectionStart || id == sectionDataCount) {
			continue
		} else if content == nil {
			content = []byte{0} // A missing section is an empty one.
		}
		r := &reader{content}
		readers[id](r)
		if r.more() {
			refuse("malformed module: section %d is longer than its content", id)
		}
	}
	if m.usesExnref && m.usesIsNull {
		refuse("unsupported WebAssembly feature: ref.is_null in a module that uses exnref")
	}
	return m
}

// split finds the content of each section. Of the custom ones, only function names are kept.
func (m *module) split(r *reader) (sections [sectionKinds][]byte) {
	for ahead := sectionOrder; r.more(); {
		id, content := r.byte(), r.vector()
		if id >= sectionKinds {
			unsupported("section %d", id)
		}
		if id != sectionCustom {
			at := slices.Index(ahead, id)
			if at < 0 {
				refuse("malformed module: section %d is repeated or out of order", id)
			}
			sections[id], ahead = content, ahead[at+1:]
			continue
		}
		switch custom := (&reader{content}); custom.name() {
		case "name":
			if !m.pinned {
				m.names = custom.rest
			}
		case "producers":
			m.MadeByGo = bytes.Contains(custom.rest, []byte("Go cmd/compile"))
		}
	}
	return sections
}

// valueType reads a type, and gives what stands for it in the prepared module.
func (m *module) valueType(r *reader) byte {
	t := r.byte()
	if t == typeExnref {
		m.usesExnref = true
		return typeV128
	}
	if (t < typeV128 || t > typeI32) && t != typeFuncref && t != typeExternref {
		unsupported("value type 0x%02x", t)
	}
	return t
}

// null rewrites ref.null.
func (m *module) null(r *reader, w *writer) {
	if bytes.HasPrefix(r.rest, []byte{typeExnref}) {
		w.zero(m.valueType(r))
	} else {
		w.zero(r.referenceType())
	}
}

func (m *module) readTypes(r *reader) {
	values := func() []byte {
		types := make([]byte, r.count(limitValues))
		for i := range types {
			types[i] = m.valueType(r)
		}
		return types
	}
	for range r.count(limitTypes) {
		if form := r.byte(); form != typeFunc {
			unsupported("type form 0x%02x", form)
		}
		s := signature{params: values(), results: values()}
		m.types = append(m.types, s)
		m.addType(s)
	}
}

func (m *module) readImports(r *reader) {
	for range r.count(limitImports) {
		from, name := r.name(), r.name()
		m.Imports = append(m.Imports, Import{from, name})
		allowed := from == ModuleEnv || from == ModuleUser || from == ModuleWASI || m.pinned && from != ModuleOwnEnv
		switch {
		case from == "gojs":
			refuse("module was built for a browser; build with GOOS=wasip1, not GOOS=js")
		case !allowed || strings.HasPrefix(name, Reserved):
			refuse("module imports %q from %q; a plugin may import only from %s, %s and %s",
				name, from, ModuleEnv, ModuleUser, ModuleWASI)
		case r.byte() != kindFunction:
			refuse("module imports %q, which is not a function; a plugin defines its own memory, tables, globals and tags", name)
		case from == ModuleEnv:
			from = ModuleOwnEnv
		}
		t := r.index("type", len(m.types))
		m.functions = append(m.functions, t)
		m.addImport(from, name, t)
	}
}

func (m *module) readFunctions(r *reader) {
	for range r.count(limitFunctions) {
		t := r.index("type", len(m.types))
		m.functions = append(m.functions, t)
		m.out[sectionFunction].add().u32(t)
	}
}

// readTables shares the elements that the tables don't start with among them, as room to grow.
func (m *module) readTables(r *reader) {
	type table struct {
		element     byte
		least, most uint32
	}
	tables := make([]table, r.count(limitTables))
	var total uint64
	for i := range tables {
		t := &tables[i]
		t.element = r.referenceType()
		t.least, t.most = r.bounds(1<<32 - 1)
		total += uint64(t.least)
	}
	limitElements.check(total)
	for _, t := range tables {
		room := uint32(limitElements.most-total) / uint32(len(tables))
		w := m.out[sectionTable].add()
		w.bytes(t.element, 1)
		w.u32(t.least)
		w.u32(min(t.most, t.least+room))
		m.tables = append(m.tables, t.least)
	}
}

func (m *module) readMemory(r *reader) {
	for range r.u32() {
		m.memories++
		if m.memories > 1 {
			unsupported("a second memory")
		}
		m.MinPages, m.MaxPages = r.bounds(MaxPages)
		if m.MinPages > MaxPages || m.MaxPages > MaxPages+1 {
			refuse("module asks for 4 GiB of memory or more")
		}
		m.MaxPages = min(m.MaxPages, MaxPages)
		w := m.out[sectionMemory].add()
		w.bytes(0)
		w.u32(m.MinPages)
	}
}

func (m *module) readGlobals(r *reader) {
	m.globals = int(r.count(limitGlobals))
	for i := range uint32(m.globals) {
		t, mutable := m.valueType(r), r.byte()
		w := m.out[sectionGlobal].add()
		w.bytes(t, mutable)
		m.constant(r, w)
		switch {
		case mutable == 0:
			continue
		case t > typeV128:
			m.exportGlobal(i, fmt.Sprint(Reserved, "global", i))
		default:
			m.Unresettable = "it has a mutable global that holds a reference or a vector"
		}
		m.mutables++
	}
	m.addFuel()
}

func (m *module) readExports(r *reader) {
	for range r.count(limitExports) {
		name := r.name()
		if strings.HasPrefix(name, Reserved) {
			refuse("module exports %q; names that start with %q are reserved", name, Reserved)
		}
		switch kind := r.byte(); kind {
		case kindFunction:
			m.addExport(name, kind, m.function(r))
		case kindTable:
			m.addExport(name, kind, r.index("table", len(m.tables)))
		case kindMemory:
			m.addExport(name, kind, r.index("memory", m.memories))
		case kindGlobal:
			m.addExport(name, kind, r.index("global", m.globals))
		case kindTag:
			r.index("tag", len(m.tags)) // Nothing outside can catch, so it is left out.
		default:
			unsupported("an export of kind %d", kind)
		}
	}
}

func (m *module) readStart(r *reader) {
	i := r.index("function", len(m.functions))
	if t := m.types[m.functions[i]]; len(t.params)+len(t.results) > 0 {
		refuse("invalid module: its start function has parameters or results")
	}
	m.addExport(ExportStart, kindFunction, m.renumber(i))
}

// function reads the index of a function, and gives its index in the prepared module.
func (m *module) function(r *reader) uint32 {
	function := r.index("function", len(m.functions))
	m.declared[function] = true
	return m.renumber(function)
}

// renumber makes room for the one import that is added after the original's.
func (m *module) renumber(function uint32) uint32 {
	if function < uint32(len(m.Imports)) {
		return function
	}
	return function + 1
}
