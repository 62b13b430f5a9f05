package guestbuild

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"net/url"
	"strings"
)

const base64Digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"

var errSourceMap = errors.New("the source map is malformed")

// lineTable turns a source map into the two files that pdk/typescript/errors.ts describes. A guest can
// search them at once, where decoding the map would take it longer than the call that failed.
func lineTable(sourceMap []byte) (lines, files []byte, err error) {
	var m struct {
		Sources  []string
		Mappings string
	}
	if err := json.Unmarshal(sourceMap, &m); err != nil {
		return nil, nil, err
	}
	for i, name := range m.Sources {
		if name == "<stdin>" || strings.HasPrefix(name, scriptKit+":") {
			m.Sources[i] = ""
		} else if plain, err := url.PathUnescape(name); err == nil { // A source map names files by URL.
			m.Sources[i] = plain
		}
	}
	file, line, first := 0, 0, true
	for row, segments := range strings.Split(m.Mappings, ";") {
		column := 0
		for segment := range strings.SplitSeq(segments, ",") {
			deltas, err := decodeVLQ(segment)
			if err != nil {
				return nil, nil, err
			}
			if len(deltas) > 0 {
				column += deltas[0]
			}
			if len(deltas) < 4 || !first && deltas[1] == 0 && deltas[2] == 0 {
				continue
			}
			file, line, first = file+deltas[1], line+deltas[2], false
			for _, n := range []int{row + 1, column + 1, file, line + 1} {
				lines = binary.LittleEndian.AppendUint32(lines, uint32(n))
			}
		}
	}
	files, err = json.Marshal(m.Sources)
	return lines, files, err
}

// decodeVLQ reads numbers of five bits to a digit, the lowest first. A number's lowest bit is its sign.
func decodeVLQ(segment string) (numbers []int, err error) {
	value, shift := 0, 0
	for i := range len(segment) {
		digit := strings.IndexByte(base64Digits, segment[i])
		if digit < 0 || shift > 30 {
			return nil, errSourceMap
		}
		value |= digit & 31 << shift
		shift += 5
		if digit < 32 {
			numbers = append(numbers, value>>1*(1-value&1*2))
			value, shift = 0, 0
		}
	}
	if shift > 0 {
		return nil, errSourceMap
	}
	return numbers, nil
}
