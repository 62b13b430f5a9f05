package pdf

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"unicode/utf16"
	_ "unsafe" // for go:linkname

	_ "github.com/klippa-app/go-pdfium/webassembly" // which embeds the module

	"github.com/deerflow-wasm/deerflow/internal/internalapi"
)

// module is PDFium as go-pdfium builds it. That package runs it only in an engine of its own,
// and has no exported name for the bytes.
//
//go:linkname module github.com/klippa-app/go-pdfium/internal/pdfium_wasm.Module
var module []byte

// stubs are the module's imports besides WASI. All but the first serve callbacks, and we register none.
var stubs = map[string]string{
	"emscripten_notify_memory_growth": "i:",

	"FPDF_FILEACCESS_CB": "iiii:i", "FPDF_FILEWRITE_CB": "iii:i", "FSDK_SetLocaltimeFunction_CB": "i:i", "FSDK_SetTimeFunction_CB": ":l",
	"FX_DOWNLOADHINTS_ADD_SEGMENT_CB": "iii:", "FX_FILEAVAIL_IS_DATA_AVAILABLE_CB": "iii:i",
	"IFSDK_PAUSE_NeedToPauseNow_CB": "i:i", "UNSUPPORT_INFO_HANDLER_CB": "ii:", "FPDF_FORMFILLINFO_Release_CB": "i:",

	"FPDF_FORMFILLINFO_FFI_DoGoToAction_CB": "iiiii:", "FPDF_FORMFILLINFO_FFI_DoURIAction_CB": "ii:",
	"FPDF_FORMFILLINFO_FFI_ExecuteNamedAction_CB": "ii:", "FPDF_FORMFILLINFO_FFI_GetCurrentPage_CB": "ii:i",
	"FPDF_FORMFILLINFO_FFI_GetLocalTime_CB": "ii:", "FPDF_FORMFILLINFO_FFI_GetPage_CB": "iii:i",
	"FPDF_FORMFILLINFO_FFI_GetRotation_CB": "ii:i", "FPDF_FORMFILLINFO_FFI_Invalidate_CB": "iidddd:",
	"FPDF_FORMFILLINFO_FFI_KillTimer_CB": "ii:", "FPDF_FORMFILLINFO_FFI_OnChange_CB": "i:",
	"FPDF_FORMFILLINFO_FFI_OutputSelectedRect_CB": "iidddd:", "FPDF_FORMFILLINFO_FFI_SetCursor_CB": "ii:",
	"FPDF_FORMFILLINFO_FFI_SetTextFieldFocus_CB": "iiii:", "FPDF_FORMFILLINFO_FFI_SetTimer_CB": "iii:i",
}

// pointer is an address in the module's memory, such as one of PDFium's handles. 0 is none.
type pointer = int

// pdfium calls the C functions of PDFium's public headers. PDFium reports a property that is absent
// as a failure, so a failure gives a zero value. So does every call once err is set.
type pdfium struct {
	instance internalapi.Instance
	err      error   // why the instance can't go on
	scratch  pointer // room for any one struct
}

const scratchSize = 32

func (p *pdfium) run(function string, args []int) (result uint64) {
	if p.err != nil {
		return 0
	}
	words := make([]uint64, len(args))
	for i, arg := range args {
		words[i] = uint64(uint32(arg))
	}
	result, p.err = p.instance.Run(function, words...)
	return result
}

// call gives an int, a boolean or a pointer. The limit on memory keeps those positive.
func (p *pdfium) call(function string, args ...int) int { return int(int32(p.run(function, args))) }

func (p *pdfium) double(function string, args ...int) float64 {
	return math.Float64frombits(p.run(function, args))
}

// bytes is valid until the next call.
func (p *pdfium) bytes(at pointer, length int) (memory []byte) {
	if p.err == nil {
		memory, p.err = p.instance.Bytes(uint64(at), uint64(length))
	}
	return memory
}

// alloc gives zeroed memory.
func (p *pdfium) alloc(size int) pointer {
	at := p.call("calloc", max(size, 1), 1)
	if at == 0 && p.err == nil {
		p.err = p.instance.OutOfMemory()
	}
	return at
}

// floats calls a function that fills scratch with floats, and reports success.
func (p *pdfium) floats(function string, args ...int) (values [scratchSize / 4]float64) {
	if p.call(function, args...) == 0 {
		return values
	}
	for i, memory := 0, p.bytes(p.scratch, scratchSize); i < len(memory)/4; i++ {
		values[i] = float64(math.Float32frombits(binary.LittleEndian.Uint32(memory[4*i:])))
	}
	return values
}

// rect calls a function that fills an FS_RECTF, whose order is left, top, right and bottom.
func (p *pdfium) rect(function string, args ...int) box {
	r := p.floats(function, append(args, p.scratch)...)
	return around(point{r[0], r[3]}, point{r[2], r[1]})
}

// matrix calls a function that fills an FS_MATRIX.
func (p *pdfium) matrix(function string, args ...int) matrix {
	m := p.floats(function, append(args, p.scratch)...)
	return matrix{m[0], m[1], m[2], m[3], m[4], m[5]}
}

// filled gives what fill writes to a buffer. Asked with none, fill gives the size that it needs.
func (p *pdfium) filled(fill func(buffer pointer, size int) int) []byte {
	size := min(fill(0, 0), 2*maxTextBytes+2)
	if size <= 0 {
		return nil
	}
	buffer := p.alloc(size)
	defer p.call("free", buffer)
	if fill(buffer, size) > size && p.err == nil {
		p.err = errTooLarge
	}
	return slices.Clone(p.bytes(buffer, size))
}

// wide calls a function whose last parameters are a buffer for UTF-16 and its size.
func (p *pdfium) wide(function string, args ...int) string {
	return decode(p.filled(func(buffer pointer, size int) int { return p.call(function, append(args, buffer, size)...) }))
}

// decode reads UTF-16, and drops its terminator.
func decode(text []byte) string {
	units := make([]uint16, len(text)/2)
	for i := range units {
		units[i] = binary.LittleEndian.Uint16(text[2*i:])
	}
	return narrow([]byte(string(utf16.Decode(units))))
}

func narrow(text []byte) string { return strings.TrimSuffix(string(text), "\x00") }

// key puts the name of a dictionary's entry in scratch.
func (p *pdfium) key(name string) pointer {
	copy(p.bytes(p.scratch, scratchSize), name+"\x00")
	return p.scratch
}
