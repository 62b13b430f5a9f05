// Package cli is the deerflow command.
//
// Results go to standard output, and logs and progress to standard error. The exit
// status is 0 for success, 1 for a failed check or call, and 2 for wrong usage.
// chat has further ones, for a reply that is not whole.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "deerflow",
		Short:         "An AI agent with plugins that run in a WebAssembly sandbox",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("deerflow {{.Version}}\n")
	root.AddCommand(
		newRunCommand(), newChatCommand(), newDoctorCommand(), newRuntimeCommand(), newMCPCommand(), newPluginCommand(),
		newUserCommand(), newTokenCommand(), newReloadCommand(), newBackupCommand(), newRestoreCommand(), newMigrateCommand(), newVersionCommand(),
	)
	root.InitDefaultCompletionCmd()
	requireSubcommands(root)
	return root
}

// Main runs the command that the process's arguments name, and gives its exit status.
func Main() int {
	root := newRootCommand()
	// Whatever cobra refuses before a command starts is wrong usage.
	started := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		started = true
		supplyPython(cmd)
		return checkDataDir(cmd)
	}
	cmd, err := root.ExecuteC()
	if err == nil {
		return 0
	}
	fmt.Fprintln(cmd.ErrOrStderr(), "deerflow:", explainDataDir(cmd, err))
	if unfinished, ok := errors.AsType[unfinishedError](err); ok {
		return unfinished.exitStatus()
	}
	if _, isUsage := errors.AsType[usageError](err); started && !isUsage {
		return 1
	}
	if cmd.HasSubCommands() {
		fmt.Fprint(cmd.ErrOrStderr(), "\n", cmd.UsageString())
	} else {
		fmt.Fprintf(cmd.ErrOrStderr(), "Usage: %s\nRun '%s --help' for more.\n", cmd.UseLine(), cmd.CommandPath())
	}
	return 2
}

// usageError is a mistake in the command line.
type usageError struct{ error }

func usagef(format string, args ...any) error {
	return usageError{fmt.Errorf(format, args...)}
}

// requireSubcommands makes a group with no known subcommand wrong usage. Cobra
// would print the help and report success.
func requireSubcommands(group *cobra.Command) {
	if !group.HasSubCommands() {
		return
	}
	for _, cmd := range group.Commands() {
		requireSubcommands(cmd)
	}
	group.Args = cobra.ArbitraryArgs
	group.DisableFlagsInUseLine = true
	group.FParseErrWhitelist.UnknownFlags = true // a misspelt command is the better thing to report
	group.RunE = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return usagef("a command is needed")
		}
		return usagef("unknown command %q", args[0])
	}
}

// untilStopped gives a context that ends at Ctrl-C or SIGTERM. A second signal
// ends the process at once.
func untilStopped(cmd *cobra.Command) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}
