package webpage

import (
	"slices"
	"strings"

	"github.com/JohannesKaufmann/dom"
	"golang.org/x/net/html"
)

// is reports whether n is an HTML element with one of the names.
func is(n *html.Node, names ...string) bool {
	return n != nil && n.Type == html.ElementNode && n.Namespace == "" && slices.Contains(names, n.Data)
}

// first gives the first element below top that has one of the names, or nil.
func first(top *html.Node, names ...string) *html.Node {
	for n := range top.Descendants() {
		if is(n, names...) {
			return n
		}
	}
	return nil
}

func attribute(n *html.Node, key string) string {
	return strings.TrimSpace(dom.GetAttributeOr(n, key, ""))
}

func has(n *html.Node, key string) bool {
	_, ok := dom.GetAttribute(n, key)
	return ok
}

func setAttribute(n *html.Node, key, value string) {
	n.Attr = append(slices.DeleteFunc(n.Attr, func(a html.Attribute) bool { return a.Key == key }), html.Attribute{Key: key, Val: value})
}

// words is the text that a node holds, on one line.
func words(n *html.Node) string { return strings.Join(strings.Fields(dom.CollectText(n)), " ") }

func textNode(text string) *html.Node { return &html.Node{Type: html.TextNode, Data: text} }

func element(name string, children ...*html.Node) *html.Node {
	n := &html.Node{Type: html.ElementNode, Data: name}
	for _, child := range children {
		n.AppendChild(child)
	}
	return n
}

func rename(n *html.Node, name string) { n.Data, n.DataAtom, n.Namespace = name, 0, "" }

// replace makes text all that an element holds. The converter joins neighbouring text nodes in
// quadratic time, so the element stays around it, as one that means nothing.
func replace(n *html.Node, text string) {
	rename(n, "data")
	n.FirstChild, n.LastChild = nil, nil
	if text != "" {
		n.AppendChild(textNode(text))
	}
}

func isBlock(n *html.Node) bool {
	return n.Type == html.ElementNode && dom.NameIsBlockNode(n.Data) ||
		is(n, numberedList, "caption", "thead", "tbody", "tfoot", "tr", "th", "td")
}

// enclose puts marks around the text that n holds, anew in each paragraph, item or cell.
func enclose(n *html.Node, open, closing string) {
	var start, end *html.Node // the children that have text, since the last block
	flush := func() {
		if start != nil {
			n.InsertBefore(textNode(takeSpace(firstText(start), strings.TrimLeft)+open), start)
			n.InsertBefore(textNode(closing+takeSpace(lastText(end), strings.TrimRight)), end.NextSibling)
		}
		start = nil
	}
	for _, child := range dom.AllChildNodes(n) {
		if isBlock(child) || dom.ContainsNode(child, isBlock) {
			flush()
			enclose(child, open, closing)
		} else if firstText(child) != nil {
			end = child
			if start == nil {
				start = child
			}
		}
	}
	flush()
}

// takeSpace trims one end of a text node, and gives a space if there was any.
func takeSpace(n *html.Node, trim func(text, cutset string) string) string {
	before := len(n.Data)
	n.Data = trim(n.Data, " \t\n\u00a0")
	if len(n.Data) < before {
		return " "
	}
	return ""
}

func isText(n *html.Node) bool { return n.Type == html.TextNode && strings.TrimSpace(n.Data) != "" }

// firstText gives the first text node that is not blank, of n and what it holds, or nil.
func firstText(n *html.Node) *html.Node {
	if isText(n) {
		return n
	}
	return dom.FindFirstNode(n, isText)
}

func lastText(n *html.Node) *html.Node {
	if isText(n) {
		return n
	}
	for child := n.LastChild; child != nil; child = child.PrevSibling {
		if found := lastText(child); found != nil {
			return found
		}
	}
	return nil
}
