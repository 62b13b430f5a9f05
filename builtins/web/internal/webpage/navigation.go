package webpage

import (
	"regexp"
	"slices"
	"strings"

	"github.com/JohannesKaufmann/dom"
	"golang.org/x/net/html"
)

const (
	// restHeading stands between a page's content and what was moved behind it.
	restHeading = "[The rest of the page: navigation, side bars and the like]"
	// leadBytes is how much text outside links shows that the content has begun.
	leadBytes = 200
)

var (
	asideRoles = []string{"navigation", "banner", "contentinfo", "complementary", "search", "dialog", "alertdialog", "menu", "menubar"}
	asideName  = regexp.MustCompile(`(?i)(^|[ _-])(nav|navbar|navigation|sidebar|breadcrumbs?|cookies?|consent)([ _-]|$)`)
)

// weight is how much an element holds: bytes of text outside links and within them, and links.
type weight struct{ prose, linked, links int }

// sorter decides what is not a page's content. A wrong guess only changes the order.
type sorter struct {
	weights map[*html.Node]weight
	total   weight
	// main is the element that the page calls its content, and toMain holds those around it.
	main   *html.Node
	toMain map[*html.Node]bool
	// kept is how much prose has been left in place so far.
	kept  int
	moved []*html.Node
}

// moveNavigation puts the menus, side bars and footers of a body after its content.
func moveNavigation(body *html.Node) {
	s := sorter{weights: map[*html.Node]weight{}, toMain: map[*html.Node]bool{}}
	s.total = s.weigh(body, false)
	for n := range body.Descendants() {
		if (is(n, "main") || attribute(n, "role") == "main") && s.weights[n].prose > s.weights[s.main].prose {
			s.main = n
		}
	}
	if s.main != nil {
		for n := range s.main.Ancestors() {
			s.toMain[n] = true
		}
	}
	s.visit(body, false)
	rest := element("div")
	for _, n := range s.moved {
		n.Parent.InsertBefore(element("div"), n) // or its neighbours might run together
		n.Parent.RemoveChild(n)
		rest.AppendChild(element("div", n))
	}
	if firstText(rest) != nil && firstText(body) != nil {
		body.AppendChild(element("p", textNode(restHeading)))
	}
	body.AppendChild(rest)
}

func (s *sorter) weigh(n *html.Node, inLink bool) (w weight) {
	if n.Type == html.TextNode {
		if length := len(strings.TrimSpace(n.Data)); inLink {
			w.linked = length
		} else {
			w.prose = length
		}
		return w
	}
	if is(n, "a") && attribute(n, "href") != "" {
		w.links, inLink = 1, true
	}
	for child := range n.ChildNodes() {
		inner := s.weigh(child, inLink)
		w = weight{w.prose + inner.prose, w.linked + inner.linked, w.links + inner.links}
	}
	if !is(n, "td", "th", "tr", "a", "span") { // which are many, and never judged
		s.weights[n] = w
	}
	return w
}

// visit goes through what n holds. Within content, a header, a footer or an aside is the content's own.
func (s *sorter) visit(n *html.Node, inContent bool) {
	inContent = inContent || n == s.main || is(n, "article", "section", "blockquote", "figure")
	headed := false // whether a heading has come that a list of links may belong to
	for child := range n.ChildNodes() {
		switch {
		case s.toMain[child] || child == s.main:
			s.visit(child, inContent)
		case s.toMain[n] && !s.leadsMain(child), s.isAside(child, inContent, headed):
			s.moved = append(s.moved, child)
		case child.Type == html.TextNode:
			s.kept += len(strings.TrimSpace(child.Data))
		case is(child, "table", "ul", numberedList, "dl", "p", "pre", "a"): // whose parts belong together
			s.kept += s.weights[child].prose
		default:
			s.visit(child, inContent)
		}
		headed = headed || child.Type == html.ElementNode && dom.NameIsHeading(child.Data)
	}
}

// leadsMain reports whether something beside the main element is its title, or has more to say than it.
func (s *sorter) leadsMain(n *html.Node) bool {
	return is(n, "h1") || s.weights[n].links < 3 && first(n, "h1") != nil || 2*s.weights[n].prose > s.total.prose
}

func (s *sorter) isAside(n *html.Node, inContent, headed bool) bool {
	if !isBlock(n) {
		return false
	}
	w := s.weights[n]
	switch mostlyLinks := w.links >= 3 && w.linked > 2*w.prose; {
	case is(n, "nav", "dialog") || slices.Contains(asideRoles, attribute(n, "role")):
		return true
	case 2*w.prose > s.total.prose: // a wrapper of the content, whatever it is called
		return false
	case attribute(n, "hidden") == "marked" && s.kept < leadBytes && !inContent:
		return true
	case !inContent && is(n, "footer", "aside"):
		return true
	case !inContent && is(n, "header") && first(n, "h1") == nil:
		return true
	case is(n, "div", "ul") && asideName.MatchString(attribute(n, "class")+" "+attribute(n, "id")) && first(n, "h1") == nil:
		// Once the content has begun, such a name may be that of one of its topics.
		return s.kept < leadBytes || !inContent && mostlyLinks
	default:
		return s.kept < leadBytes && !headed && mostlyLinks && is(n, "div", "ul", "header", "table") && first(n, "h1") == nil
	}
}
