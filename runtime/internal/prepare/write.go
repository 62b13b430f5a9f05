package prepare

// addType gives the index of a new type.
func (m *module) addType(s signature) uint32 {
	w := m.out[sectionType].add()
	w.bytes(typeFunc)
	w.vector(s.params)
	w.vector(s.results)
	return m.out[sectionType].count - 1
}

func (m *module) addImport(from, name string, functionType uint32) {
	w := m.out[sectionImport].add()
	w.name(from)
	w.name(name)
	w.op(kindFunction, functionType)
}

func (m *module) addExport(name string, kind byte, index uint32) {
	w := m.out[sectionExport].add()
	w.name(name)
	w.op(kind, index)
}

func (m *module) exportGlobal(index uint32, name string) {
	m.Globals = append(m.Globals, name)
	m.addExport(name, kindGlobal, index)
}

// reference gives the constant global that holds a reference to a function. The
// engine keeps an allocation for every ref.func that runs; a global runs it once.
func (m *module) reference(function uint32) uint32 {
	global, known := m.references[function]
	if !known {
		limitGlobals.check(uint64(m.globals + len(m.references) + 1))
		global = m.out[sectionGlobal].count
		m.references[function] = global
		w := m.out[sectionGlobal].add()
		w.bytes(typeFuncref, 0)
		w.op(opRefFunc, function)
		w.bytes(opEnd)
	}
	return global
}

// write assembles the prepared module.
func (m *module) write() []byte {
	m.addRefuel()
	w := writer(header)
	for _, id := range sectionOrder {
		switch {
		case id == sectionDataCount && m.namesData:
			w.bytes(id)
			w.vector((&list{count: m.out[sectionData].count}).encode())
		case m.out[id].count > 0:
			w.bytes(id)
			w.vector(m.out[id].encode())
		}
	}
	if names := m.functionNames(); names.count > 0 {
		var custom writer
		custom.name("name")
		custom.bytes(namesOfFunctions)
		custom.vector(names.encode())
		w.bytes(sectionCustom)
		w.vector(custom)
	}
	return w
}

const namesOfFunctions = 1 // a subsection of the name section

// functionNames renumbers the names that a trap's trace shows. A faulty custom
// section does not make a module invalid, so at a fault it keeps what it has.
func (m *module) functionNames() (names list) {
	defer func() {
		if cause := recover(); cause != nil {
			if _, refused := cause.(refusal); !refused {
				panic(cause)
			}
		}
	}()
	for r := (&reader{m.names}); r.more(); {
		id, content := r.byte(), &reader{r.vector()}
		if id != namesOfFunctions {
			continue
		}
		for range content.count(limitFunctions) {
			function, name := m.function(content), content.name()
			w := names.add()
			w.u32(function)
			w.name(name)
		}
		break
	}
	return names
}
