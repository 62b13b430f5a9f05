package prepare

// constant rewrites a constant expression.
func (m *module) constant(r *reader, w *writer) {
	op := r.byte()
	if op != opRefNull {
		w.bytes(op)
	}
	switch {
	case op == opI32Const:
		w.signed(r.signed(32))
	case op == opI64Const:
		w.signed(r.signed(64))
	case op == opF32Const:
		w.bytes(r.bytes(4)...)
	case op == opF64Const:
		w.bytes(r.bytes(8)...)
	case op == opRefNull:
		m.null(r, w)
	case op == opRefFunc:
		w.u32(m.function(r))
	case op == prefixVector && r.u32() == vectorConst:
		w.u32(vectorConst)
		w.bytes(r.bytes(16)...)
	default:
		unsupported("instruction 0x%02x in a constant expression", op)
	}
	if r.byte() != opEnd {
		unsupported("a constant expression of several instructions")
	}
	w.bytes(opEnd)
}

func (m *module) readElements(r *reader) {
	const (
		inactive    = 1 << iota // passive or declarative
		withTable               // if active, it names its table
		expressions             // its items are expressions, not function indices
	)
	m.elements = int(r.count(limitKeptSegments))
	var total uint64
	for range m.elements {
		w := m.out[sectionElement].add()
		flags := r.u32()
		if flags > inactive|withTable|expressions {
			refuse("malformed module: element segment of kind %d", flags)
		}
		w.u32(flags)
		room := int64(limitElements.most)
		if flags&inactive == 0 {
			room = m.placeElements(r, w, flags&withTable != 0)
		}
		switch {
		case flags&(inactive|withTable) == 0: // The type is implied.
		case flags&expressions != 0:
			w.bytes(r.referenceType())
		case r.byte() == 0:
			w.bytes(0)
		default:
			refuse("malformed module: an element segment holds something other than functions")
		}
		items := r.count(limitElements)
		if int64(items) > room { // The engine would leave out this segment and those after it, and go on.
			refuse("invalid module: an element segment lies outside its table")
		}
		total += uint64(items)
		limitElements.check(total)
		w.u32(items)
		for range items {
			if flags&expressions != 0 {
				m.constant(r, w)
			} else {
				w.u32(m.function(r))
			}
		}
	}
}

// placeElements rewrites the table and offset of an active segment, and gives how many elements fit there.
func (m *module) placeElements(r *reader, w *writer, namesTable bool) int64 {
	table := &reader{[]byte{0}}
	if namesTable {
		table = r
	}
	index, offset := table.index("table", len(m.tables)), r.offset()
	if namesTable {
		w.u32(index)
	}
	w.i32(int32(offset))
	w.bytes(opEnd)
	return int64(m.tables[index]) - int64(offset)
}

// offset reads the place of an active segment.
func (r *reader) offset() uint32 {
	if r.byte() != opI32Const {
		unsupported("a segment whose place is not a number")
	}
	offset := uint32(r.signed(32))
	if r.byte() != opEnd {
		unsupported("a constant expression of several instructions")
	}
	return offset
}

func (m *module) readDataCount(r *reader) { m.dataCount, m.countsData = int(r.u32()), true }

// readData takes the active segments out of the module, so that a new instance
// leaves alone the snapshot that its memory starts as. If code names segments,
// each active one leaves an empty one behind, as if it had been dropped.
func (m *module) readData(r *reader) {
	const (
		active = iota
		passive
		activeWithMemory
	)
	count := r.count(limitSegments)
	if m.namesData {
		limitKeptSegments.check(uint64(count))
	}
	if m.countsData && int(count) != m.dataCount {
		refuse("malformed module: it counts %d data segments, and has %d", m.dataCount, count)
	}
	for range count {
		var kept []byte
		switch kind := r.u32(); kind {
		case passive:
			kept = r.vector()
		case activeWithMemory:
			r.index("memory", m.memories)
			fallthrough
		case active:
			m.Data = append(m.Data, m.activeSegment(r))
		default:
			refuse("malformed module: data segment of kind %d", kind)
		}
		if m.namesData {
			w := m.out[sectionData].add()
			w.u32(passive)
			w.vector(kept)
		}
	}
}

func (m *module) activeSegment(r *reader) Segment {
	offset, data := r.offset(), r.vector()
	if m.memories == 0 || uint64(offset)+uint64(len(data)) > uint64(m.MinPages)*PageSize {
		refuse("invalid module: a data segment lies outside its memory")
	}
	return Segment{offset, data}
}
