package cli

import (
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/deerflow-wasm/deerflow/internal/testing/surface"
)

func TestTheCommandsAndFlagsAreAsPromised(t *testing.T) {
	surface.Check(t, "commands.txt", spellings(newRootCommand()))
}

func spellings(cmd *cobra.Command) []string {
	lines := []string{cmd.CommandPath()}
	for _, sub := range cmd.Commands() {
		lines = append(lines, spellings(sub)...)
	}
	add := func(flag *pflag.Flag) {
		lines = append(lines, cmd.CommandPath()+" --"+flag.Name+" "+flag.Value.Type()+" ("+flag.DefValue+")")
		if flag.Shorthand != "" {
			lines = append(lines, cmd.CommandPath()+" -"+flag.Shorthand+" is --"+flag.Name)
		}
	}
	if !cmd.HasSubCommands() {
		cmd.LocalFlags().VisitAll(add)
		cmd.InheritedFlags().VisitAll(add)
	}
	return lines
}
