package webpage

import (
	"cmp"
	"net/url"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/JohannesKaufmann/dom"
	"golang.org/x/net/html"
)

// place is what a node inherits from those around it.
type place struct {
	address                *url.URL
	hidden, struck, inCell bool
}

// rewrite changes n and what it holds into elements and text whose meaning the converter keeps.
func rewrite(n *html.Node, at place) {
	if n.Type == html.CommentNode {
		n.Type = html.ElementNode
		replace(n, "")
	}
	if n.Type != html.ElementNode {
		return
	}
	style := strings.ToLower(strings.ReplaceAll(attribute(n, "style"), " ", ""))
	hides := !at.hidden && isHidden(n, style)
	strikes := !at.struck && (is(n, "del", "s", "strike") || strings.Contains(style, "line-through"))
	at.hidden, at.struck, at.inCell = at.hidden || hides, at.struck || strikes, at.inCell || is(n, "td", "th")

	if text, ok := standIn(n, at); ok {
		replace(n, text)
	} else {
		for _, child := range dom.AllChildNodes(n) {
			rewrite(child, at)
		}
		restate(n, at)
	}
	switch {
	case is(n, "sup") || strings.Contains(style, "vertical-align:super"):
		script(n, "^")
	case is(n, "sub") || strings.Contains(style, "vertical-align:sub"):
		script(n, "_")
	}
	if strikes {
		enclose(n, "~~", "~~")
	}
	if hides {
		enclose(n, "[hidden: ", "]")
		setAttribute(n, "hidden", "marked")
	}
}

// isHidden leaves out MathML that is hidden only because a picture of it is shown.
func isHidden(n *html.Node, style string) bool {
	hidden := has(n, "hidden") && attribute(n, "hidden") != "until-found" ||
		strings.Contains(style, "display:none") || strings.Contains(style, "visibility:hidden")
	return hidden && !strings.Contains(attribute(n, "class"), "mathml")
}

// standIn gives the text that takes the place of an element with all that it holds, if any does.
func standIn(n *html.Node, at place) (text string, ok bool) {
	// KaTeX and MediaWiki draw a formula beside its MathML.
	if class := attribute(n, "class"); strings.Contains(class, "katex-html") || strings.Contains(class, "mwe-math-fallback") {
		return "", true
	}
	switch n.Data {
	case "math":
		return formula(n), true
	case "script":
		if strings.HasPrefix(attribute(n, "type"), "math/tex") {
			return "$" + words(n) + "$", true
		}
		return "", true
	case "style", "link", "meta", "title", "rp", "datalist", "noembed":
		return "", true
	case "template":
		return "", !has(n, "shadowrootmode")
	case "input":
		return input(n), true
	case "select":
		return choices(n), true
	case "textarea":
		return field(dom.CollectText(n)), true
	case "progress", "meter":
		return mark(n.Data, strings.TrimSuffix(attribute(n, "value")+" of "+attribute(n, "max"), " of ")), true
	case "svg":
		return drawing(n, at), true
	case "iframe", "frame", "embed":
		return mark("embedded", label(n)+" "+at.resolve(attribute(n, "src"))), true
	case "img":
		source := cmp.Or(at.resolve(attribute(n, "data-src")), at.resolve(attribute(n, "src")))
		setAttribute(n, "src", source)
		if source == "" && attribute(n, "alt") != "" {
			return mark("image", attribute(n, "alt")), true
		}
	}
	return "", false
}

// restate adjusts an element whose children have been rewritten.
func restate(n *html.Node, at place) {
	if checked := attribute(n, "aria-checked"); checked != "" && !strings.HasPrefix(words(n), "[") {
		n.InsertBefore(textNode(box(checked == "true")), n.FirstChild)
	} else if n.FirstChild == nil && is(n, "i", "span") && label(n) != "" {
		replace(n, mark("icon", label(n)))
	}
	switch n.Data {
	case "a":
		setAttribute(n, "href", at.resolve(attribute(n, "href")))
		if attribute(n, "title") == words(n) {
			setAttribute(n, "title", "")
		}
	case "ol":
		number(n)
	case "table":
		if isLayout(n) {
			flatten(n)
		}
	case "q":
		enclose(n, "“", "”")
	case "rt":
		enclose(n, "(", ")")
	case "video", "audio", "object", "canvas":
		source := cmp.Or(attribute(n, "src"), attribute(n, "data"))
		if inner := first(n, "source"); source == "" && inner != nil {
			source = attribute(inner, "src")
		}
		n.InsertBefore(textNode(mark(n.Data, label(n)+" "+at.resolve(source))), n.FirstChild)
	case "summary", "legend", "center", "search", "noscript", "template":
		rename(n, "div")
	case "menu", "dir":
		rename(n, "ul")
	case "var":
		rename(n, "data") // as code it would run into the marks of its subscript
	}
	// A style sheet usually sets these apart, and the converter may make an item inline.
	if is(n, "button", "label", "li") || strings.Contains(n.Data, "-") {
		n.InsertBefore(textNode(" "), n.FirstChild)
		n.AppendChild(textNode(" "))
	}
}

// resolve gives the whole address of a link, or "" if it can't be fetched. A data: address could
// fill the result. One within the page stays short.
func (at place) resolve(reference string) string {
	if reference == "" || reference[0] == '#' {
		return reference
	}
	u, err := at.address.Parse(reference)
	if err != nil || u.Scheme == "data" || u.Scheme == "javascript" {
		return ""
	}
	return u.String()
}

func label(n *html.Node) string { return cmp.Or(attribute(n, "aria-label"), attribute(n, "title")) }

// mark says that something is there which text can't show.
func mark(kind, about string) string {
	about = strings.TrimSpace(about)
	if about != "" {
		kind += ": " + about
	}
	return " [" + kind + "] "
}

// drawing gives an SVG's words. One with none is an ornament, except in a table, where it may be a tick.
func drawing(n *html.Node, at place) string {
	var texts []string
	for inner := range n.Descendants() {
		if isText(inner) && inner.Parent.Data != "style" && inner.Parent.Data != "script" {
			texts = append(texts, inner.Data)
		}
	}
	about := cmp.Or(strings.Join(texts, " "), label(n))
	if about == "" && !at.inCell {
		return ""
	}
	return mark("image", about)
}

// token is one character, one whole number, one word, or a mark in brackets.
var token = regexp.MustCompile(`^(.|\pN+|\pL+|\[[^\]]*\])$`)

// script marks a superscript or a subscript. It has parentheses unless it is one token, and the
// text that follows can't be taken for more of that token.
func script(n *html.Node, sign string) {
	text := words(n)
	if token.MatchString(text) && (first(n, "a") != nil || !runsOn(text, following(n))) {
		enclose(n, sign, "")
	} else {
		enclose(n, sign+"(", ")")
	}
}

func runsOn(text, next string) bool {
	last, _ := utf8.DecodeLastRuneInString(text)
	if unicode.IsNumber(last) {
		after, _ := utf8.DecodeRuneInString(strings.TrimPrefix(next, "."))
		return unicode.IsNumber(after)
	}
	after, _ := utf8.DecodeRuneInString(next)
	return unicode.IsLetter(last) && unicode.IsLetter(after)
}

// following gives the text that comes straight after n on its line.
func following(n *html.Node) string {
	for range 20 { // empty elements and comments may lie between
		for n.NextSibling == nil {
			n = n.Parent
			if n == nil || isBlock(n) {
				return ""
			}
		}
		for n = n.NextSibling; ; n = n.FirstChild {
			if isBlock(n) || is(n, "sup", "sub", "br") {
				return ""
			} else if n.Type == html.TextNode {
				return n.Data
			} else if n.FirstChild == nil {
				break
			}
		}
	}
	return ""
}
