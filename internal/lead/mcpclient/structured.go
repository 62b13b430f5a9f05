package mcpclient

import (
	"encoding/json"
	"math"
	"reflect"
	"slices"
	"strings"
)

// structuredText writes a result's structuredContent, or nothing if its texts say the same.
func structuredText(data any, texts []string) string {
	if data == nil || repeats(data, texts) {
		return ""
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(data) // what was decoded encodes
	if mayBeRounded(data) {
		text.WriteString("[Numbers of 16 digits or more in this JSON may have been rounded.]")
	}
	return strings.TrimSpace(text.String())
}

// repeats reports whether data is one of the texts, as the specification advises. The Python
// SDK also wraps a value that is no object as {"result": value}, with a text for each item of a list.
func repeats(data any, texts []string) bool {
	if slices.ContainsFunc(texts, func(text string) bool { return says(text, data) }) {
		return true
	}
	switch data := data.(type) {
	case map[string]any:
		wrapped, ok := data["result"]
		return ok && len(data) == 1 && len(texts) > 0 && repeats(wrapped, texts)
	case []any:
		return len(data) > 0 && slices.EqualFunc(texts, data, says)
	}
	return false
}

func says(text string, value any) bool {
	var decoded any
	return value == text || json.Unmarshal([]byte(text), &decoded) == nil && reflect.DeepEqual(decoded, value)
}

// mayBeRounded reports whether value has an integer that is too long for a float64, as which
// the SDK decodes every number.
func mayBeRounded(value any) bool {
	switch value := value.(type) {
	case float64:
		return math.Abs(value) >= 1<<53
	case []any:
		return slices.ContainsFunc(value, mayBeRounded)
	case map[string]any:
		for _, member := range value {
			if mayBeRounded(member) {
				return true
			}
		}
	}
	return false
}
