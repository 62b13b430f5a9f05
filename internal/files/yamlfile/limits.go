package yamlfile

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/goccy/go-yaml/token"
)

// MaxSize is the most bytes of text that a file may have.
const MaxSize = 1 << 20

// Further limits on a file. The last three count what aliases expand to.
const (
	maxKeySize = 200
	maxDepth   = 64
	maxValues  = 10_000
	maxText    = 4 << 20
)

// checkSize comes before parsing, which keeps a copy of the path to each value,
// and whose time grows with the square of the number of keys.
func checkSize(file string, tokens token.Tokens) error {
	var (
		brackets, values int
		indents          []int // the columns of the open blocks
	)
	for _, t := range tokens {
		opener := t
		switch t.Type {
		case token.SequenceEndType, token.MappingEndType:
			brackets--
			continue
		case token.SequenceStartType, token.MappingStartType:
			brackets++
		case token.MappingValueType:
			opener = cmp.Or(t.Prev, t)
			if len(opener.Value) > maxKeySize {
				return fmt.Errorf("%s:%d: a key is longer than %d bytes", file, t.Position.Line, maxKeySize)
			}
		case token.SequenceEntryType, token.MappingKeyType, token.CollectEntryType, token.AnchorType, token.TagType:
		default:
			continue
		}
		if brackets == 0 {
			column := opener.Position.Column
			indents = append(slices.DeleteFunc(indents, func(open int) bool { return open >= column }), column)
		}
		if brackets+len(indents) > maxDepth {
			return fmt.Errorf("%s:%d: nested more than %d deep", file, t.Position.Line, maxDepth)
		}
		values++
		if values > maxValues {
			return fmt.Errorf("%s:%d: more than %d values", file, t.Position.Line, maxValues)
		}
	}
	return nil
}
