package cli

import (
	"github.com/spf13/cobra"
)

func newPluginCommand() *cobra.Command {
	plugin := &cobra.Command{Use: "plugin", Short: "Write, publish and install plugins"}
	group := func(id, title string, commands ...*cobra.Command) {
		plugin.AddGroup(&cobra.Group{ID: id, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = id
			plugin.AddCommand(cmd)
		}
	}
	group("write", "Writing:", newNewCommand(), newBuildCommand(), newTestCommand(), newValidateCommand(), newInspectCommand(), newCallCommand())
	group("publish", "Publishing:", newPackCommand(), newKeygenCommand(), newSignCommand(), newPushCommand())
	group("manage", "On a server:", newInstallCommand(), newListCommand(), newEnableCommand(), newDisableCommand(), newRemoveCommand())
	return plugin
}
