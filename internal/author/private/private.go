// Package private knows which of an author's files must stay out of a bundle, in any language.
package private

import (
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// IsName reports whether a file or folder of that name is hidden, or is of a kind that holds secrets.
func IsName(name string) bool {
	return strings.HasPrefix(name, ".") || slices.Contains([]string{".env", ".key", ".p12", ".pfx"}, strings.ToLower(path.Ext(name)))
}

// RealPath gives a path as absolute and free of links.
func RealPath(name string) (string, error) {
	absolute, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}

// CheckPlace refuses a file that is outside dir, or has a private name in its path there. Both paths
// come from RealPath, so a link can't lend a private file another name.
func CheckPlace(dir, file string) error {
	inner, err := filepath.Rel(dir, file)
	if err != nil || !filepath.IsLocal(inner) {
		return fmt.Errorf("%s is outside the plugin's folder, so it can't go into the bundle; put a copy there", file)
	}
	if slices.ContainsFunc(strings.Split(inner, string(filepath.Separator)), IsName) {
		return fmt.Errorf("%s is hidden or may hold secrets, so it can't go into the bundle; if it is public, give it another name", inner)
	}
	return nil
}

// pemKey matches the start of a key, also inside a JSON string, and not a mere mention of the header.
var pemKey = regexp.MustCompile(`-----BEGIN [A-Z ]*PRIVATE KEY-----(\s|\\[rn])+[A-Za-z0-9+/]{40}`)

// CheckContent refuses a file that holds a private key, whatever its name.
func CheckContent(name string, data []byte) error {
	if pemKey.Match(data) {
		return fmt.Errorf("%s holds a private key, which anyone with the bundle could read; move it out of the plugin's source", name)
	}
	return nil
}
