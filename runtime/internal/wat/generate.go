package wat

import (
	"fmt"
	"regexp"
	"strings"

	"pgregory.net/rapid"
)

// Generated is the text of a random module that is valid, and whose export "run" ends. Such
// modules use every kind of instruction that the rewriter treats apart.
type Generated struct {
	// Source may use either encoding of exceptions. Reference does the same with try_table, which is all that wazero knows.
	Source, Reference string
	Throws            bool
}

// Generate draws a module.
func Generate(t *rapid.T) Generated {
	g := &generator{T: t, throws: rapid.Bool().Draw(t, "throws")}
	both := g.module()
	if !g.throws {
		return Generated{both, both, false}
	}
	return Generated{encodings.ReplaceAllString(both, g.oneOf("$1", "$2")), encodings.ReplaceAllString(both, "$1"), true}
}

type generator struct {
	*rapid.T
	function int // the one being written, which calls only those before it
	labels   int // open blocks that take no value, and are not loops
	loops    int
	tables   bool // whether code may change the table and drop segments
	throws   bool // whether code may throw and catch
	tries    int  // open ones
}

// encodings matches a place where a module's text has two forms: with try_table, and with the older try.
var encodings = regexp.MustCompile(`«([^¦]*)¦([^»]*)»`)

const generatedFunctions = 4

var localTypes = []string{"i32", "i64", "f64", "v128"}

func (g *generator) upTo(n int) int { return rapid.IntRange(0, n).Draw(g.T, "n") }

func (g *generator) oneOf(options ...string) string { return options[g.upTo(len(options)-1)] }

// module gives a module whose export "run" folds all of its state into its output.
func (g *generator) module() string {
	g.tables = g.upTo(3) == 0
	var functions strings.Builder
	third, exceptions, try, catch := "$leaf", "", "", ""
	if g.throws {
		third, exceptions = "$picky", "(local $caught0 exnref) (local $caught1 exnref)"
		try, catch = "(block $uncaught (try_table (catch_all $uncaught)", "))"
		functions.WriteString(`(tag $none) (tag $i32 (param i32)) (tag $i64 (param i64)) (tag $f64 (param f64)) (tag $pair (param i32 i32))
			(func $picky (param i32) (result i32) (if (i32.and (local.get 0) (i32.const 2)) (then (throw $i32 (local.get 0)))) (local.get 0))`)
	}
	for g.function = 0; g.function < generatedFunctions; g.function++ {
		fmt.Fprintf(&functions, `(func $f%d (param $i32 i32) (result i32 i64)
			(local $sp i32) (local $i64 i64) (local $f64 f64) (local $v128 v128) (local $turn0 i32) (local $turn1 i32)
			(local $pc0 i32) (local $pc1 i32) %s (local.set $sp (global.get $i32)) %s %s %s)`,
			g.function, exceptions, g.statements(3), g.value("i32", 2), g.value("i64", 2))
	}
	return fmt.Sprintf(`(module
		(import "extism:host/env" "alloc" (func $alloc (param i64) (result i64)))
		(import "extism:host/env" "store_u64" (func $store (param i64 i64)))
		(import "extism:host/env" "output_set" (func $output (param i64 i64)))
		(import "extism:host/env" "input_length" (func $input (result i64)))
		(memory (export "memory") 1 %d) (table 4 8 funcref)
		(global $i32 (mut i32) (i32.const 1)) (global $i64 (mut i64) (i64.const -2)) (global $f64 (mut f64) (f64.const 0.5))
		(elem (i32.const 0) $leaf $leaf %s) (elem $functions func $other $leaf)
		(data (i32.const %d) "first segment") (data (i32.const %d) "second") (data (i32.const %d) "the third") (data $bytes "passive bytes...")
		(func $leaf (param i32) (result i32) (i32.add (local.get 0) (i32.const 1)))
		(func $other (param i32) (result i32) (i32.mul (local.get 0) (i32.const 3)))
		(func $start (i32.store (i32.const 40) (i32.const 77))) (start $start)
		%s
		(func (export "run") (local $sum i64) (local $at i32) (local $block i64)
			%s (local.set $sum (call $f%d (i32.wrap_i64 (call $input))))
			(local.set $sum (i64.add (i64.extend_i32_u) (local.get $sum))) %s
			(i32.store (i32.const 1100) (global.get $i32)) (i64.store (i32.const 1104) (global.get $i64))
			(f64.store (i32.const 1112) (global.get $f64)) (i32.store (i32.const 1120) (memory.size))
			(loop $next
				(local.set $sum (i64.add (i64.mul (local.get $sum) (i64.const 31)) (i64.load (local.get $at))))
				(br_if $next (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const 8))) (i32.const 1200))))
			(call $store (local.tee $block (call $alloc (i64.const 8))) (local.get $sum))
			(call $output (local.get $block) (i64.const 8))))`,
		1+g.upTo(40), third, g.upTo(100), g.upTo(100), g.upTo(100), &functions, try, generatedFunctions-1, catch)
}

func (g *generator) statements(depth int) string {
	var all strings.Builder
	for range 1 + g.upTo(3) {
		all.WriteString(g.statement(depth))
	}
	return all.String()
}

func (g *generator) label() string { return fmt.Sprint("$b", g.upTo(g.labels-1)) }

// masked is a random i32 with only the bits of mask.
func (g *generator) masked(mask int) string {
	return fmt.Sprintf("(i32.and %s (i32.const %d))", g.value("i32", 1), mask)
}

// condition is mostly a comparison, of numbers that are often equal. Go widens and negates those.
func (g *generator) condition() string {
	if g.upTo(2) == 2 {
		return fmt.Sprintf(g.oneOf("(i32.eqz %s)", "(i64.eqz (i64.extend_i32_u %s))", "(i32.wrap_i64 (i64.extend_i32_u %s))"), g.condition())
	}
	t := g.oneOf("i32", "i64")
	op := g.oneOf("", "eqz", "eq", "ne", "lt_s", "lt_u", "gt_s", "gt_u", "le_s", "le_u", "ge_s", "ge_u")
	operand := func() string { return fmt.Sprintf("(%[1]s.rem_s %[2]s (%[1]s.const 2))", t, g.value(t, 1)) }
	switch op {
	case "":
		return g.value("i32", 2)
	case "eqz":
		return fmt.Sprintf("(%s.eqz %s)", t, operand())
	}
	return fmt.Sprintf("(%s.%s %s %s)", t, op, operand(), operand())
}

// address is mostly in the part of memory that run reads, and sometimes past the first page.
func (g *generator) address() string {
	if g.upTo(30) == 30 {
		return g.masked(0x103ff)
	}
	return g.masked(0x3ff)
}

func (g *generator) statement(depth int) string {
	if g.throws && g.upTo(2) == 0 {
		if depth > 0 && g.tries < 2 && g.upTo(3) < 3 {
			return g.try(depth)
		}
		return fmt.Sprintf("(if %s (then %s))", g.masked(1), g.throw(g.tag()))
	}
	t := g.oneOf(localTypes...)
	switch kind := g.upTo(20); {
	case kind >= 19:
		return g.frame()
	case kind == 0:
		return fmt.Sprintf("(%s.store offset=%d %s %s)", t, g.upTo(20), g.address(), g.value(t, 2))
	case kind == 1 && t != "v128":
		return fmt.Sprintf("(global.set $%s %s)", t, g.value(t, 2))
	case kind == 2:
		return fmt.Sprintf("(%s %s %s %s)", g.oneOf("memory.fill", "memory.copy"), g.address(), g.address(), g.masked(63))
	case kind == 3:
		return fmt.Sprintf("(memory.init $bytes %s %s %s)", g.address(), g.masked(7), g.masked(7))
	case kind == 4:
		return fmt.Sprintf("(v128.store16_lane offset=3 %d %s %s)", g.upTo(7), g.address(), g.value("v128", 2))
	case kind == 5 && g.labels > 0:
		return fmt.Sprintf("(br_if %s %s)", g.label(), g.condition())
	case kind == 6 && g.labels > 0:
		return fmt.Sprintf("(br_table %s %s %s %s)", g.label(), g.label(), g.label(), g.masked(3))
	case kind == 7:
		leave := g.oneOf("return", fmt.Sprint("br ", g.labels+g.loops+1))
		if g.tries > 0 { // whose forms differ in their count of blocks
			leave = "return"
		}
		return fmt.Sprintf("(if %s (then (%s %s %s)))", g.masked(1), leave, g.value("i32", 1), g.value("i64", 1))
	case kind == 8 && g.function > 0:
		return fmt.Sprintf("(local.set $i64 (call $f%d %s)) (local.set $i32)", g.upTo(g.function-1), g.value("i32", 1))
	case kind == 9 && g.tables:
		return g.oneOf("(table.set 0 (i32.const 3) (ref.func $other))", "(table.fill 0 (i32.const 1) (ref.func $other) (i32.const 2))",
			"(table.copy (i32.const 0) (i32.const 1) (i32.const 2))", "(table.init $functions (i32.const 0) (i32.const 0) (i32.const 2))",
			"(local.set $i32 (table.grow 0 (ref.null func) (i32.const 3)))", "(data.drop $bytes)", "(elem.drop $functions)")
	case kind >= 14 && kind <= 16 && depth > 0 && g.loops < 2:
		return g.dispatcher(depth)
	case kind <= 11 && depth > 0:
		opening := fmt.Sprintf("$b%d", g.labels)
		g.labels++
		defer func() { g.labels-- }()
		if kind == 11 {
			return fmt.Sprintf("(if %s %s (then %s) (else %s))", opening, g.masked(1), g.statements(depth-1), g.statements(depth-1))
		}
		return fmt.Sprintf("(block %s %s)", opening, g.statements(depth-1))
	case kind <= 13 && depth > 0 && g.loops < 2:
		turn := fmt.Sprint("$turn", g.loops)
		g.loops++
		defer func() { g.loops-- }()
		left := fmt.Sprintf("(local.tee %[1]s (i32.sub (local.get %[1]s) (i32.const 1)))", turn)
		return fmt.Sprintf(`(local.set %[1]s (i32.const %[2]d)) (loop $again %[3]s
			(br_if $again %[4]s))`, turn, 1+g.upTo(5), g.statements(depth-1), g.oneOf(left, "(i32.gt_s "+left+" (i32.const 0))"))
	}
	return fmt.Sprintf("(local.set $%s %s)", t, g.value(t, 3))
}

var tagParams = map[string][]string{"$none": nil, "$i32": {"i32"}, "$i64": {"i64"}, "$f64": {"f64"}, "$pair": {"i32", "i32"}}

func (g *generator) tag() string { return g.oneOf("$i32", "$pair", "$i64", "$f64", "$none") }

func (g *generator) throw(tag string) string {
	code := "(throw " + tag
	for _, t := range tagParams[tag] {
		code += " " + g.value(t, 1)
	}
	return code + ")"
}

// try writes one that catches a tag, records its payload, and may catch the rest too. Its
// body may end in a throw or a call, and each of its handlers may throw again what it caught.
func (g *generator) try(depth int) string {
	n, tag := g.tries, g.tag()
	g.tries++
	defer func() { g.tries-- }()
	body := g.statements(depth-1) + g.oneOf(g.throw(tag), g.throw(g.tag()), "")
	if g.function > 0 && g.upTo(1) == 0 {
		body = fmt.Sprintf("(local.set $i64 (call $f%d %s)) (local.set $i32) %s", g.upTo(g.function-1), g.value("i32", 1), body)
	}
	handler := func() string {
		return g.statements(depth-1) + g.oneOf("", fmt.Sprintf("«(throw_ref (local.get $caught%d))¦(rethrow $try%[1]d)»", n))
	}
	record := ""
	for _, t := range tagParams[tag] {
		record += fmt.Sprintf("(local.set $%s) (%[1]s.store (i32.const %d) (local.get $%[1]s))", t, 8*g.upTo(100))
	}
	all, rest := "", "«(drop)¦»"
	if g.upTo(1) == 0 {
		all, rest = "(catch_all_ref $all)", fmt.Sprintf("«(local.set $caught%d)¦(catch_all» %s «¦)»", n, handler())
	}
	return fmt.Sprintf(`«(block $try%[1]d (block $all (result exnref) (block $one (result %[2]s exnref) (try_table (catch_ref %[3]s $one) %[4]s¦(try $try%[1]d (do»
		%[5]s ) «(br $try%[1]d)) (local.set $caught%[1]d)¦(catch %[3]s» %[6]s %[7]s «(br $try%[1]d)¦») %[8]s)`,
		n, strings.Join(tagParams[tag], " "), tag, all, body, record, handler(), rest)
}

// dispatcher writes jumps as Go's compiler does, and some that only look like them.
// It records each case that it passes through, and goes back only a few times.
func (g *generator) dispatcher(depth int) string {
	turn, pc, leave := fmt.Sprint("$turn", g.loops), fmt.Sprint("$pc", g.loops), fmt.Sprint("$leave", g.loops)
	again, cases := fmt.Sprint("$dispatch", g.loops), 1+g.upTo(4)
	g.loops++
	defer func() { g.loops-- }()
	code := "(br_table"
	for range 1 + g.upTo(5) {
		code += " " + g.oneOf(fmt.Sprint(g.upTo(cases-1)), fmt.Sprint(g.upTo(cases-1)), leave)
	}
	code += " (local.get " + pc + "))"
	for i := range cases {
		jump := fmt.Sprintf("(local.set %s (i32.const %d)) (%s)", g.oneOf(pc, pc, pc, "$i32"), g.upTo(7)-1,
			g.oneOf("br "+again, "br "+again, "br "+leave, "br_if "+again+" (local.get $i32)"))
		code = fmt.Sprintf(`(block %s) (i32.store (i32.const 1124) (i32.add (i32.mul (i32.load (i32.const 1124)) (i32.const 7)) (i32.const %d)))
			(local.set $i32 %s) (br_if %s (i32.eqz (local.tee %s (i32.sub (local.get %[5]s) (i32.const 1))))) (block (block (br_if 0 %s) %s))`,
			code, i+1, g.value("i32", depth), leave, turn, g.masked(1), jump)
	}
	return fmt.Sprintf("(local.set %s (i32.const 9)) (local.set %s %s) (block %s (loop %s %s))", turn, pc, g.masked(3), leave, again, code)
}

// forms are the expressions of each type. A capital letter stands for an operand.
var forms = map[string][]string{
	"i32": {"(i32.add I I)", "(i32.rotl I I)", "(i32.extend8_s I)", "(i32.wrap_i64 L)", "(i64.lt_s L L)", "(i32.trunc_sat_f64_s F)",
		"(i32.load16_s offset=9 A)", "(global.get $i32)", "(memory.size)", "(memory.grow (i32.and I (i32.const 23)))",
		"(select I I I)", "(i8x16.extract_lane_u 11 V)", "(i16x8.bitmask V)", "(table.size 0)", "(ref.is_null (ref.func $other))",
		"(call $leaf I)", "(call_indirect (param i32) (result i32) I (i32.rem_u I (i32.const 3)))",
		"(block (result i32) (drop (br_if 0 I I)) I)", "(loop (result i32) I)", "(if (result i32) I (then I) (else I))"},
	"i64": {"(i64.mul L L)", "(i64.shr_s L L)", "(i64.extend_i32_s I)", "(i64.load A)", "(global.get $i64)", "(call $input)",
		"(i64x2.extract_lane 1 V)", "(i64.div_u L (i64.or L (i64.const 1)))"},
	"f64": {"(f64.neg F)", "(f64.convert_i64_s L)", "(global.get $f64)", "(f64.promote_f32 (f32.const 1.5))"},
	"v128": {"(i32x4.add V V)", "(i64x2.mul V V)", "(i16x8.shr_s V I)", "(i32x4.splat I)", "(v128.load A)", "(v128.load64_zero A)",
		"(v128.load8_lane 3 A V)", "(i32x4.replace_lane 2 V I)", "(i8x16.shuffle 3 11 12 0 2 4 16 17 31 5 14 15 1 28 7 9 V V)"},
}

var operands = map[rune]string{'I': "i32", 'L': "i64", 'F': "f64", 'V': "v128"}

// value gives an expression of type t.
func (g *generator) value(t string, depth int) string {
	if depth == 0 {
		n := rapid.Int64().Draw(g.T, "constant")
		return g.oneOf("(local.get $"+t+")", constant(t, n))
	}
	form := g.oneOf(forms[t]...)
	if g.throws && strings.Contains(form, "ref.is_null") { // which is refused beside exnref
		form = "(call $picky I)"
	}
	var expression strings.Builder
	for _, r := range form {
		if operand, ok := operands[r]; ok {
			expression.WriteString(g.value(operand, g.upTo(depth-1)))
		} else if r == 'A' {
			expression.WriteString("(i32.and " + g.value("i32", 0) + " (i32.const 1023))")
		} else {
			expression.WriteRune(r)
		}
	}
	return expression.String()
}

func constant(t string, n int64) string {
	switch t {
	case "i32":
		return fmt.Sprintf("(i32.const %d)", int32(n))
	case "i64":
		return fmt.Sprintf("(i64.const %d)", n)
	case "f64":
		return fmt.Sprintf("(f64.const %d.25)", n)
	}
	return fmt.Sprintf("(v128.const i64x2 %d 0x0b03400c0b03400c)", n)
}
