package webpage

import (
	"regexp"
	"slices"
	"strings"

	"github.com/JohannesKaufmann/dom"
	"golang.org/x/net/html"
)

// formula gives MathML as the TeX that it was made from, if it has that, and otherwise on one line.
func formula(n *html.Node) string {
	for inner := range n.Descendants() {
		if inner.Data == "annotation" && attribute(inner, "encoding") == "application/x-tex" && words(inner) != "" {
			return "$" + words(inner) + "$"
		}
	}
	text := linear(n)
	if text == "" {
		text = attribute(n, "alttext")
	}
	// Beside a digit, as in 3½, it would change the number.
	if before := n.PrevSibling; before != nil && lastText(before) != nil && endsOpen.MatchString(lastText(before).Data) {
		text = " " + text
	}
	if startsOpen.MatchString(following(n)) {
		text += " "
	}
	return text
}

var (
	endsOpen   = regexp.MustCompile(`[\pL\pN)]$`)
	startsOpen = regexp.MustCompile(`^[\pL\pN(]`)
	// operand is a number, one character, or something in one pair of parentheses.
	operand = regexp.MustCompile(`^(.|[\d.]+|\([^()]*\))$`)
	// arity is how many children an element must have. One with any other number is read as a row.
	arity = map[string]int{"mfrac": 2, "mroot": 2, "msub": 2, "msup": 2, "munder": 2, "mover": 2, "msubsup": 3, "munderover": 3}
	// invisible are the operators for function application, times, a comma and plus.
	invisible = strings.NewReplacer("\u2061", " ", "\u2062", " ", "\u2063", ",", "\u2064", "+")
)

func linear(n *html.Node) string {
	if n.Type == html.TextNode {
		return invisible.Replace(strings.Join(strings.Fields(n.Data), " "))
	}
	children := slices.DeleteFunc(dom.AllChildNodes(n), func(child *html.Node) bool { return child.Type != html.ElementNode && !isText(child) })
	parts := make([]string, max(3, len(children)))
	for i, child := range children {
		parts[i] = linear(child)
	}
	if want, fixed := arity[n.Data]; len(children) == 0 || fixed && len(children) != want {
		return row(children, parts)
	}
	switch n.Data {
	case "annotation-xml", "mphantom":
		return ""
	case "semantics", "maction":
		return parts[0]
	case "mfrac":
		if thickness := attribute(n, "linethickness"); thickness != "" && strings.Trim(thickness, "0.pxtem") == "" {
			return group(parts[0]) + " choose " + group(parts[1])
		}
		return group(parts[0]) + "/" + group(parts[1])
	case "msup", "mover":
		return scripted(children[0], parts[0], "", parts[1])
	case "msub", "munder", "msubsup", "munderover":
		return scripted(children[0], parts[0], parts[1], parts[2])
	case "mmultiscripts":
		return multiscripts(children, parts)
	case "msqrt":
		return "sqrt(" + row(children, parts) + ")"
	case "mroot":
		return "(" + parts[0] + ")^(1/" + group(parts[1]) + ")"
	case "mfenced":
		return dom.GetAttributeOr(n, "open", "(") + strings.Join(parts[:len(children)], ", ") + dom.GetAttributeOr(n, "close", ")")
	case "mtable":
		return "[" + strings.Join(parts[:len(children)], "; ") + "]"
	case "mtr", "mlabeledtr":
		return strings.Join(parts[:len(children)], ", ")
	case "menclose":
		if strings.Contains(attribute(n, "notation"), "strike") {
			return "~~" + row(children, parts) + "~~"
		}
	case "apply": // Content MathML names its operator by an empty element.
		if parts[0] == "" {
			parts[0] = children[0].Data
		}
		return parts[0] + "(" + strings.Join(parts[1:len(children)], ", ") + ")"
	}
	return row(children, parts)
}

// row writes parts side by side, with a space where two would run into one.
func row(children []*html.Node, parts []string) string {
	var text strings.Builder
	previous := ""
	for i, child := range children {
		part := parts[i]
		if part == "" {
			continue
		}
		if child.Data == "mfrac" && (previous == "/" || i+1 < len(children) && startsOpen.MatchString(parts[i+1])) {
			part = "(" + part + ")"
		}
		isOpen := endsOpen.MatchString(previous) || previous != "" && arity[children[i-1].Data] > 0
		if isOpen && startsOpen.MatchString(part) && (part != "(" || children[i-1].Data != "mi") {
			text.WriteByte(' ')
		}
		text.WriteString(part)
		previous = part
	}
	return text.String()
}

func group(text string) string {
	if text == "" || operand.MatchString(text) {
		return text
	}
	return "(" + text + ")"
}

// scripted writes a base with its subscript and its superscript, of which either may be empty.
func scripted(base *html.Node, text, sub, sup string) string {
	if base.Data != "mi" && base.Data != "mo" {
		text = group(text)
	}
	if sub != "" {
		text += "_" + group(sub)
	}
	if sup != "" {
		text += "^" + group(sup)
	}
	return text
}

// multiscripts has a base and pairs of scripts. Those after <mprescripts> stand before the base.
func multiscripts(children []*html.Node, parts []string) string {
	var before, after strings.Builder
	side := &after
	for i := 1; i < len(children); i++ {
		if children[i].Data == "mprescripts" {
			side = &before
			continue
		}
		i++
		if i < len(children) {
			side.WriteString(scripted(children[0], "", parts[i-1], parts[i]))
		}
	}
	return group(before.String()) + group(parts[0]) + after.String()
}
