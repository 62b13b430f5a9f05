package scaffold

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

var (
	notPlain = regexp.MustCompile(`[^a-z0-9]+`)
	notWord  = regexp.MustCompile(`[^\pL\pM\pN]+`)
)

// names makes, from a folder's name, one that is valid as a namespace, a browser
// module, a Go module and a crate, and a title that needs no escape in any of the templates.
func names(folder string) (name, title string) {
	folder = fmt.Sprintf("%.48s", folder)
	name = strings.Trim(notPlain.ReplaceAllString(strings.ToLower(folder), "-"), "-")
	if name == "" || name[0] < 'a' {
		name = strings.TrimSuffix("plugin-"+name, "-")
	}
	letters := []rune(cmp.Or(strings.TrimSpace(notWord.ReplaceAllString(folder, " ")), name))
	letters[0] = unicode.ToTitle(letters[0])
	return name, string(letters)
}
