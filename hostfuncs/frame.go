package hostfuncs

import "encoding/binary"

// appendFrame adds a byte string to a list: a little-endian uint32 length, then the bytes.
func appendFrame[T string | []byte](list []byte, frame T) []byte {
	return append(binary.LittleEndian.AppendUint32(list, uint32(len(frame))), frame...)
}

// cutFrame takes the first byte string off a list, if it is whole.
func cutFrame(list []byte) (frame, rest []byte, ok bool) {
	if len(list) < 4 || uint64(binary.LittleEndian.Uint32(list)) > uint64(len(list)-4) {
		return nil, nil, false
	}
	end := 4 + int(binary.LittleEndian.Uint32(list))
	return list[4:end], list[end:], true
}
