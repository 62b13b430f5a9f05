package pdk

import (
	"bytes"
	"encoding/json"
	"strings"
)

// unescaper undoes the three escapes of non-ASCII characters that encoding/json
// always makes. Its first pair steps over an escaped backslash.
var unescaper = strings.NewReplacer(`\\`, `\\`, `\u2028`, "\u2028", `\u2029`, "\u2029", `\ufffd`, "\ufffd")

// encode gives JSON with HTML and non-ASCII characters as they are: a model
// reads it, and an escape costs tokens and counts toward a tool's limit.
func encode(v any) ([]byte, error) {
	if raw, ok := v.(*json.RawMessage); ok && raw != nil && len(*raw) > 0 {
		return *raw, nil
	}
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		return nil, err
	}
	data := buffer.Bytes()[:buffer.Len()-1] // without Encode's newline
	if bytes.Contains(data, []byte(`\u`)) {
		data = []byte(unescaper.Replace(string(data)))
	}
	return data, nil
}
