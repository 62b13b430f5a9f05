package yamlfile

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// Size is a positive number of bytes, with or without a unit.
type Size int64

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Size) UnmarshalText(text []byte) error {
	bytes, err := humanize.ParseBytes(string(text))
	// The library drops commas, and would read 1,5GiB as 15.
	if err != nil || bytes == 0 || bytes > 1<<50 || strings.Contains(string(text), ",") {
		return errors.New("expected a size above zero, such as 128MiB")
	}
	*s = Size(bytes)
	return nil
}

// Duration is a positive time. A bare number is seconds, as everywhere in
// DeerFlow's settings.
type Duration time.Duration

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	written := strings.ReplaceAll(string(text), " ", "")
	if _, isNumber := parseNumber(written); isNumber {
		written += "s"
	}
	if days, isDays := parseNumber(strings.TrimSuffix(written, "d")); isDays {
		written = strconv.FormatFloat(days*24, 'f', -1, 64) + "h"
	}
	parsed, err := time.ParseDuration(written)
	if err != nil || parsed <= 0 {
		return errors.New("expected a time above zero, such as 30s or 2m")
	}
	*d = Duration(parsed)
	return nil
}

// ParseDuration reads a time as the file would have it.
func ParseDuration(text string) (time.Duration, error) {
	var d Duration
	err := d.UnmarshalText([]byte(text))
	return time.Duration(d), err
}

// Count is a whole number above zero.
type Count int

// UnmarshalText implements encoding.TextUnmarshaler.
func (c *Count) UnmarshalText(text []byte) error {
	number, ok := parseNumber(string(text))
	if !ok || number < 1 || number > math.MaxInt32 || number != math.Trunc(number) {
		return errors.New("expected a whole number above zero")
	}
	*c = Count(number)
	return nil
}
