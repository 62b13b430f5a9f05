package cli

import (
	"errors"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"
)

// choice is the value of a flag that takes one of a few words, in any case.
type choice struct {
	value *string
	words []string
}

// registerChoice adds such a flag. The first of words is the default.
func registerChoice(cmd *cobra.Command, value *string, name, usage string, words ...string) {
	*value = words[0]
	cmd.Flags().Var(choice{value, words}, name, usage+": "+english.WordSeries(words, "or"))
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp))
}

func registerFormat(cmd *cobra.Command, format *string, formats ...string) {
	registerChoice(cmd, format, "format", "`FORMAT` of the output", formats...)
}

func (c choice) Type() string   { return "string" }
func (c choice) String() string { return *c.value }

func (c choice) Set(word string) error {
	word = strings.ToLower(word)
	if !slices.Contains(c.words, word) {
		return errors.New("it is not " + english.WordSeries(c.words, "or"))
	}
	*c.value = word
	return nil
}
