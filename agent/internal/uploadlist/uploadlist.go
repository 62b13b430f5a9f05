// Package uploadlist puts the list of uploaded files at the top of a person's message, and takes it off.
package uploadlist

import "strings"

// Clients know these marks, and hide what is between them.
const (
	opening = "<uploaded_files>\n"
	closing = "</uploaded_files>\n\n"
)

// With returns text with list in place of any that it had.
func With(list, text string) string { return opening + list + closing + Without(text) }

// Without returns the person's own words.
func Without(text string) string {
	if strings.HasPrefix(text, opening) {
		if _, rest, ok := strings.Cut(text, closing); ok {
			return rest
		}
	}
	return text
}
