package sandbox

import "github.com/deerflow-wasm/deerflow/runtime/internal/prepare"

// image is a module's memory before anything has run: size bytes, which are zero
// outside its segments.
type image struct {
	size     int
	segments []prepare.Segment
}

// newImage copies the data out of the module, joining neighbours: Go emits tens
// of thousands of segments, a few zeros apart.
func newImage(prepared *prepare.Prepared) image {
	const widestGap = 64
	im := image{size: int(prepared.MinPages) * prepare.PageSize}
	written := 0 // Nothing at or past this has been written, so a gap there may be zeroed.
	for _, s := range prepared.Data {
		offset := int(s.Offset)
		var last *prepare.Segment
		if n := len(im.segments); n > 0 {
			last = &im.segments[n-1]
		}
		if gap := offset - written; last != nil && int(last.Offset)+len(last.Bytes) == written && 0 <= gap && gap <= widestGap {
			last.Bytes = append(append(last.Bytes, make([]byte, gap)...), s.Bytes...)
		} else {
			im.segments = append(im.segments, prepare.Segment{Offset: s.Offset, Bytes: append([]byte(nil), s.Bytes...)})
		}
		written = max(written, offset+len(s.Bytes))
	}
	return im
}

func (im image) bytes() []byte {
	memory := make([]byte, im.size)
	for _, s := range im.segments {
		copy(memory[s.Offset:], s.Bytes)
	}
	return memory
}
