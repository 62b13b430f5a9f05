package schema

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

const (
	faultsRead  = 16 // some, so that the ones shown seldom depend on the order of a map
	faultsShown = 3
	maxRunes    = 200
)

// summarize turns the validator's tree of errors, which may be far larger than
// the input, into one line.
func summarize(err error) error {
	tree, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return err
	}
	faults := appendFaults(nil, tree, message.NewPrinter(language.English))
	slices.Sort(faults)
	faults = slices.Compact(faults)
	if len(faults) > faultsShown {
		faults = append(faults[:faultsShown], "and more")
	}
	return errors.New(strings.Join(faults, "; "))
}

func appendFaults(faults []string, e *jsonschema.ValidationError, printer *message.Printer) []string {
	// The causes of these are about a name or about items that need not match.
	var whole bool
	switch e.ErrorKind.(type) {
	case *kind.PropertyNames, *kind.Contains, *kind.MinContains:
		whole = true
	}
	if whole || len(e.Causes) == 0 {
		var at jsontext.Pointer
		for _, token := range e.InstanceLocation {
			at = at.AppendToken(token)
		}
		return append(faults, fmt.Sprintf("at %s: %s", place(string(at)), shorten(e.ErrorKind.LocalizedString(printer))))
	}
	for _, cause := range e.Causes {
		if len(faults) == faultsRead {
			break
		}
		faults = appendFaults(faults, cause, printer)
	}
	return faults
}

// place shows a JSON pointer, which is made of untrusted names.
func place(pointer string) string {
	if pointer == "" {
		return "the top"
	}
	return strconv.Quote(shorten(pointer))
}

func shorten(text string) string {
	if short := fmt.Sprintf("%.*s", maxRunes, text); len(short) < len(text) {
		return short + "…"
	}
	return text
}
