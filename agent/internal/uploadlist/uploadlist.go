// Package uploadlist puts the list of uploaded files at the top of a person's message, and takes it off.
package uploadlist

import "strings"

// Clients know these marks, and hide what is between them.
const (
	opening = "<uploaded_files>\n"
	closing = "</uploaded_files>\n\n"
)

// With returns a person's words under a list. Words that themselves begin as a list does get an
// empty one, so that taking one list off always gives back what was typed.
func With(list, words string) string {
	if list == "" && Without(words) == words {
		return words
	}
	return opening + list + closing + words
}

// Without returns the person's own words.
func Without(text string) string {
	if strings.HasPrefix(text, opening) {
		if _, rest, ok := strings.Cut(text, closing); ok {
			return rest
		}
	}
	return text
}
