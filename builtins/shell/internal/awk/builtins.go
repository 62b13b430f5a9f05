package awk

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"github.com/itchyny/timefmt-go"
)

// builtin is a function of the language, which takes least to most arguments.
type builtin struct {
	least, most int
	compile     func(p *parser, args []node) func() value
}

var builtins map[string]builtin

func init() { // which a declaration can't do, since the parser refers to the table
	builtins = map[string]builtin{
		"length": {0, 1, length}, "split": {2, 4, split}, "isarray": {1, 1, isArray}, "match": {2, 3, match}, "gensub": {3, 4, gensub},
		"sub": {2, 3, substitution(1)}, "gsub": {2, 3, substitution(-1)},
		"asort": {1, 3, sorting(false)}, "asorti": {1, 3, sorting(true)},

		"int": unaryMath(math.Trunc), "sqrt": unaryMath(math.Sqrt), "exp": unaryMath(math.Exp),
		"log": unaryMath(math.Log), "sin": unaryMath(math.Sin), "cos": unaryMath(math.Cos),
		"atan2":   eager(2, 2, func(_ *machine, v []value) value { return number(math.Atan2(v[0].number(), v[1].number())) }),
		"rand":    eager(0, 0, func(m *machine, _ []value) value { return number(rand.New(&m.random.source).Float64()) }),
		"srand":   eager(0, 1, srand),
		"sprintf": eager(1, math.MaxInt, func(m *machine, v []value) value { return text(m.sprintf(v)) }),
		"tolower": eager(1, 1, func(m *machine, v []value) value { return text(strings.ToLower(m.text(v[0]))) }),
		"toupper": eager(1, 1, func(m *machine, v []value) value { return text(strings.ToUpper(m.text(v[0]))) }),
		"index":   eager(2, 2, index), "substr": eager(2, 3, substr),
		"close":    eager(1, 1, closeStream),
		"system":   eager(1, 1, func(m *machine, v []value) value { return count(m.shell(m.text(v[0]), m.Stdin, m.Stdout).Start()) }),
		"fflush":   eager(0, 1, fflush),
		"strtonum": eager(1, 1, func(m *machine, v []value) value { return number(literalNumber(m.text(v[0]))) }),
		"systime":  eager(0, 0, func(*machine, []value) value { return now() }),
		"mktime":   eager(1, 2, mktime), "strftime": eager(1, 3, strftime),
	}
}

func (p *parser) builtin() node {
	name := p.advance()
	var args []node
	if name != "length" || p.at("(") {
		args = p.enclosed("(", ")")
	}
	b := builtins[name]
	if len(args) < b.least || len(args) > b.most {
		p.failf("%s does not take %d arguments here", name, len(args))
	}
	return computed(b.compile(p, args))
}

// eager makes a builtin that needs only the values of its arguments.
func eager(least, most int, do func(*machine, []value) value) builtin {
	return builtin{least, most, func(p *parser, args []node) func() value {
		return func() value { return do(p.machine, evalAll(make([]value, 0, len(args)), args)) }
	}}
}

func unaryMath(f func(float64) float64) builtin {
	return eager(1, 1, func(_ *machine, v []value) value { return number(f(v[0].number())) })
}

// arrayOf gives an argument that must name an array.
func (p *parser) arrayOf(n node) func() *array {
	if n.variable == nil {
		p.failf("the call before this needs the name of an array")
	}
	return func() *array { return n.variable().table() }
}

func length(p *parser, args []node) func() value {
	subject := append(args, p.wholeRecord())[0]
	return func() value {
		var v *variable
		if subject.variable == nil {
			v = &variable{value: subject.eval()}
		} else {
			v = subject.variable()
		}
		if v.array != nil {
			return count(len(v.array.cells))
		}
		return count(p.characters(p.machine.text(v.value)))
	}
}

func isArray(_ *parser, args []node) func() value {
	return func() value { return boolean(args[0].variable != nil && args[0].variable().array != nil) }
}

func sorting(ofKeys bool) func(*parser, []node) func() value {
	return func(p *parser, args []node) func() value {
		from, to := p.arrayOf(args[0]), p.arrayOf(args[min(1, len(args)-1)])
		return func() value {
			order := map[bool]string{true: "@ind_str_asc", false: "@val_type_asc"}[ofKeys]
			if len(args) == 3 {
				order = args[2].eval().s
			}
			var values []value
			for _, key := range p.keys(from(), order) {
				if ofKeys {
					values = append(values, text(key))
				} else {
					values = append(values, *from().at(key))
				}
			}
			return to().fill(values)
		}
	}
}

// random gives the same numbers on every run until srand is called, as awk does.
type random struct {
	source rand.PCG
	seed   float64
}

func now() value { return number(float64(time.Now().Unix())) }

func srand(m *machine, v []value) value {
	earlier := m.random.seed
	m.random.seed = append(v, now())[0].number()
	m.random.source.Seed(math.Float64bits(m.random.seed), 0)
	return number(earlier)
}

func closeStream(m *machine, v []value) value {
	m.Flush()
	return count(m.close(m.text(v[0])))
}

func fflush(m *machine, _ []value) value {
	m.flushAll()
	return number(0)
}

// zone is UTC if the optional argument says so.
func (m *machine) zone(utc []value) *time.Location {
	if len(utc) > 0 && utc[0].truth() {
		return time.UTC
	}
	return m.Zone()
}

func strftime(m *machine, v []value) value {
	v = append(v, now())[:max(2, len(v))]
	return text(timefmt.Format(time.Unix(int64(v[1].number()), 0).In(m.zone(v[2:])), m.text(v[0])))
}

func mktime(m *machine, v []value) value {
	var n []int
	for field := range strings.FieldsSeq(m.text(v[0])) {
		if i, err := strconv.Atoi(field); err == nil {
			n = append(n, i)
		}
	}
	if len(n) < 6 {
		return number(-1)
	}
	return number(float64(time.Date(n[0], time.Month(n[1]), n[2], n[3], n[4], n[5], 0, m.zone(v[1:])).Unix()))
}
