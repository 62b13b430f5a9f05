package webpage

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/JohannesKaufmann/dom"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/marker"
	"golang.org/x/net/html"
)

// numberedList is the name of an <ol> whose items have their labels. The converter would
// number them itself, without regard to value, type, reversed or empty items.
const numberedList = "numbered"

var (
	listStyle = regexp.MustCompile(`(lower|upper)-(alpha|latin|roman)`)
	listTypes = map[string]string{"lower-alpha": "a", "lower-latin": "a", "upper-alpha": "A", "upper-latin": "A", "lower-roman": "i", "upper-roman": "I"}
)

// number labels the items of an <ol> as a browser does.
func number(list *html.Node) {
	items := slices.DeleteFunc(dom.AllChildElements(list), func(n *html.Node) bool { return !is(n, "li") })
	next, step := 1, 1
	if has(list, "reversed") {
		next, step = len(items), -1
	}
	kind, styled := listTypes[listStyle.FindString(attribute(list, "style"))]
	if !styled {
		kind = attribute(list, "type")
	}
	next = integer(list, "start", next)
	for _, item := range items {
		next = integer(item, "value", next)
		setAttribute(item, "label", numeral(next, kind)+". ")
		rename(item, "div")
		next += step
	}
	rename(list, numberedList)
}

func integer(n *html.Node, key string, otherwise int) int {
	if value, err := strconv.ParseInt(attribute(n, key), 10, 32); err == nil {
		return int(value)
	}
	return otherwise
}

func numeral(n int, kind string) (text string) {
	switch {
	case n > 0 && strings.EqualFold(kind, "a"):
		for ; n > 0; n = (n - 1) / 26 {
			text = string(rune('a'+(n-1)%26)) + text
		}
	case n > 0 && n < 4000 && strings.EqualFold(kind, "i"):
		signs := strings.Fields("m cm d cd c xc l xl x ix v iv i")
		for i, value := range []int{1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1} {
			text += strings.Repeat(signs[i], n/value)
			n %= value
		}
	default:
		return strconv.Itoa(n)
	}
	if kind == "A" || kind == "I" {
		return strings.ToUpper(text)
	}
	return text
}

var (
	// codeNewline is how the converter writes a line break within a block of code, until the end.
	codeNewline = string(marker.BytesMarkerCodeBlockNewline)
	indented    = strings.NewReplacer("\n\n", "\n\n   ", "\n", "\n   ", codeNewline, codeNewline+"   ")
)

func renderNumbered(ctx converter.Context, w converter.Writer, list *html.Node) converter.RenderStatus {
	var text strings.Builder
	for item := range list.ChildNodes() {
		var content strings.Builder
		ctx.RenderNodes(ctx, &content, item)
		if line := dom.GetAttributeOr(item, "label", "") + strings.TrimSpace(content.String()); line != "" {
			text.WriteString("\n" + indented.Replace(line))
		}
	}
	_, _ = w.WriteString("\n" + text.String() + "\n\n") // it writes to memory
	return converter.RenderSuccess
}
