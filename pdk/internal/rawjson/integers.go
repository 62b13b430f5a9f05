package rawjson

import (
	"bytes"
	"strconv"
	"strings"
)

// maxDigits is the length of the largest 64-bit integer.
const maxDigits = 20

// Integer writes a valid number whose value is whole, such as 5.0 or 1e2, as digits alone. It
// works on the text, so nothing is rounded. Any other number, and one that is too long for 64
// bits, is returned as it is.
func Integer(number []byte) []byte {
	if !bytes.ContainsAny(number, ".eE") {
		return number
	}
	unsigned, negative := strings.CutPrefix(string(number), "-")
	mantissa, power := unsigned, "0"
	if e := strings.IndexAny(unsigned, "eE"); e >= 0 {
		mantissa, power = unsigned[:e], unsigned[e+1:]
	}
	whole, fraction, _ := strings.Cut(mantissa, ".")
	digits := strings.TrimLeft(whole+fraction, "0")
	if digits == "" {
		return []byte("0")
	}
	exponent, err := strconv.ParseInt(power, 10, 16)
	significant := strings.TrimRight(digits, "0")
	zeros := int(exponent) - len(fraction) + len(digits) - len(significant)
	if err != nil || zeros < 0 || len(significant)+zeros > maxDigits {
		return number
	}
	if negative {
		significant = "-" + significant
	}
	return []byte(significant + strings.Repeat("0", zeros))
}

// Integers returns a copy of a valid value in which each number has been through [Integer].
func Integers(value []byte) []byte {
	out := make([]byte, 0, len(value))
	for start, end := 0, 1; start < len(value); start, end = end, end+1 {
		switch first := value[start]; {
		case first == '"':
			end = closingQuote(value, start) + 1
		case first == '-' || '0' <= first && first <= '9':
			end = len(value) - len(bytes.TrimLeft(value[start:], "0123456789+-.eE"))
			out = append(out, Integer(value[start:end])...)
			continue
		}
		out = append(out, value[start:end]...)
	}
	return out
}
