package awk

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/cformat"
)

type kind uint8

const (
	unset kind = iota // both "" and 0
	isNumber
	isText
	isInput // text from outside, which is a number if it looks like one
)

type value struct {
	kind kind
	n    float64
	s    string
}

func number(n float64) value { return value{kind: isNumber, n: n} }
func text(s string) value    { return value{kind: isText, s: s} }
func input(s string) value   { return value{kind: isInput, s: s} }
func count(n int) value      { return number(float64(n)) }

func boolean(b bool) value {
	if b {
		return number(1)
	}
	return number(0)
}

func (v value) number() float64 {
	if v.kind <= isNumber {
		return v.n
	}
	n, _ := cformat.Number(v.s)
	return n
}

// int is cut off at a size that no sum of two can overflow.
func (v value) int() int {
	if n := v.number(); !math.IsNaN(n) {
		return int(max(-math.MaxInt32/2, min(n, math.MaxInt32/2)))
	}
	return 0
}

// numeric gives v's number, if it counts as one in a comparison.
func (v value) numeric() (float64, bool) {
	if v.kind != isInput {
		return v.n, v.kind != isText
	}
	n, rest := cformat.Number(v.s)
	return n, len(rest) < len(v.s) && strings.TrimLeft(rest, " \t\r\n") == ""
}

func (v value) truth() bool {
	if n, ok := v.numeric(); ok {
		return n != 0
	}
	return v.s != ""
}

func (m *machine) text(v value) string { return m.formatted(v, m.convfmt) }

func (m *machine) formatted(v value, format *value) string {
	switch {
	case v.kind != isNumber:
		return v.s
	case v.n != math.Trunc(v.n) || math.IsInf(v.n, 0):
		before, after, _ := strings.Cut(format.s, "%")
		d, after := cformat.Cut(after, func() int { return 0 })
		return before + m.formatNumber(d, v.n) + after
	case math.Abs(v.n) < math.MaxInt64:
		return strconv.FormatInt(int64(v.n), 10)
	}
	return strconv.FormatFloat(v.n, 'f', 0, 64)
}

func (m *machine) compare(a, b value) int {
	if x, ok := a.numeric(); ok {
		if y, ok := b.numeric(); ok {
			return cmp.Compare(x, y)
		}
	}
	return strings.Compare(m.folded(m.text(a)), m.folded(m.text(b)))
}

// folded is text as it is compared.
func (m *machine) folded(s string) string {
	if m.ignoreCase.truth() {
		return strings.ToLower(s)
	}
	return s
}

// variable is a scalar or an array, by how it is first used.
type variable struct {
	value
	array *array
	// caller is the variable that was passed for a parameter. The two share an array.
	caller *variable
}

func (v *variable) table() *array {
	if v.array == nil && v.caller != nil {
		v.array = v.caller.table()
	} else if v.array == nil {
		v.array = &array{cells: map[string]*cell{}}
	}
	return v.array
}

// array remembers the order in which its keys were added.
type array struct {
	cells map[string]*cell
	added int
}

type cell struct {
	variable
	order int
}

// at adds the key if it is missing.
func (a *array) at(key string) *value { return &a.element(key).value }

// element is at for one that may be an array itself.
func (a *array) element(key string) *variable {
	c := a.cells[key]
	if c == nil {
		a.added++
		c = &cell{order: a.added}
		a.cells[strings.Clone(key)] = c // or it would hold on to its whole line
	}
	return &c.variable
}

// fill replaces the content with values, numbered from 1.
func (a *array) fill(values []value) value {
	clear(a.cells)
	for i, v := range values {
		*a.at(strconv.Itoa(i + 1)) = v
	}
	return count(len(values))
}

// keys are in an order named as for GNU's PROCINFO["sorted_in"], such as @val_num_desc.
func (m *machine) keys(a *array, order string) []string {
	keys := slices.SortedFunc(maps.Keys(a.cells), func(x, y string) int { return a.cells[x].order - a.cells[y].order })
	if order == "" || order == "@unsorted" {
		return unsorted(keys, true)
	}
	by, descending := strings.CutSuffix(order, "_desc")
	compare := map[string]func(x, y string) int{
		"@ind_str": strings.Compare,
		"@ind_num": func(x, y string) int { return cmp.Compare(text(x).number(), text(y).number()) },
		"@val_str": func(x, y string) int { return strings.Compare(m.text(*a.at(x)), m.text(*a.at(y))) },
		"@val_num": func(x, y string) int { return cmp.Compare(a.at(x).number(), a.at(y).number()) },
		"@val_type": func(x, y string) int { // numbers first
			_, first := a.at(x).numeric()
			_, second := a.at(y).numeric()
			return cmp.Or(int(boolean(second).n-boolean(first).n), m.compare(*a.at(x), *a.at(y)))
		},
	}[strings.TrimSuffix(by, "_asc")]
	if compare == nil {
		m.Unsupported("the order '%s'", order)
	}
	slices.SortFunc(keys, func(x, y string) int { return cmp.Or(compare(x, y), strings.Compare(x, y)) })
	if descending {
		slices.Reverse(keys)
	}
	return keys
}
