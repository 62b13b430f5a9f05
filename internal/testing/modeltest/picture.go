package modeltest

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/png"
	"math/rand/v2"
)

// Noise returns a PNG that does not compress, so it takes three bytes a pixel.
func Noise(width, height int) []byte {
	picture := image.NewNRGBA(image.Rect(0, 0, width, height))
	_, _ = rand.NewChaCha8([32]byte{}).Read(picture.Pix) // it never fails
	for i := 3; i < len(picture.Pix); i += 4 {
		picture.Pix[i] = 0xff
	}
	var encoded bytes.Buffer
	_ = (&png.Encoder{CompressionLevel: png.NoCompression}).Encode(&encoded, picture) // nor does a buffer
	return encoded.Bytes()
}

// PictureURL returns a data URL that calls data a PNG.
func PictureURL(data []byte) string {
	return "data:image/png;base64," + base64.StdEncoding.EncodeToString(data)
}
