package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	_ "github.com/deerflow-wasm/deerflow" // sets scaffold.Kit
	"github.com/deerflow-wasm/deerflow/internal/author/scaffold"
)

const nextSteps = `Made a plugin with a page, actions, tools and tests. In its folder:

  deerflow plugin test    builds it, and runs its tests
  deerflow run --dev .    serves it, and rebuilds it on change
`

const rustNeeds = `
It needs Rust with the target wasm32-unknown-unknown. Its first build downloads
the crates that the PDK uses, unless Cargo already has them.
`

func newNewCommand() *cobra.Command {
	var language string
	cmd := &cobra.Command{
		Use:   "new DIR",
		Short: "Start a plugin, and print its folder",
		Long: `Write a working plugin into DIR, which must be new or empty, and name it after DIR.

It has a page, actions, tools, tests, a GitHub workflow and its own copy of the PDK.
In Go it builds with no network. In Rust, Cargo needs to download its crates once.`,
		Example: "  deerflow plugin new reading-list --lang rust",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if args[0] == "" {
				return usagef("DIR is empty; write . for the current folder")
			}
			if err := scaffold.Write(args[0], language); err != nil {
				return err
			}
			cmd.PrintErr(nextSteps)
			if language == "rust" {
				cmd.PrintErr(rustNeeds)
			}
			_, err := fmt.Fprintln(cmd.OutOrStdout(), args[0])
			return err
		},
	}
	registerChoice(cmd, &language, "lang", "the `LANGUAGE`", scaffold.Languages...)
	return cmd
}
