// Package picture brings a picture within the limits of every large provider.
package picture

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"image"
	"image/color"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/disintegration/imaging"
	_ "golang.org/x/image/webp" // so that image.Decode knows it
)

const (
	// maxSide is Anthropic's limit in a request of more than 20 pictures. Providers scale a
	// larger picture to about this themselves, so little is lost.
	maxSide = 2000
	// maxBytes makes 5 MB of base64, which is the least that a large provider takes.
	maxBytes = 3_700_000
	// maxPixels bounds the memory that decoding takes. It admits a phone's 50-megapixel photograph.
	maxPixels = 52_000_000
)

// The text of every error completes "the picture was left out, because".
var (
	errFormat  = errors.New("it is not a PNG, JPEG, GIF or WebP picture in base64")
	errDamaged = errors.New("it is damaged")
	errPixels  = fmt.Errorf("it has more than %d million pixels", maxPixels/1_000_000)
)

// Fit takes a data URL, and returns one of at most 2,000 pixels a side and 5 MB, whose media type
// is true to its content. A picture that is all that already keeps its bytes.
func Fit(ctx context.Context, url string) (string, error) {
	prefix, encoded, _ := strings.Cut(url, ";base64,")
	open := func() io.Reader { return base64.NewDecoder(base64.StdEncoding, strings.NewReader(encoded)) }
	head, _ := io.ReadAll(io.LimitReader(open(), 512)) // what fails to decode is of no known type
	mediaType := http.DetectContentType(head)
	if !strings.HasPrefix(prefix, "data:") || !slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, mediaType) {
		return "", errFormat
	}
	size, _, err := image.DecodeConfig(open())
	switch small := base64.StdEncoding.DecodedLen(len(encoded)) <= maxBytes && max(size.Width, size.Height) <= maxSide; {
	case small && prefix == "data:"+mediaType:
		return url, nil // even if we can't read it, the provider may
	case small:
		return "data:" + mediaType + ";base64," + encoded, nil
	case err != nil:
		return "", errDamaged
	case int64(size.Width)*int64(size.Height) > maxPixels:
		return "", errPixels
	}
	return scaled.get(ctx, url, func() (string, error) { return scale(open(), mediaType != "image/jpeg") })
}

// scale keeps a drawing or a screenshot lossless if it then fits, since JPEG blurs small text.
func scale(data io.Reader, lossless bool) (string, error) {
	whole, err := imaging.Decode(data, imaging.AutoOrientation(true))
	if err != nil {
		return "", errDamaged
	}
	small := imaging.Fit(whole, maxSide, maxSide, imaging.CatmullRom)
	var out bytes.Buffer
	if lossless && imaging.Encode(&out, small, imaging.PNG) == nil && out.Len() <= maxBytes {
		return "data:image/png;base64," + base64.StdEncoding.EncodeToString(out.Bytes()), nil
	}
	opaque := imaging.Overlay(imaging.New(small.Rect.Dx(), small.Rect.Dy(), color.White), small, image.Point{}, 1)
	for _, quality := range []int{85, 50} { // the second is enough even for noise
		out.Reset()
		if err := imaging.Encode(&out, opaque, imaging.JPEG, imaging.JPEGQuality(quality)); err != nil {
			return "", errDamaged
		}
		if out.Len() <= maxBytes {
			break
		}
	}
	return "data:image/jpeg;base64," + base64.StdEncoding.EncodeToString(out.Bytes()), nil
}
