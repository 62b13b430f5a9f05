// Package bundle describes what a plugin's bundle offers, and what can be wrong with one.
//
// A bundle is a folder, a zip of one, or a bare module. Package runtime loads it,
// and gives its checked declaration as a [Contribution], or the rule that it breaks
// as a [Problem]. docs/bundles.md has the rules.
package bundle
