package commands

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/proc"
)

// table is one of join's files, in fields.
type table struct {
	rows [][]string
	key  int // the index of the field to join on
}

func fieldOf(row []string, i int) string {
	if i < len(row) {
		return row[i]
	}
	return ""
}

func (t *table) keyOf(row []string) string { return fieldOf(row, t.key) }

var outputField = regexp.MustCompile(`^(?:0|([12])\.([1-9]\d*))$`)

// outputFields reads -o. It gives the file of each field, or 0 for the key, and its index.
func outputFields(p *proc.Proc, list string, sides [2]table) (chosen [][2]int) {
	if list == "auto" {
		chosen = [][2]int{{0, 0}}
		for file, t := range sides {
			for i := 0; len(t.rows) > 0 && i < len(t.rows[0]); i++ {
				if i != t.key {
					chosen = append(chosen, [2]int{file + 1, i})
				}
			}
		}
		return chosen
	}
	for field := range strings.FieldsSeq(strings.ReplaceAll(list, ",", " ")) {
		m := outputField.FindStringSubmatch(field)
		if m == nil {
			p.Fatalf(1, "invalid field specifier: ‘%s’", field)
		}
		chosen = append(chosen, [2]int{atoi(m[1]), max(1, atoi(m[2])) - 1})
	}
	return chosen
}

// take removes the rows at the top that have a key.
func (t *table) take(key string) (rows [][]string) {
	for ; len(t.rows) > 0 && t.keyOf(t.rows[0]) == key; t.rows = t.rows[1:] {
		rows = append(rows, t.rows[0])
	}
	return rows
}

func (t *table) others(row []string) []string {
	return slices.Concat(row[:min(t.key, len(row))], row[min(t.key+1, len(row)):])
}

func isBlank(char rune) bool { return char == ' ' || char == '\t' }

func join(p *proc.Proc) {
	o := p.Options("t= 1= 2= j= a= v= e= o= header")
	var sides [2]table
	for i, name := range o.Operands(2, 2) {
		sides[i].key = max(1, o.Count("12"[i:i+1], o.Count("j", 1))) - 1
		for line := range proc.Lines(strings.NewReader(p.ReadFile(name, 1))) {
			sides[i].rows = append(sides[i].rows, pick(o.Has("t"), strings.Split(line, o.Get("t", "")), strings.FieldsFunc(line, isBlank)))
		}
	}
	a, b, unpaired := &sides[0], &sides[1], append(o.All("a"), o.All("v")...)
	chosen := outputFields(p, strings.Join(o.All("o"), ","), sides)
	show := func(key string, x, y []string) {
		fields := slices.Concat([]string{key}, a.others(x), b.others(y))
		if chosen != nil {
			fields = nil
		}
		for _, c := range chosen {
			fields = append(fields, fieldOf([][]string{{key}, x, y}[c[0]], c[1]))
		}
		for i, field := range fields {
			fields[i] = cmp.Or(field, o.Get("e", ""))
		}
		p.Print(strings.Join(fields, o.Get("t", " ")), "\n")
	}
	if o.Has("header") && len(a.rows) > 0 && len(b.rows) > 0 {
		show(a.keyOf(a.rows[0]), a.rows[0], b.rows[0])
		a.rows, b.rows = a.rows[1:], b.rows[1:]
	}
	sorted := func(t *table) bool {
		return slices.IsSortedFunc(t.rows, func(x, y []string) int { return cmp.Compare(t.keyOf(x), t.keyOf(y)) })
	}
	disordered := !sorted(a) || !sorted(b)
	for len(a.rows)+len(b.rows) > 0 {
		next := pick(len(b.rows) == 0 || len(a.rows) > 0 && a.keyOf(a.rows[0]) < b.keyOf(b.rows[0]), a, b)
		key := next.keyOf(next.rows[0])
		xs, ys := a.take(key), b.take(key)
		if paired := xs != nil && ys != nil; !paired && disordered {
			p.Fatalf(1, "input is not in sorted order")
		} else if paired && o.Has("v") || !paired && !slices.Contains(unpaired, pick(next == a, "1", "2")) {
			continue
		}
		for _, x := range pick(xs == nil, [][]string{nil}, xs) {
			for _, y := range pick(ys == nil, [][]string{nil}, ys) {
				show(key, x, y)
			}
		}
	}
}
