package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	_ "github.com/deerflow-wasm/deerflow" // sets guestbuild.Kit
	"github.com/deerflow-wasm/deerflow/internal/author/guestbuild"
	"github.com/deerflow-wasm/deerflow/internal/author/scaffold"
)

const nextSteps = `Made a plugin with a page, actions, tools and tests. In its folder:

  deerflow plugin test    builds it, and runs its tests
  deerflow run --dev .    serves it, and rebuilds it on change
`

func newNewCommand() *cobra.Command {
	var name string
	var names []string
	for _, language := range guestbuild.Languages {
		names = append(names, language.Name)
	}
	cmd := &cobra.Command{
		Use:   "new DIR",
		Short: "Start a plugin, and print its folder",
		Long: `Write a working plugin into DIR, which must be new or empty, and name it after DIR.

It has a page, actions, tools, tests, a GitHub workflow and its own copy of the PDK.
In TypeScript it needs no toolchain, and in Python only pip, to fetch deerflow's own
Python once. In Go it builds with no network. In Rust, Cargo needs to
download its crates once.`,
		Example: "  deerflow plugin new reading-list --lang rust",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if args[0] == "" {
				return usagef("DIR is empty; write . for the current folder")
			}
			language := guestbuild.Languages[slices.Index(names, name)]
			if err := scaffold.Write(args[0], language); err != nil {
				return err
			}
			cmd.PrintErr(nextSteps)
			if language.Advice != "" {
				cmd.PrintErrf("\n%s\n", language.Advice)
			}
			_, err := fmt.Fprintln(cmd.OutOrStdout(), args[0])
			return err
		},
	}
	registerChoice(cmd, &name, "lang", "the `LANGUAGE`", names...)
	return cmd
}
