package bc

import "strings"

// flow says where a run goes after a statement.
type flow int

const (
	onward flow = iota
	breaking
	continuing
	returning
)

type statement func() flow

func simple(do func()) statement {
	return func() flow {
		do()
		return onward
	}
}

func (m *machine) statement() statement {
	defer m.nest()()
	switch m.skip("\n"); {
	case m.at(";"):
		return simple(func() {})
	case m.accept("{"):
		return m.block()
	case m.accept("if"):
		return m.conditional()
	case m.accept("while"):
		m.expect("(")
		return m.loop(m.optional(")"), func() number { return whole(0) })
	case m.accept("for"):
		m.expect("(")
		start, rest := m.optional(";"), m.loop(m.optional(";"), m.optional(")"))
		return func() flow {
			start()
			return rest()
		}
	case m.at("break", "continue"):
		after := map[string]flow{"break": breaking, "continue": continuing}[m.advance()]
		return func() flow { return after }
	case m.accept("return"):
		value := func() number { return whole(0) }
		if !m.at(";", "\n", "}", "else") {
			value = m.expression().eval
		}
		return func() flow {
			m.returned = value()
			return returning
		}
	case m.accept("quit"), m.accept("halt"):
		return simple(func() { m.Exit(0) })
	case m.accept("print"):
		return m.printing()
	case m.atString():
		text := strings.Trim(m.advance(), `"`)
		return simple(func() { m.print(text) })
	}
	n := m.expression()
	return simple(func() {
		if value := n.eval(); !n.assigns {
			m.show(value)
			m.print("\n")
		}
	})
}

func (m *machine) atString() bool { return len(m.token) > 1 && m.token[0] == '"' }

func sequence(statements []statement) statement {
	return func() flow {
		for _, s := range statements {
			if after := s(); after != onward {
				return after
			}
		}
		return onward
	}
}

// block reads what follows a brace.
func (m *machine) block() statement {
	var statements []statement
	for m.skip("\n", ";"); !m.accept("}"); m.skip("\n", ";") {
		statements = append(statements, m.statement())
		if !m.at("\n", ";", "}") {
			m.syntaxError()
		}
	}
	return sequence(statements)
}

// optional reads up to a closer. With no expression before that, the value is true.
func (m *machine) optional(closer string) func() number {
	eval := func() number { return whole(1) }
	if !m.at(closer) {
		eval = m.expression().eval
	}
	m.expect(closer)
	return eval
}

func (m *machine) conditional() statement {
	m.expect("(")
	condition, then, otherwise := m.optional(")"), m.statement(), simple(func() {})
	if m.accept("else") {
		otherwise = m.statement()
	}
	return func() flow {
		if condition().sign() != 0 {
			return then()
		}
		return otherwise()
	}
}

func (m *machine) loop(condition, step func() number) statement {
	body := m.statement()
	return func() flow {
		for ; condition().sign() != 0; step() {
			switch m.Check(); body() {
			case breaking:
				return onward
			case returning:
				return returning
			}
		}
		return onward
	}
}

var escapes = strings.NewReplacer(`\n`, "\n", `\t`, "\t", `\r`, "\r", `\a`, "\a", `\b`, "\b", `\f`, "\f", `\q`, `"`, `\\`, `\`)

func (m *machine) printing() statement {
	var parts []statement
	for more := true; more; more = m.accept(",") {
		if m.atString() {
			text := escapes.Replace(strings.Trim(m.advance(), `"`))
			parts = append(parts, simple(func() { m.print(text) }))
		} else {
			eval := m.expression().eval
			parts = append(parts, simple(func() { m.show(eval()) }))
		}
	}
	return sequence(parts)
}

func (m *machine) names() (names []string) {
	for more := m.atName(); more; more = m.accept(",") {
		names = append(names, m.name())
		if m.at("[") {
			m.Unsupported("an array as a parameter or an auto variable")
		}
	}
	return names
}

func (m *machine) definition() {
	f := &function{}
	m.functions[m.name()] = f
	m.expect("(")
	f.parameters = m.names()
	m.expect(")")
	m.skip("\n")
	m.expect("{")
	m.skip("\n")
	if m.accept("auto") {
		f.locals = m.names()
	}
	f.body = m.block()
}

// call hides the variables that have the names of the function's own, until it returns.
func (m *machine) call(name string, args []number) number {
	f := m.functions[name]
	switch m.Check(); {
	case f == nil:
		m.Fatalf(1, "the function %s is not defined, or is not supported in this sandbox", name)
	case len(args) != len(f.parameters):
		m.Fatalf(1, "%s takes %d arguments", name, len(f.parameters))
	case m.calls == maxCalls:
		m.Fatalf(1, "function calls are nested more than %d deep", maxCalls)
	}
	for i, name := range f.parameters {
		defer m.set(name, m.get(name))
		m.set(name, args[i])
	}
	for _, name := range f.locals {
		defer m.set(name, m.get(name))
		m.set(name, whole(0))
	}
	m.calls++
	defer func() { m.calls-- }()
	if f.body() != returning {
		return whole(0)
	}
	return m.returned
}
