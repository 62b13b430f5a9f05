package bc

import (
	"fmt"
	"math/big"
	"slices"
	"strings"
)

// number is units divided by ten to the power of scale. It is never changed.
type number struct {
	units *big.Int
	scale int
}

func whole(n int) number { return number{big.NewInt(int64(n)), 0} }

func tenTo(n int) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil) }

// at cuts off or adds decimals. Like every operation of bc, it rounds toward zero.
func (a number) at(scale int) number {
	switch {
	case scale > a.scale:
		return number{new(big.Int).Mul(a.units, tenTo(scale-a.scale)), scale}
	case scale < a.scale:
		return number{new(big.Int).Quo(a.units, tenTo(a.scale-scale)), scale}
	}
	return a
}

func (a number) sign() int   { return a.units.Sign() }
func (a number) neg() number { return number{new(big.Int).Neg(a.units), a.scale} }

func (a number) add(b number) number {
	scale := max(a.scale, b.scale)
	return number{new(big.Int).Add(a.at(scale).units, b.at(scale).units), scale}
}

func (a number) sub(b number) number { return a.add(b.neg()) }

// mul is exact.
func (a number) mul(b number) number {
	return number{new(big.Int).Mul(a.units, b.units), a.scale + b.scale}
}

func (a number) div(b number, scale int) number {
	return number{new(big.Int).Quo(a.at(scale+b.scale).units, b.units), scale}
}

func (a number) sqrt(scale int) number {
	return number{new(big.Int).Sqrt(a.at(2 * scale).units), scale}
}

// digits is about how many the number has, on both sides of the point.
func (a number) digits() int { return max(a.units.BitLen()*30103/100000, a.scale) }

// parseNumber takes a digit that is too large for the base as the largest, unless it is alone.
func parseNumber(text string, base int) number {
	integer, fraction, _ := strings.Cut(text, ".")
	largest := "0123456789ABCDEF"[base-1]
	if len(text) == 1 {
		base, largest = 16, 'F'
	}
	read := func(digits string) number {
		n, _ := new(big.Int).SetString("0"+strings.Map(func(digit rune) rune { return min(digit, rune(largest)) }, digits), base)
		return number{n, 0}
	}
	divisor := new(big.Int).Exp(big.NewInt(int64(base)), big.NewInt(int64(len(fraction))), nil)
	return read(integer).add(read(fraction).div(number{divisor, 0}, len(fraction)))
}

// text has no zero before the point. In a base over 16, each digit is a decimal number.
func (a number) text(base int) string {
	switch {
	case a.sign() == 0:
		return "0"
	case a.sign() < 0:
		return "-" + a.neg().text(base)
	}
	integer, radix := a.at(0), whole(base)
	digit := func(n number) string {
		if base > 16 {
			return fmt.Sprintf(" %0*d", len(fmt.Sprint(base-1)), n.units)
		}
		return strings.ToUpper(n.units.Text(base))
	}
	var digits []string
	for rest := integer; rest.sign() > 0; rest = rest.div(radix, 0) {
		if base <= 16 {
			digits = []string{digit(rest)}
			break
		}
		digits = append(digits, digit(rest.sub(rest.div(radix, 0).mul(radix))))
	}
	slices.Reverse(digits)
	fraction := a.sub(integer)
	if a.scale == 0 {
		return strings.Join(digits, "")
	} else if base == 10 {
		decimals := fraction.units.String()
		return strings.Join(digits, "") + "." + strings.Repeat("0", a.scale-len(decimals)) + decimals
	}
	var places strings.Builder
	for place, enough := whole(1), tenTo(a.scale); place.units.Cmp(enough) < 0; place = place.mul(radix) {
		fraction = fraction.mul(radix)
		places.WriteString(digit(fraction.at(0)))
		fraction = fraction.sub(fraction.at(0))
	}
	return strings.Join(digits, "") + "." + strings.TrimPrefix(places.String(), " ")
}
