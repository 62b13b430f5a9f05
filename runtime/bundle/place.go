package bundle

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// place is where a problem is.
type place struct {
	name   string // what a message calls the text or the file
	file   string // the file of the bundle that holds or returned it, if any
	key    string // such as tools[0].name
	member string // a key under that one which is unknown or missing, and which the fix names
	line   int
}

func inFile(name string) place { return place{name: name, file: name} }

// outside is a place that is no file of the bundle.
func outside(name string) place { return place{name: name} }

func (p place) at(key string) place {
	p.key = strings.TrimPrefix(p.key+"."+key, ".")
	return p
}

func (p place) item(i int) place {
	p.key += "[" + strconv.Itoa(i) + "]"
	return p
}

func (p place) withMember(name string) place {
	p.member = name
	return p
}

func (p place) String() string {
	switch {
	case p.line != 0:
		return fmt.Sprintf("%s:%d", p.name, p.line)
	case p.key != "":
		return p.name + ": " + p.key
	}
	return p.name
}

// lineIn gives the line of p's key in a JSON text or, if the key is missing, that
// of what should hold it.
func (p place) lineIn(text []byte) int {
	steps := strings.FieldsFunc(p.key, func(r rune) bool { return r == '.' || r == '[' || r == ']' })
	if p.member != "" {
		steps = append(steps, p.member)
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true))
	offset := 0
	for _, step := range steps {
		if !seek(decoder, step) {
			break
		}
		offset = int(decoder.InputOffset())
	}
	return lineAt(text, len(text)-len(bytes.TrimLeft(text[offset:], ":, \t\r\n")))
}

// seek enters the next object or list, and stops before the value of a key or an index.
func seek(decoder *jsontext.Decoder, step string) bool {
	opening, err := decoder.ReadToken()
	kind := opening.Kind()
	if err != nil || kind != '{' && kind != '[' {
		return false
	}
	for i := 0; decoder.PeekKind() != '}' && decoder.PeekKind() != ']'; i++ {
		name := strconv.Itoa(i)
		if kind == '{' {
			token, err := decoder.ReadToken()
			if err != nil {
				return false
			}
			name = token.String()
		}
		if name == step {
			return true
		}
		if decoder.SkipValue() != nil {
			return false
		}
	}
	return false
}

func lineAt(text []byte, offset int) int {
	return 1 + bytes.Count(text[:min(offset, len(text))], []byte("\n"))
}
