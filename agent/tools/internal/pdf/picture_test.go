package pdf

import (
	"bytes"
	"errors"
	"image"
	"image/color"
	"io"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/testing/documenttest"
)

func TestPictures(t *testing.T) {
	r := open(t, time.Minute)
	draw := func(file []byte, number int) (Page, error) {
		return r.Page(t.Context(), agent.ThreadKey{UserID: "user"}, io.NewSectionReader(bytes.NewReader(file), 0, int64(len(file))), number)
	}
	drawn := func(t *testing.T, file []byte, number int) (Page, image.Image) {
		t.Helper()
		page, err := draw(file, number)
		if err != nil {
			t.Fatal(err)
		}
		picture, format, err := image.Decode(bytes.NewReader(page.Image))
		if err != nil || "image/"+format != page.MediaType || picture.Bounds() != image.Rect(0, 0, page.Width, page.Height) {
			t.Fatalf("a %s of %d by %d: %v", page.MediaType, page.Width, page.Height, err)
		}
		return page, picture
	}
	inked := func(picture image.Image) (all image.Rectangle) {
		for y := range picture.Bounds().Dy() {
			for x := range picture.Bounds().Dx() {
				if red, _, _, _ := picture.At(x, y).RGBA(); red < 0x8000 {
					all = all.Union(image.Rect(x, y, x+1, y+1))
				}
			}
		}
		return all
	}
	const content = "1 0 0 rg 0 0 100 100 re f 0 g BT /H 20 Tf 306 396 Td (HI) Tj ET"
	// The file's index is then wrong, which PDFium repairs.
	withBox := func(box string) []byte {
		return bytes.Replace(documenttest.Drawn(content, ""), []byte("[0 0 612 792]"), []byte(box), 1)
	}

	t.Run("a page keeps its colours, and its text lies where its ink does", func(t *testing.T) {
		page, picture := drawn(t, documenttest.Drawn(content, ""), 1)
		if got := color.RGBAModel.Convert(picture.At(5, page.Height-5)); got != (color.RGBA{R: 255, A: 255}) {
			t.Errorf("the red square is %v", got)
		}
		if want := []Run{{Text: "HI", X: []int{700, 733}, Y: []int{906, 906}, Size: 46}}; !reflect.DeepEqual(page.Runs, want) {
			t.Errorf("the runs are %+v", page.Runs)
		}
		if ink := inked(picture); ink.Empty() || !ink.In(image.Rect(700, 860, 750, 908)) {
			t.Errorf("the ink is at %v", ink)
		}
	})
	t.Run("a turned page is shown turned", func(t *testing.T) {
		page, _ := drawn(t, withBox("[0 0 612 792] /Rotate 90"), 1)
		if run := page.Runs[0]; page.Height != 1082 || run.Angle != 90 || run.X[0] != 700 || run.Y[0] != 541 {
			t.Errorf("the height is %d, and the run %+v", page.Height, run)
		}
	})
	t.Run("Chinese whose font is not in the file is left for the viewer to draw", func(t *testing.T) {
		page, picture := drawn(t, documenttest.PDF("One", "第一季度"), 2)
		if run := page.Runs[0]; page.Pages != 2 || run.Text != "第一季度" || run.Colour != "#000000ff" || !inked(picture).Empty() {
			t.Errorf("%d pages, the run %+v, ink at %v", page.Pages, run, inked(picture))
		}
	})
	t.Run("no shape of page makes a large picture", func(t *testing.T) {
		for _, box := range []string{"[0 0 1 14400]", "[0 0 14400 1]", "[0 0 300 3000]"} {
			if page, _ := drawn(t, withBox(box), 1); page.Width*page.Height > maxPixels+maxSide || page.Height > maxSide {
				t.Errorf("%s is %d by %d", box, page.Width, page.Height)
			}
		}
	})
	t.Run("what cannot be drawn says why", func(t *testing.T) {
		for _, number := range []int{0, 2, 1<<32 + 1} {
			if _, err := draw(documenttest.PDF("One"), number); !errors.Is(err, ErrNoPage) {
				t.Errorf("page %d: %v", number, err)
			}
		}
		if _, err := draw([]byte("plain text"), 1); err == nil || !strings.Contains(err.Error(), "damaged") {
			t.Error(err)
		}
	})
}
