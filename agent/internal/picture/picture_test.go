package picture_test

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"image"
	"image/jpeg"
	"slices"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/agent/internal/picture"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
)

func photograph(t *testing.T, width, height int) []byte {
	var encoded bytes.Buffer
	if err := jpeg.Encode(&encoded, image.NewGray(image.Rect(0, 0, width, height)), nil); err != nil {
		t.Fatal(err)
	}
	return encoded.Bytes()
}

// turned adds the EXIF tag by which a phone says that it was held upright.
func turned(photo []byte) []byte {
	const exif = "\xff\xe1\x00\x22Exif\x00\x00MM\x00\x2a\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00\x06\x00\x00\x00\x00\x00\x00"
	return slices.Concat(photo[:2], []byte(exif), photo[2:])
}

// claiming rewrites the size in a PNG's header.
func claiming(side uint32) []byte {
	data := modeltest.Noise(1, 1)
	binary.BigEndian.PutUint32(data[16:], side)
	binary.BigEndian.PutUint32(data[20:], side)
	binary.BigEndian.PutUint32(data[29:], crc32.ChecksumIEEE(data[12:29]))
	return data
}

func TestAPictureIsBroughtWithinTheLimitsOrSaysWhyNot(t *testing.T) {
	for want, data := range map[string][]byte{
		"png 30x20":                          modeltest.Noise(30, 20),
		"jpeg 30x20":                         photograph(t, 30, 20), // which its URL calls a PNG
		"png 10x2000":                        modeltest.Noise(45, 9000),
		"jpeg 1300x1300":                     modeltest.Noise(1300, 1300),
		"jpeg 100x2000":                      turned(photograph(t, 4000, 200)),
		"it has more than 52 million pixels": claiming(60_000),
		"it is damaged":                      claiming(3000),
		"it is not a PNG":                    []byte("<svg/>"),
	} {
		url, err := picture.Fit(t.Context(), modeltest.PictureURL(data))
		got := fmt.Sprint(err)
		if prefix, encoded, _ := strings.Cut(url, ";base64,"); err == nil {
			size, format, _ := image.DecodeConfig(base64.NewDecoder(base64.StdEncoding, strings.NewReader(encoded)))
			got = fmt.Sprintf("%s %dx%d", format, size.Width, size.Height)
			if prefix != "data:image/"+format || len(encoded) > 5_000_000 {
				t.Errorf("%s is %d bytes of %s", got, len(encoded), prefix)
			}
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
