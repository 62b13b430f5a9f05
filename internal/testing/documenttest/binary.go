package documenttest

import (
	"encoding/binary"
	"slices"
	"unicode/utf16"
)

// Pack writes numbers of a fixed size, and slices of them, in little-endian order. An int takes
// two bytes, and a string is UTF-16.
func Pack(values ...any) (packed []byte) {
	for _, value := range values {
		switch v := value.(type) {
		case int:
			value = uint16(v)
		case string:
			value = utf16.Encode([]rune(v))
		}
		var err error
		if packed, err = binary.Append(packed, binary.LittleEndian, value); err != nil {
			panic(err)
		}
	}
	return packed
}

// XlsRecord is a record of an xls file.
func XlsRecord(kind int, values ...any) []byte {
	data := Pack(values...)
	return Pack(kind, len(data), data)
}

// XlsStream is the stream of a workbook that has one sheet, named S, from the records of the
// workbook as a whole and those of the sheet. The version is 0x600 for Excel 97, or 0x500.
func XlsStream(version int, globals, sheet [][]byte) []byte {
	name := []byte{1, 'S'}
	if version == 0x600 {
		name = []byte{1, 0, 'S'}
	}
	begin := func(kind int) []byte { return XlsRecord(0x809, version, kind, make([]byte, 12)) }
	start, end := slices.Concat(begin(5), slices.Concat(globals...)), XlsRecord(0x0A)
	entry := func(offset int) []byte { return XlsRecord(0x85, uint32(offset), 0, name) }
	return slices.Concat(start, entry(len(start)+len(entry(0))+len(end)), end, begin(0x10), slices.Concat(sheet...), end)
}

// Compound is a compound file with one stream, of up to 63 KiB.
func Compound(name string, stream []byte) []byte {
	const sector, free, last, ofTable = 512, ^uint32(0), ^uint32(1), ^uint32(2)
	// A stream of under 4 KiB would go in a table of its own.
	sectors := max(len(stream)/sector+1, 8)
	stream = append(slices.Clone(stream), make([]byte, sectors*sector-len(stream))...)

	header := Pack([]byte("\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1"), make([]byte, 16), 0x3E, 3, 0xFFFE, 9, 6, make([]byte, 10),
		[]uint32{1, 1, 0, 4096, last, 0, last, 0, 0}, slices.Repeat([]uint32{free}, 108))
	table := append([]uint32{ofTable, last}, slices.Repeat([]uint32{free}, sector/4-2)...)
	for i := range sectors {
		table[2+i] = uint32(3 + i)
	}
	table[1+sectors] = last
	entry := func(name string, kind byte, child, start uint32, size int) []byte {
		return Pack(name, make([]byte, 64-2*len(name)), 2*len(name)+2, kind, byte(1), free, free, child, make([]byte, 36), start, uint64(size))
	}
	unused := Pack(make([]byte, 68), free, free, free, make([]byte, 48))
	return Pack(header, table, entry("Root Entry", 5, 1, last, 0), entry(name, 2, free, 2, len(stream)), unused, unused, stream)
}

// XlsbRecord is a record of an xlsb file. A string has its length before it.
func XlsbRecord(kind int, values ...any) string {
	var data []byte
	for _, value := range values {
		if text, isText := value.(string); isText {
			data = append(data, Pack(uint32(len(Pack(text))/2))...)
		}
		data = append(data, Pack(value)...)
	}
	return string(append(binary.AppendUvarint(binary.AppendUvarint(nil, uint64(kind)), uint64(len(data))), data...))
}
