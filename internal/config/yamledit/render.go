package yamledit

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/token"
)

// bare matches text that needs no quotes, even between brackets.
var bare = regexp.MustCompile(`^(\./|[A-Za-z$/])[\w./@:-]*[\w/]$`)

// fitsInline leaves mappings to lines of their own, where they are easier to edit by hand.
func fitsInline(value any) bool {
	switch value := value.(type) {
	case yaml.MapSlice:
		return len(value) == 0
	case []any:
		return !slices.ContainsFunc(value, func(item any) bool { return !fitsInline(item) })
	}
	return true
}

func inline(value any) string {
	switch value := value.(type) {
	case yaml.MapSlice:
		return "{" + inlineMembers(value) + "}"
	case []any:
		items := make([]string, len(value))
		for i, item := range value {
			items[i] = inline(item)
		}
		return "[" + strings.Join(items, ", ") + "]"
	case string:
		if bare.MatchString(value) && !token.IsNeedQuoted(value) {
			return value
		}
		return strconv.Quote(value)
	case float64:
		if text := strconv.FormatFloat(value, 'f', -1, 64); strings.Contains(text, ".") {
			return text
		}
		return strconv.FormatFloat(value, 'f', 1, 64)
	case nil:
		return "null"
	}
	return fmt.Sprint(value)
}

func inlineMembers(members yaml.MapSlice) string {
	pairs := make([]string, len(members))
	for i, member := range members {
		pairs[i] = inline(member.Key) + ": " + inline(member.Value)
	}
	return strings.Join(pairs, ", ")
}

// block gives a value's lines, with no margin.
func block(value any) (lines []string) {
	switch value := value.(type) {
	case yaml.MapSlice:
		for _, member := range value {
			if fitsInline(member.Value) {
				lines = append(lines, inlineMembers(yaml.MapSlice{member}))
				continue
			}
			lines = append(lines, inline(member.Key)+":")
			for _, line := range block(member.Value) {
				lines = append(lines, "  "+line)
			}
		}
	case []any:
		for _, item := range value {
			margin := "- "
			for _, line := range block(item) {
				lines, margin = append(lines, margin+line), "  "
			}
		}
	}
	if lines == nil {
		return []string{inline(value)}
	}
	return lines
}
