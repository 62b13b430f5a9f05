package awk

import "slices"

// function is one that the program defines, or calls before it does.
type function struct {
	parameters int
	body       statement
}

func (m *machine) function(name string) *function {
	if m.functions[name] == nil {
		m.functions[name] = &function{}
	}
	return m.functions[name]
}

func (m *machine) compile(source string) {
	p := &parser{machine: m, source: source}
	p.advance()
	for p.skip("\n", ";"); !p.at(endToken); p.skip("\n", ";") {
		switch {
		case p.accept("BEGIN"):
			m.begin = append(m.begin, p.block())
		case p.accept("END"):
			m.end = append(m.end, p.block())
		case p.accept("BEGINFILE"):
			m.beginFile = append(m.beginFile, p.block())
		case p.accept("ENDFILE"):
			m.endFile = append(m.endFile, p.block())
		case p.accept("function"):
			p.definition()
		case p.at("{"):
			m.rules = append(m.rules, p.block())
		default:
			m.rules = append(m.rules, p.rule())
		}
	}
	for name, f := range m.functions {
		if f.body == nil {
			m.Fatalf(2, "the function %s is not defined, or is not supported in this sandbox", name)
		}
	}
}

func (p *parser) rule() statement {
	first := p.expression().eval
	selects := func() bool { return first().truth() }
	if p.accept(",") {
		p.skip("\n")
		last, within := p.expression().eval, false
		selects = func() bool {
			selected := within || first().truth()
			within = selected && !last().truth()
			return selected
		}
	}
	action := simple(func() { p.print(p.Out(), nil) })
	if !p.at("\n", ";", endToken) {
		action = p.block()
	}
	return func() flow {
		if selects() {
			return action()
		}
		return onward
	}
}

func (p *parser) definition() {
	if !p.at(nameToken, callToken) || builtins[p.token.text].compile != nil || p.function(p.token.text).body != nil {
		p.failf("expected the name of a new function")
	}
	f := p.function(p.advance())
	p.expect("(")
	for p.parameters = []string{}; !p.accept(")"); p.skip("\n") {
		p.parameters = append(p.parameters, p.expect(nameToken))
		if !p.at(")") {
			p.expect(",")
		}
	}
	p.skip("\n")
	f.parameters = len(p.parameters)
	f.body, p.parameters = p.block(), nil
}

// lookup gives the way to the variable that a name stands for here.
func (p *parser) lookup(name string) func() *variable {
	if i := slices.Index(p.parameters, name); i >= 0 {
		return func() *variable { return &p.frame[i] }
	}
	global := p.global(name)
	return func() *variable { return global }
}

// call passes scalars by value, and arrays by reference.
func (m *machine) call(f *function, args []node) value {
	const most = 2000
	m.Check()
	if m.depth == most {
		m.fatalf("function calls are nested more than %d deep", most)
	}
	frame := make([]variable, max(f.parameters, len(args)))
	for i, arg := range args {
		if arg.variable == nil {
			frame[i].value = arg.eval()
		} else {
			passed := arg.variable()
			frame[i] = variable{passed.value, passed.array, passed}
		}
	}
	outer := m.frame
	m.frame = frame
	m.depth++
	ending := f.body()
	m.depth--
	switch m.frame = outer; ending {
	case returning:
		return m.returned
	case onward:
		return value{}
	}
	panic(ending) // for runAll
}
