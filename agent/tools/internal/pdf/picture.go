package pdf

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/jpeg"
	"image/png"
	"io"
	"math"
	"unicode"
	"unicode/utf16"

	"github.com/klippa-app/go-pdfium/enums"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/internalapi"
	"github.com/deerflow-wasm/deerflow/runtime"
)

const (
	// pictureWidth is sharp in a preview on a screen of twice the density.
	pictureWidth = 1400
	maxPixels    = 4 << 20
	maxSide      = 8192
	// maxPNGBytes is passed by photographs and scans, which JPEG suits better.
	maxPNGBytes = 600 << 10
)

// ErrNoPage means that a file has no page of that number.
var ErrNoPage = errors.New("it has no such page")

// Page is a picture of one page, with its text. Places and sizes are in the picture's pixels.
type Page struct {
	// Pages is how many the file has.
	Pages     int    `json:"pages"`
	Width     int    `json:"width"`
	Height    int    `json:"height"`
	MediaType string `json:"media_type"`
	Image     []byte `json:"image"`
	Runs      []Run  `json:"runs"`
}

// Run is text in one type. X and Y have the origin of each character.
type Run struct {
	Text string `json:"text"`
	X    []int  `json:"x"`
	Y    []int  `json:"y"`
	Size int    `json:"size"`
	// Angle is in degrees, clockwise.
	Angle int `json:"angle,omitempty"`
	// Colour is set if the picture lacks this text, so that the viewer must draw it. That is so for
	// a script such as Chinese whose font is not in the file, since the sandbox has only Latin fonts.
	Colour string `json:"colour,omitempty"`
}

// Page draws a page, of which the first is 1.
func (r *Reader) Page(ctx context.Context, thread agent.ThreadKey, file *io.SectionReader, number int) (Page, error) {
	j := &drawing{file: file, number: number}
	err := r.guest.Call(context.WithValue(ctx, jobKey{}, j), thread, "read", struct{}{}, &struct{}{})
	if errors.Is(err, runtime.ErrFailed) {
		return Page{}, errBadPage
	} else if err != nil {
		return Page{}, err
	}
	return j.page, j.refusal
}

var errBadPage = errors.New("this page is damaged, or too large to draw")

// drawing is the making of one Page.
type drawing struct {
	file    *io.SectionReader
	number  int
	page    Page
	refusal error
}

func (j *drawing) run(ctx context.Context, p pdfium) error {
	if err := internalapi.AccountOf(ctx).Reserve(ctx, hostMemory); err != nil {
		return err
	}
	d := &document{pdfium: p}
	if j.refusal = d.open(j.file); j.refusal == nil {
		j.page, j.refusal = d.draw(j.number)
	}
	return d.err
}

func (d *document) draw(number int) (out Page, err error) {
	out.Pages = d.call("FPDF_GetPageCount", d.handle)
	if number < 1 || number > out.Pages {
		return out, ErrNoPage
	}
	page := d.call("FPDF_LoadPage", d.handle, number-1)
	if page == 0 {
		return out, errBadPage
	}
	width, height := d.double("FPDF_GetPageWidth", page), d.double("FPDF_GetPageHeight", page)
	if !(width > 0 && height > 0 && width*height < math.MaxFloat32) {
		return out, errBadPage
	}
	scale := min(pictureWidth/width, maxSide/height, math.Sqrt(maxPixels/(width*height)))
	out.Width, out.Height = max(1, int(math.Round(width*scale))), max(1, int(math.Round(height*scale)))
	out.Runs = d.runs(page, d.toPicture(page, out.Width, out.Height))

	const white, withAnnotations, asRGB = -1, 0x01, 0x10
	bitmap := d.call("FPDFBitmap_Create", out.Width, out.Height, 0)
	if bitmap == 0 {
		return out, errBadPage
	}
	d.call("FPDFBitmap_FillRect", bitmap, 0, 0, out.Width, out.Height, white)
	d.call("FPDF_RenderPageBitmap", bitmap, page, 0, 0, out.Width, out.Height, 0, withAnnotations|asRGB)
	pixels := d.bytes(d.call("FPDFBitmap_GetBuffer", bitmap), 4*out.Width*out.Height)
	if d.err != nil {
		return out, d.err
	}
	for i := 3; i < len(pixels); i += 4 {
		pixels[i] = 0xFF // PDFium leaves the fourth byte undefined.
	}
	out.MediaType, out.Image, err = encode(&image.RGBA{Pix: pixels, Stride: 4 * out.Width, Rect: image.Rect(0, 0, out.Width, out.Height)})
	return out, err
}

func encode(picture image.Image) (mediaType string, data []byte, err error) {
	var packed bytes.Buffer
	err = (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&packed, picture)
	if err != nil || packed.Len() <= maxPNGBytes {
		return "image/png", packed.Bytes(), err
	}
	var lossy bytes.Buffer
	if err = jpeg.Encode(&lossy, picture, &jpeg.Options{Quality: 85}); lossy.Len() > packed.Len() {
		return "image/png", packed.Bytes(), err
	}
	return "image/jpeg", lossy.Bytes(), err
}

// toPicture gives the transformation from a page to its picture, which takes in its crop and its
// rotation. PDFium gives only the inverse in floating point, so that is found from three corners.
func (d *document) toPicture(page pointer, width, height int) matrix {
	onPage := func(x, y int) point {
		d.call("FPDF_DeviceToPage", page, 0, 0, width, height, 0, x, y, d.scratch, d.scratch+8)
		return d.scratchPoint()
	}
	origin, right, down := onPage(0, 0), onPage(width, 0), onPage(0, height)
	w, h := float64(width), float64(height)
	return matrix{(right.x - origin.x) / w, (right.y - origin.y) / w, (down.x - origin.x) / h, (down.y - origin.y) / h, origin.x, origin.y}.inverse()
}

// maxPlacedGlyphs bounds a Page's runs. It is about what a newspaper's page has.
const maxPlacedGlyphs = 50_000

// runs gives a page's text, and takes off the page what the viewer is to draw.
func (d *document) runs(page pointer, toPicture matrix) []Run {
	runs := []Run{}
	text := d.call("FPDFText_LoadPage", page)
	if text == 0 {
		return runs
	}
	count := min(d.call("FPDFText_CountChars", text), maxPlacedGlyphs)
	for i := 0; i < count && d.err == nil; {
		first, object := i, d.call("FPDFText_GetTextObject", text, i)
		var run Run
		var chars []rune
		// The spaces and line breaks that PDFium adds have no object.
		for ; i < count; i++ {
			if own := d.call("FPDFText_GetTextObject", text, i); own != 0 && own != object {
				break
			}
			char := rune(d.call("FPDFText_GetUnicode", text, i))
			if last := len(chars) - 1; last >= 0 && utf16.DecodeRune(chars[last], char) != unicode.ReplacementChar {
				chars[last] = utf16.DecodeRune(chars[last], char)
			} else if !unicode.IsControl(char) {
				at := toPicture.transform(d.origin(text, i))
				chars, run.X, run.Y = append(chars, char), append(run.X, pixel(at.x)), append(run.Y, pixel(at.y))
			}
		}
		if object == 0 || len(chars) == 0 {
			continue
		}
		m, size := d.matrix("FPDFText_GetMatrix", text, first), d.double("FPDFText_GetFontSize", text, first)
		along, up := toPicture.direction(point{m.a * size, m.b * size}), toPicture.direction(point{m.c * size, m.d * size})
		run.Text, run.Size, run.Angle = string(chars), pixel(math.Hypot(up.x, up.y)), pixel(math.Atan2(along.y, along.x)*180/math.Pi)
		if d.lacksGlyphs(object, chars) {
			run.Colour = d.colour(object)
			d.call("FPDFTextObj_SetTextRenderMode", object, int(enums.FPDF_TEXTRENDERMODE_INVISIBLE))
		}
		runs = append(runs, run)
	}
	return runs
}

// pixel rounds, and gives 0 for what is out of all range or is not a number.
func pixel(value float64) int {
	if !(math.Abs(value) < 1e6) {
		return 0
	}
	return int(math.Round(value))
}

func (d *document) lacksGlyphs(object pointer, chars []rune) bool {
	if d.call("FPDFFont_GetIsEmbedded", d.call("FPDFTextObj_GetFont", object)) == 1 ||
		enums.FPDF_TEXT_RENDERMODE(d.call("FPDFTextObj_GetTextRenderMode", object)) == enums.FPDF_TEXTRENDERMODE_INVISIBLE {
		return false
	}
	const lastLatin1, firstCJK, firstPrivate, lastPrivate = 0xFF, 0x2E80, 0xE000, 0xF8FF
	for _, char := range chars {
		if char > lastLatin1 && unicode.IsLetter(char) || char >= firstCJK && (char < firstPrivate || char > lastPrivate) && char != unicode.ReplacementChar {
			return true
		}
	}
	return false
}

func (d *document) colour(object pointer) string {
	if d.call("FPDFPageObj_GetFillColor", object, d.scratch, d.scratch+4, d.scratch+8, d.scratch+12) != 0 {
		if parts := d.bytes(d.scratch, 16); len(parts) == 16 {
			return fmt.Sprintf("#%02x%02x%02x%02x", parts[0], parts[4], parts[8], parts[12])
		}
	}
	return "#000000ff"
}
