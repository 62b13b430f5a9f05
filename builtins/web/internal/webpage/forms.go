package webpage

import (
	"cmp"
	"strings"

	"golang.org/x/net/html"
)

func box(ticked bool) string {
	if ticked {
		return " [x] "
	}
	return " [ ] "
}

// field shows what a field has been filled with. An empty one has nothing to tell.
func field(value string) string {
	if strings.TrimSpace(value) == "" {
		return " "
	}
	return mark("field", value)
}

func input(n *html.Node) string {
	switch strings.ToLower(attribute(n, "type")) {
	case "checkbox", "radio":
		return box(has(n, "checked"))
	case "hidden", "password":
		return ""
	case "submit", "reset", "button":
		return " " + attribute(n, "value") + " "
	}
	return field(attribute(n, "value"))
}

func choices(n *html.Node) string {
	var all []string
	for option := range n.Descendants() {
		if is(option, "option") {
			text := cmp.Or(attribute(option, "label"), words(option))
			if has(option, "selected") {
				text += " (selected)"
			}
			all = append(all, text)
		}
	}
	return mark("choices", strings.Join(all, "; "))
}
