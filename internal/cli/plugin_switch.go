package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/deerflow-wasm/deerflow/internal/app/install"
	"github.com/deerflow-wasm/deerflow/internal/config"
)

func newEnableCommand() *cobra.Command {
	return newSwitchCommand("enable", "Switch a plugin on in the configuration", func(file *config.PluginFile, r config.Record) error {
		switch {
		case r.Python != "":
			return errors.New(r.Python)
		case r.Err != nil: // with which the server would refuse the whole file
			return fmt.Errorf("%w; correct that first", r.Err)
		}
		return file.Change(r, install.SwitchesOn...)
	})
}

func newDisableCommand() *cobra.Command {
	return newSwitchCommand("disable", "Keep a plugin from loading, and keep its settings and data", func(file *config.PluginFile, r config.Record) error {
		return file.Change(r, config.Setting(false, "enabled"))
	})
}

func newSwitchCommand(verb, short string, flip func(*config.PluginFile, config.Record) error) *cobra.Command {
	var flags serverFlags
	cmd := &cobra.Command{
		Use:               verb + " NAME",
		Short:             short,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: flags.completePluginName,
		RunE: func(cmd *cobra.Command, args []string) error {
			file, err := config.OpenPluginFile(flags.config)
			if err != nil {
				return err
			}
			r, err := file.Find(args[0])
			if err != nil {
				return err
			}
			if err := flip(file, r); err != nil {
				return err
			}
			tell(cmd, "%s is %sd in %s.", r.Name, verb, file.Path)
			if verb == "enable" && len(r.Unset) > 0 {
				tell(cmd, "It needs $%s, which has no value here. The server will not start or reload without one.", r.Unset[0])
			}
			tellToReload(cmd)
			return nil
		},
	}
	flags.register(cmd)
	return cmd
}

func (f *serverFlags) completePluginName(_ *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	if file, err := config.OpenPluginFile(f.config); err == nil && len(args) == 0 {
		for _, r := range file.Records {
			names = append(names, r.Name)
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
