package prepare

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/tetratelabs/wazero/api"
)

// specValue is an argument or a result in a script. Value is text, or for a vector a list of that.
type specValue struct {
	Type     string
	LaneType string `json:"lane_type"`
	Value    any
}

// bits gives the value as the engine holds it, and which of its bits matter.
func (v specValue) bits() (words, masks []uint64) {
	lanes, isVector := v.Value.([]any)
	if !isVector {
		word, mask := scalarBits(v.Type, fmt.Sprint(v.Value))
		return []uint64{word}, []uint64{mask}
	}
	words, masks = make([]uint64, 2), make([]uint64, 2)
	for i, lane := range lanes {
		word, mask := scalarBits(v.LaneType, lane.(string))
		at := i * 128 / len(lanes)
		words[at/64] |= word & mask << (at % 64)
		masks[at/64] |= mask << (at % 64)
	}
	return words, masks
}

func scalarBits(kind, text string) (word, mask uint64) {
	width, isNumber := map[string]int{"i8": 8, "i16": 16, "i32": 32, "f32": 32, "i64": 64, "f64": 64}[kind]
	quietNaN := map[string]uint64{"f32": 0x7fc << 20, "f64": 0x7ff8 << 48}[kind]
	word, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		signed, _ := strconv.ParseInt(text, 10, 64)
		word = uint64(signed)
	}
	switch {
	case text == "null" || kind == "refnull":
		return 0, 1<<64 - 1
	case kind == "externref":
		return word + 1, 1<<64 - 1 // 0 is null.
	case !isNumber: // A function's reference is an address.
		return 0, 0
	case text == "nan:canonical":
		return quietNaN, 1<<(width-1) - 1
	case text == "nan:arithmetic":
		return quietNaN, quietNaN
	}
	return word, 1<<width - 1
}

// traps gives the engine's words for those of the suite, where the engine's don't contain them.
var traps = map[string]string{
	"call stack exhausted": "stack overflow", "out of bounds table": "invalid table access", "undefined": "invalid table access",
	"uninitialized": "invalid table access", "indirect call": "indirect call type mismatch",
}

// check runs the command's action, and says how its outcome differs from what the suite expects.
func (c specCommand) check(module api.Module) error {
	got, err := c.act(module)
	if c.Type != "assert_return" && c.Type != "action" {
		want := c.Text
		if c.Type == "assert_exception" {
			want = errThrown.Error()
		}
		for suite, engine := range traps {
			if strings.HasPrefix(c.Text, suite) {
				want = engine
			}
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			return errors.Join(fmt.Errorf("got %v, want %q", got, want), err)
		}
		return nil
	}
	if err != nil {
		return err
	}
	for _, expected := range c.Expected {
		words, masks := expected.bits()
		for i, word := range words {
			if c.Type == "assert_return" && (got[i]^word)&masks[i] != 0 {
				return fmt.Errorf("got %x, want %v", got[:len(words)], expected)
			}
		}
		got = got[len(words):]
	}
	return nil
}

var errThrown = errors.New("uncaught exception")

func (c specCommand) act(module api.Module) ([]uint64, error) {
	if c.Action.Type == "get" {
		return []uint64{module.ExportedGlobal(c.Action.Field).Get()}, nil
	}
	var args []uint64
	for _, arg := range c.Action.Args {
		words, _ := arg.bits()
		args = append(args, words...)
	}
	results, err := module.ExportedFunction(c.Action.Field).Call(context.Background(), args...)
	if thrown, throws := module.ExportedGlobal(ExportThrown).(api.MutableGlobal); throws && err == nil && uint32(thrown.Get()) != 0 {
		thrown.Set(0)
		return nil, errThrown
	}
	return results, err
}
