package yamledit

import (
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
)

// These give the new text. They need not notice a layout that they get wrong,
// since edit checks the result.

func (d *document) put(at place, value any) string {
	for _, step := range slices.Backward(at.missing) {
		if key, isKey := step.(string); isKey {
			value = yaml.MapSlice{{Key: key, Value: value}}
		}
	}
	members, isMapping := value.(yaml.MapSlice)
	if len(at.missing) == 0 || !isMapping {
		return d.replace(at, value)
	}
	switch node := at.node.(type) {
	case *ast.MappingNode:
		if node.IsFlowStyle {
			return d.addInline(node, len(node.Values), inlineMembers(members))
		}
		whole := d.span(node)
		return d.addLines(whole.end, d.column(whole.start), block(members))
	case *ast.AliasNode:
		alias := d.span(node)
		return d.splice(alias, "{<<: "+d.text[alias.start:alias.end]+", "+inlineMembers(members)+"}")
	}
	return d.replace(at, value)
}

func (d *document) replace(at place, value any) string {
	if at.node == nil {
		return d.addLines(len(d.text), 0, block(value))
	}
	old := d.span(at.node)
	if at.pair == nil {
		return d.splice(old, inline(value))
	}
	colon := d.spans[at.pair.Start].end
	_, wasScalar := at.node.(ast.ScalarNode)
	switch {
	case old.end > 0 && (at.inFlow || wasScalar && fitsInline(value)):
		return d.splice(old, inline(value))
	case at.inFlow || fitsInline(value):
		return d.splice(span{colon, max(colon, old.end)}, " "+inline(value))
	}
	cleared := document{text: d.splice(span{colon, max(colon, old.end)}, "")}
	return cleared.addLines(colon, d.column(d.span(at.pair.Key).start)+2, block(value))
}

func (d *document) appendItem(at place, value any) string {
	list, isList := at.node.(*ast.SequenceNode)
	switch {
	case len(at.missing) > 0 || at.node == nil || at.node.Type() == ast.NullType || isList && len(list.Values) == 0:
		return d.put(at, []any{value})
	case !isList:
		lone := d.span(at.node)
		return d.splice(lone, "["+d.text[lone.start:lone.end]+", "+inline(value)+"]")
	case list.IsFlowStyle:
		return d.addInline(list, len(list.Values), inline(value))
	}
	whole := d.span(list)
	return d.addLines(whole.end, d.column(whole.start), block([]any{value}))
}

func (d *document) removeItem(at place, index int) string {
	list, isList := at.node.(*ast.SequenceNode)
	switch {
	case len(at.missing) > 0 || at.pair == nil || isList && index >= len(list.Values):
		return d.text
	case !isList:
		return d.splice(span{d.spans[at.pair.Start].end, d.span(at.pair).end}, "")
	}
	item := d.span(list.Values[index])
	if !list.IsFlowStyle {
		dash := d.spans[list.Entries[index].Start]
		return d.splice(span{dash.start - d.column(dash.start), d.nextLine(max(item.end, dash.end))}, "")
	}
	if rest := strings.TrimLeft(d.text[item.end:], " "); strings.HasPrefix(rest, ",") {
		item.end = len(d.text) - len(strings.TrimLeft(rest[1:], " "))
	} else if before := strings.TrimRight(d.text[:item.start], " "); strings.HasSuffix(before, ",") {
		item.start = len(before) - 1
	}
	return d.splice(item, "")
}

// addInline adds to a list in brackets or a mapping in braces, which has count entries.
func (d *document) addInline(node ast.Node, count int, entry string) string {
	at := d.span(node).start + 1
	if list, isList := node.(*ast.SequenceNode); isList && count > 0 {
		at, entry = d.span(list.Values[count-1]).end, ", "+entry
	} else if count > 0 {
		at, entry = d.span(node.(*ast.MappingNode).Values[count-1]).end, ", "+entry
	}
	return d.splice(span{at, at}, entry)
}

// addLines puts lines below the line of offset, and below the comments under it
// that are indented further, which belong to what is above.
func (d *document) addLines(offset, indent int, lines []string) string {
	newline := "\n"
	if first, _, _ := strings.Cut(d.text, "\n"); strings.HasSuffix(first, "\r") {
		newline = "\r\n"
	}
	margin, at := strings.Repeat(" ", indent), d.nextLine(offset)
	for line := range strings.Lines(d.text[at:]) {
		if !strings.HasPrefix(line, margin+" ") || !strings.HasPrefix(strings.TrimSpace(line), "#") {
			break
		}
		at += len(line)
	}
	added := margin + strings.Join(lines, newline+margin) + newline
	if before := strings.TrimPrefix(d.text[:at], byteOrderMark); before != "" && !strings.HasSuffix(before, "\n") {
		added = newline + added
	}
	return d.splice(span{at, at}, added)
}

func (d *document) splice(old span, text string) string {
	return d.text[:old.start] + text + d.text[max(old.start, old.end):]
}

func (d *document) column(offset int) int {
	before := strings.TrimPrefix(d.text[:offset], byteOrderMark)
	return len(before) - strings.LastIndexByte(before, '\n') - 1
}

func (d *document) nextLine(offset int) int {
	_, rest, _ := strings.Cut(d.text[offset:], "\n")
	return len(d.text) - len(rest)
}
