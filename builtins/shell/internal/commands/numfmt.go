package commands

import (
	"cmp"
	"math/big"
	"regexp"
	"strings"

	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/cformat"
	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/proc"
)

const unitLetters = "KMGTPEZY"

var (
	unitBases    = map[string]int64{"none": 1, "auto": 1000, "si": 1000, "iec": 1024, "iec-i": 1024}
	scaledNumber = regexp.MustCompile(`^(-?(?:\d+|\d*\.(\d+)))(?:([KMGTPEZY])(i?))?$`)
	blankField   = regexp.MustCompile(`[ \t]*[^ \t]+`)
)

// scaler is the options of numfmt. It computes with exact fractions.
type scaler struct {
	*proc.Proc
	from, to, rounding, suffix string
	fromUnit, toUnit           int64
	// The number goes between before and after.
	format        cformat.Directive
	before, after string
}

func numfmt(p *proc.Proc) {
	o := p.Options("from= to= from-unit= to-unit= round= suffix= padding= format= field= d|delimiter= header? grouping")
	s := scaler{
		Proc: p, from: o.Get("from", "none"), to: o.Get("to", "none"), rounding: o.Get("round", "from-zero"), suffix: o.Get("suffix", ""),
		fromUnit: int64(scaled(p, o.Get("from-unit", "1"), "units")), toUnit: int64(scaled(p, o.Get("to-unit", "1"), "units")),
	}
	before, directive, _ := strings.Cut(o.Get("format", "%"+o.Get("padding", "")+"f"), "%")
	s.before = before
	s.format, s.after = cformat.Cut(directive, func() int { return 0 })
	if unitBases[s.from] == 0 || unitBases[s.to] == 0 || s.to == "auto" || s.fromUnit == 0 || s.toUnit == 0 {
		p.Fatalf(1, "a unit is one of none, si, iec and iec-i, or for --from auto; and a unit's size is not zero")
	} else if s.format.Verb != 'f' || strings.Trim(s.format.Flags, "-") != "" {
		p.Unsupported("the format '%s'", o.Get("format", ""))
	}
	lines, headers := o.Args, 0
	if len(lines) == 0 {
		lines = strings.Split(strings.TrimSuffix(p.ReadFile("-", 1), "\n"), "\n")
		lines = lines[:pick(len(lines) == 1 && lines[0] == "", 0, len(lines))]
		headers = pick(o.Has("header"), atoi(cmp.Or(o.Get("header", ""), "1")), 0)
	}
	selected, _ := selection(p, pick(o.Get("field", "1") == "-", "1-", o.Get("field", "1")), false)
	for i, line := range lines {
		if i >= headers {
			line = s.line(line, o.Get("d", ""), selected)
		}
		p.Print(line, "\n")
	}
}

// line converts some fields. With no delimiter, one that has blanks before it keeps its width.
func (s scaler) line(line, delimiter string, selected func(int) bool) string {
	fields := strings.Split(line, delimiter)
	if delimiter == "" {
		fields = blankField.FindAllString(line, -1)
	}
	for i, field := range fields {
		if delimiter == "" && i > 0 {
			field = field[1:]
		}
		fields[i] = field
		if !selected(i + 1) {
			continue
		}
		format, text := s.format, strings.TrimLeft(field, " \t")
		if format.Width == 0 && delimiter == "" && (i > 0 || text != field) {
			format.Width = len(field)
		}
		fields[i] = s.before + format.Pad(s.convert(strings.TrimSuffix(text, s.suffix))+s.suffix, 0) + s.after
	}
	return strings.Join(fields, cmp.Or(delimiter, " "))
}

func (s scaler) convert(text string) string {
	m := scaledNumber.FindStringSubmatch(text)
	switch {
	case m == nil || len(text) > 40:
		s.Fatalf(2, "invalid number: ‘%s’", text)
	case m[3] != "" && s.from == "none":
		s.Fatalf(2, "rejecting suffix in input: ‘%s’ (consider using --from)", text)
	case m[3] != "" && s.from != "auto" && (m[4] == "i") != (s.from == "iec-i"):
		s.Fatalf(2, "invalid suffix in input: ‘%s’", text)
	}
	n, _ := new(big.Rat).SetString(m[1]) // The pattern allows only a decimal.
	n.Mul(n, big.NewRat(s.fromUnit, s.toUnit))
	for range strings.Index(" "+unitLetters, cmp.Or(m[3], " ")) {
		n.Mul(n, big.NewRat(pick(m[4] == "i", 1024, unitBases[s.from]), 1))
	}
	decimals := s.format.Precision
	if s.to == "none" {
		decimals = pick(decimals >= 0, decimals, pick(m[3] == "", len(m[2]), 0))
		return s.round(n, decimals).FloatString(decimals)
	}
	base, power := big.NewRat(unitBases[s.to], 1), 0
	reaches := func(limit *big.Rat) bool { return new(big.Rat).Abs(n).Cmp(limit) >= 0 }
	for ; reaches(base); power++ {
		n.Quo(n, base)
	}
	ten := big.NewRat(10, 1)
	n = s.round(n, pick(decimals >= 0, min(decimals, 3*power), pick(reaches(ten), 0, 1)))
	if reaches(base) {
		n, power = n.Quo(n, base), power+1
	}
	if power > len(unitLetters) {
		s.Fatalf(2, "value too large to be printed: ‘%s’", text)
	} else if decimals < 0 {
		decimals = pick(power > 0 && !reaches(ten), 1, 0)
	}
	digits := new(big.Float).SetPrec(64).SetRat(n).Text('f', decimals)
	return digits + strings.TrimSpace((" " + unitLetters)[power:power+1]) + pick(s.to == "iec-i" && power > 0, "i", "")
}

func (s scaler) round(n *big.Rat, decimals int) *big.Rat {
	scale := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(decimals)), nil)
	whole, rest := new(big.Int).QuoRem(new(big.Int).Mul(n.Num(), scale), n.Denom(), new(big.Int))
	sign := rest.Sign()
	away, known := map[string]bool{
		"from-zero": true, "towards-zero": false, "up": sign > 0, "down": sign < 0, "nearest": rest.Lsh(rest, 1).CmpAbs(n.Denom()) >= 0,
	}[s.rounding]
	if !known {
		s.Fatalf(1, "invalid argument ‘%s’ for ‘--round’", s.rounding)
	} else if away {
		whole.Add(whole, big.NewInt(int64(sign)))
	}
	return new(big.Rat).SetFrac(whole, scale)
}
