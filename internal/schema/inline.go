package schema

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// inliner walks the places in a document where a schema stands. Anything
// elsewhere, such as a property's name or a constant, is only data.
type inliner struct {
	compiler   *Compiler
	subschemas int
}

// visit refuses references and whatever would make compiling slow, and removes
// the keywords that name other documents. Wrong shapes are left to the metaschema.
func (w *inliner) visit(schema any, at jsontext.Pointer) error {
	w.subschemas++
	w.compiler.subschemas++
	switch {
	case w.subschemas > maxSubschemas:
		return fmt.Errorf("the schema has more than %d subschemas", maxSubschemas)
	case w.compiler.subschemas > maxTotalSubschemas:
		return fmt.Errorf("the plugin's schemas have more than %d subschemas together", maxTotalSubschemas)
	case len(at) > maxLocationBytes:
		return fmt.Errorf("at %s: the path to a subschema may have at most %d bytes", place(string(at)), maxLocationBytes)
	}
	keywords, _ := schema.(map[string]any)
	for _, keyword := range slices.Sorted(maps.Keys(keywords)) {
		if _, isText := keywords[keyword].(string); isText && (keyword == "$schema" || keyword == "$id") {
			delete(keywords, keyword)
		} else if err := w.keyword(keyword, keywords[keyword], at.AppendToken(keyword)); err != nil {
			return err
		}
	}
	return nil
}

func (w *inliner) keyword(keyword string, value any, at jsontext.Pointer) error {
	switch keyword {
	case "$ref", "$dynamicRef", "$recursiveRef":
		return fmt.Errorf("at %s: references are not allowed; write the schema out in place", place(string(at)))
	case "pattern":
		if source, ok := value.(string); ok {
			return w.pattern(source, at)
		}
	case "required", "type":
		return onlyNames(value, at)
	case "not", "if", "then", "else", "items", "additionalItems", "contains", "unevaluatedItems",
		"additionalProperties", "propertyNames", "unevaluatedProperties", "contentSchema",
		"allOf", "anyOf", "oneOf", "prefixItems":
		list, ok := value.([]any)
		if !ok {
			return w.visit(value, at)
		}
		for i, item := range list {
			if err := w.visit(item, at.AppendToken(strconv.Itoa(i))); err != nil {
				return err
			}
		}
	case "properties", "patternProperties", "dependentSchemas", "dependentRequired", "dependencies", "$defs", "definitions":
		members, _ := value.(map[string]any)
		for _, name := range slices.Sorted(maps.Keys(members)) {
			if err := w.member(keyword, name, members[name], at.AppendToken(name)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *inliner) member(keyword, name string, value any, at jsontext.Pointer) error {
	if keyword == "patternProperties" {
		if err := w.pattern(name, at); err != nil {
			return err
		}
	}
	if keyword == "dependentRequired" || keyword == "dependencies" {
		if err := onlyNames(value, at); err != nil {
			return err
		}
	}
	return w.visit(value, at)
}

func (w *inliner) pattern(source string, at jsontext.Pointer) error {
	if _, err := w.compiler.pattern(source); err != nil {
		return fmt.Errorf("at %s: %w", place(string(at)), err)
	}
	return nil
}

// onlyNames keeps all but strings from the metaschema's uniqueItems, which can
// be made quadratic; see uniqueItems.
func onlyNames(value any, at jsontext.Pointer) error {
	list, _ := value.([]any)
	for _, item := range list {
		if _, ok := item.(string); !ok {
			return fmt.Errorf("at %s: the list may hold only strings", place(string(at)))
		}
	}
	return nil
}
