package cases

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// saved are the results of a case's earlier steps, by the names that they were given.
type saved map[string]any

var reference = regexp.MustCompile(`\{\{(\w+)((?:\.[^.{}]+)*)\}\}`)

// fill decodes JSON, with each {{name.key.0}} replaced. A string that is only a
// reference becomes the value, of whatever type. Other names are left as they are.
func (s saved) fill(text json.RawMessage) (value any, err error) {
	lookup := func(written string) any {
		found, missing := s.lookup(written)
		err = cmp.Or(err, missing)
		return found
	}
	value = mapScalars(decode(text), func(scalar any) any {
		written, ok := scalar.(string)
		switch {
		case !ok || written == "":
			return scalar
		case reference.FindString(written) == written:
			return lookup(written)
		}
		return reference.ReplaceAllStringFunc(written, func(written string) string { return asText(lookup(written)) })
	})
	return value, err
}

func (s saved) lookup(written string) (any, error) {
	parts := reference.FindStringSubmatch(written)
	value, found := s[parts[1]]
	if !found {
		return written, nil
	}
	for _, key := range strings.Split(parts[2], ".")[1:] {
		members, _ := value.(map[string]any)
		items, _ := value.([]any)
		if member, ok := members[key]; ok {
			value = member
		} else if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < len(items) {
			value = items[i]
		} else {
			return nil, fmt.Errorf("%s: there is no %s in %.2000s", written, key, encode(value))
		}
	}
	return value, nil
}

// asText gives a string as it is, and any other value as JSON.
func asText(value any) string {
	if text, ok := value.(string); ok {
		return text
	}
	return string(encode(value))
}
