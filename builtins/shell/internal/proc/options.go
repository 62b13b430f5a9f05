package proc

import (
	"iter"
	"slices"
	"strconv"
	"strings"
)

// Options are a parsed command line. An option is known by its first name.
type Options struct {
	// Args are the operands.
	Args  []string
	p     *Proc
	given []given
}

type given struct{ name, value string }

// Options parses p.Args as GNU's getopt_long does, and exits at an option that
// isn't in spec. That lists the options, each as its names joined by "|", then
// "=" if it takes a value, or "?" if it may have one attached. A leading "+" ends
// the options at the first operand.
func (p *Proc) Options(spec string) *Options {
	spec, ordered := strings.CutPrefix(spec, "+")
	o := &Options{p: p}
	rest := p.Args
	next := func(option string) (value string) {
		if len(rest) == 0 {
			p.Fatalf(2, "option %s requires an argument", option)
		}
		value, rest = rest[0], rest[1:]
		return value
	}
	for len(rest) > 0 {
		switch arg := next(""); {
		case arg == "--":
			o.Args, rest = append(o.Args, rest...), nil
		case len(arg) < 2 || arg[0] != '-':
			o.Args = append(o.Args, arg)
			if ordered {
				o.Args, rest = append(o.Args, rest...), nil
			}
		case arg[1] == '-':
			long, value, attached := strings.Cut(arg, "=")
			name, takes := p.option(spec, long)
			if attached && takes == "" {
				p.Unsupported("a value for %s", long)
			} else if !attached && takes == "=" {
				value = next(long)
			}
			o.given = append(o.given, given{name, value})
		default:
			for letters := arg[1:]; letters != ""; {
				short, value := "-"+letters[:1], ""
				name, takes := p.option(spec, short)
				letters = letters[1:]
				if takes != "" {
					value, letters = letters, ""
				}
				if takes == "=" && value == "" {
					value = next(short)
				}
				o.given = append(o.given, given{name, value})
			}
		}
	}
	return o
}

func (p *Proc) option(spec, typed string) (name, takes string) {
	var known []string
	for entry := range strings.FieldsSeq(spec) {
		names := strings.TrimRight(entry, "=?")
		first, _, _ := strings.Cut(names, "|")
		for alias := range strings.SplitSeq(names, "|") {
			if dashed(alias) == typed {
				return first, entry[len(names):]
			}
		}
		known = append(known, dashed(first))
	}
	takes = p.Name + " takes no options"
	if known != nil {
		takes = p.Name + " takes " + strings.Join(known, " ")
	}
	if typed == "--help" {
		p.Print("In this sandbox, ", takes, "\n")
		p.Exit(0)
	}
	p.Fatalf(2, "option %s is not supported in this sandbox, where %s", typed, takes)
	return "", ""
}

func dashed(name string) string {
	if len(name) == 1 {
		return "-" + name
	}
	return "--" + name
}

// Has reports whether any of the options was given.
func (o *Options) Has(names ...string) bool { return o.Last(names...) != "" }

// Last gives whichever of the options came last, or "".
func (o *Options) Last(names ...string) string {
	for _, g := range slices.Backward(o.given) {
		if slices.Contains(names, g.name) {
			return g.name
		}
	}
	return ""
}

// All gives every value of an option.
func (o *Options) All(name string) (values []string) {
	for _, g := range o.given {
		if g.name == name {
			values = append(values, g.value)
		}
	}
	return values
}

// Each gives the name and the value of every use of some options, in order.
func (o *Options) Each(names ...string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for _, g := range o.given {
			if slices.Contains(names, g.name) && !yield(g.name, g.value) {
				return
			}
		}
	}
}

// Get gives an option's last value.
func (o *Options) Get(name, otherwise string) string {
	if values := o.All(name); values != nil {
		return values[len(values)-1]
	}
	return otherwise
}

// Count is Get for a number that is not negative.
func (o *Options) Count(name string, otherwise int) int {
	if !o.Has(name) {
		return otherwise
	}
	n, err := strconv.Atoi(o.Get(name, ""))
	if err != nil || n < 0 {
		o.p.Fatalf(2, "invalid number for %s: '%s'", dashed(name), o.Get(name, ""))
	}
	return n
}

// Files gives the operands, or if there are none the name of standard input.
func (o *Options) Files() []string {
	if len(o.Args) == 0 {
		return []string{"-"}
	}
	return o.Args
}

// Operands exits unless there are least to most operands. A most below zero is no limit.
func (o *Options) Operands(least, most int) []string {
	if len(o.Args) < least {
		o.p.Fatalf(1, "missing operand")
	} else if most >= 0 && len(o.Args) > most {
		o.p.Unsupported("the operand '%s'", o.Args[most])
	}
	return o.Args
}
