package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/deerflow-wasm/deerflow/gateway/control"
	"github.com/deerflow-wasm/deerflow/internal/app"
)

func newReloadCommand() *cobra.Command {
	var flags serverFlags
	cmd := &cobra.Command{
		Use:   "reload",
		Short: "Have the running server load its plugins again",
		Long: `Have the running server read plugins and trusted_keys in its configuration again,
and every bundle. SIGHUP does the same. Other settings need a restart.

The set of plugins changes in one step, and calls under way finish on the version
that they began on. A bundle that fails leaves its old version serving, and makes
the exit status 1. With PostgreSQL, every gateway reloads from its own files.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			reply, err := flags.pluginTask(cmd.Context(), app.PluginRequest{Task: app.TaskReload})
			if errors.Is(err, app.ErrNoDatabase) || err == nil && len(reply.Servers) == 0 {
				return fmt.Errorf("%s: %w; give the server's folder with --data-dir", flags.dataDir, control.ErrNoServer)
			} else if err != nil {
				return err
			}
			var failed error
			for _, server := range reply.Servers {
				where := ""
				if len(reply.Servers) > 1 {
					where = server.Server + ": "
				}
				failed = errors.Join(failed, printReload(cmd, where, server))
			}
			return failed
		},
	}
	flags.register(cmd)
	return cmd
}

// printReload lists the plugins that loaded. Its error has the others.
func printReload(cmd *cobra.Command, where string, server app.ServerReport) (failed error) {
	if server.Failure != "" {
		return fmt.Errorf("%snothing has changed: %s", where, inert(server.Failure))
	}
	if len(server.Plugins) == 0 {
		fmt.Fprintf(cmd.OutOrStdout(), "%sno plugins are loaded now\n", where)
	}
	for _, p := range server.Plugins {
		switch {
		case p.Failure == "":
			fmt.Fprintln(cmd.OutOrStdout(), oneLine(strings.TrimSpace(fmt.Sprintf("%sloaded %s %.40s", where, p.Name, p.Version))))
		case p.Namespace != "":
			failed = errors.Join(failed, fmt.Errorf("%s%q failed to load, and its old version is still serving: %s", where, p.Name, oneLine(p.Failure)))
		default:
			failed = errors.Join(failed, fmt.Errorf("%s%q failed to load: %s", where, p.Name, oneLine(p.Failure)))
		}
	}
	return failed
}

// hangups holds a SIGHUP until there is a server to reload. Any that come during a
// reload lead to one more.
type hangups chan os.Signal

// catchHangups keeps SIGHUP from ending the process, from now until it exits.
func catchHangups() hangups {
	h := make(hangups, 1)
	signal.Notify(h, syscall.SIGHUP)
	return h
}

// reload acts on the signals in the background, until ctx ends or stop is called.
func (h hangups) reload(ctx context.Context, a *app.App) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var loop sync.WaitGroup
	loop.Go(func() {
		for {
			select {
			case <-h:
				_, _ = a.Reload(ctx, nil) // which logs how it went
			case <-ctx.Done():
				return
			}
		}
	})
	return func() {
		cancel()
		loop.Wait()
	}
}
