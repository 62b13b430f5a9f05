package wat

import (
	"fmt"
	"strings"
)

// frame writes loads and stores as Go's compiler does for its frame, among other code. The stack
// pointer is sometimes where only the farther ones trap, or where a sum wraps around.
func (g *generator) frame() string {
	var code strings.Builder
	fmt.Fprintf(&code, "(local.set $sp (i32.const %s))", g.oneOf("0", "200", "1000", "512", "-16", "-65530", "65490"))
	for range 1 + g.upTo(4) {
		store := g.oneOf("i64.store", "i64.store8", "i64.store16", "i64.store32")
		fmt.Fprintf(&code, "(%s %s %s)", store, g.inFrame(), g.fromFrame(2))
	}
	return code.String()
}

// inFrame is an offset and an address.
func (g *generator) inFrame() string {
	offset := g.upTo(12)
	if g.upTo(30) == 15 {
		offset += 65530
	}
	return fmt.Sprintf("offset=%d %s", offset, g.frameAddress())
}

func (g *generator) frameAddress() string {
	if g.upTo(2) == 0 {
		return "(local.get $sp)"
	}
	added := g.oneOf("16", "23", "40", "0", "48", "32", "65535", "65536")
	return "(i32.wrap_i64 (i64.add (i64.extend_i32_u (local.get $sp)) (i64.const " + added + ")))"
}

// fromFrame is an i64 that comes from the frame, or from its address.
func (g *generator) fromFrame(depth int) string {
	switch kind := g.upTo(7); {
	case depth == 0 || kind == 0:
		return fmt.Sprintf("(%s %s)", g.oneOf("i64.load", "i64.load8_u", "i64.load16_s", "i64.load32_u"), g.inFrame())
	case kind == 1:
		op := g.oneOf("add", "mul", "and", "rotr", "div_s", "rem_u")
		return fmt.Sprintf("(i64.%s %s %s)", op, g.fromFrame(depth-1), g.fromFrame(depth-1))
	case kind == 2:
		return fmt.Sprintf("(%s %s)", g.oneOf("i64.clz", "i64.popcnt", "i64.extend8_s", "local.tee $i64"), g.fromFrame(depth-1))
	case kind == 3:
		return fmt.Sprintf("(select %s %s %s)", g.fromFrame(depth-1), g.fromFrame(depth-1), g.oneOf(g.frameAddress(), g.condition()))
	case kind == 4:
		address := g.oneOf(g.frameAddress(), "(i32.clz (local.get $sp))", "(i32.and (local.get $sp) (i32.const 255))", "(local.tee $sp (i32.const 64))",
			"(select (local.get $sp) (i32.const 8) (local.get $i32))")
		return fmt.Sprintf("(i64.extend_i32_u (%s %s))", g.oneOf("i32.load8_u", "i32.popcnt"), address)
	case kind <= 6:
		return "(i64.extend_i32_u " + g.frameAddress() + ")"
	}
	return g.value("i64", 1)
}
