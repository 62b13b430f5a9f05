package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"strconv"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/deerflow-wasm/deerflow/internal/app"
	"github.com/deerflow-wasm/deerflow/internal/config"
	"github.com/deerflow-wasm/deerflow/internal/store"
)

type runCommand struct {
	serverFlags
	listen string
	dev    bool
}

func newRunCommand() *cobra.Command {
	var c runCommand
	cmd := &cobra.Command{
		Use:   "run [BUNDLE...]",
		Short: "Serve the agent and plugins over HTTP",
		Long: `Serve the agent and plugins over HTTP, until Ctrl-C or SIGTERM.

The plugins are those in the configuration, then the bundles named here, which are
enabled and have no grants. One that fails to load is logged, and the rest serve.`,
		Example: "  deerflow run --dev examples/notes examples/bookmarks",
		RunE:    c.run,
	}
	c.register(cmd)
	cmd.Flags().StringVar(&c.listen, "listen", app.DefaultListen, "`HOST:PORT` to serve on; port 0 takes any that is free")
	cmd.Flags().BoolVar(&c.dev, "dev", false, "build source folders, grant the named bundles what they ask, and reload them on change")
	return cmd
}

func (c *runCommand) run(cmd *cobra.Command, paths []string) error {
	for _, path := range paths {
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("there is no bundle at %s", path)
		}
	}
	ctx, stop := untilStopped(cmd)
	defer stop()
	err := c.start(ctx, cmd, paths)
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		return nil // stopped while starting
	}
	return err
}

// start takes the port first, so that a busy one is named before any slow work.
func (c *runCommand) start(ctx context.Context, cmd *cobra.Command, paths []string) (err error) {
	hangups := catchHangups()
	listener, err := listen(c.listen)
	if err != nil {
		return err
	}
	defer listener.Close()

	settings, err := config.Load(c.config)
	if err != nil {
		return err
	}
	logger, closeLog, err := newServerLogger(cmd, settings.Observability)
	if err != nil {
		return err
	}
	defer closeLog()
	options := app.Options{ConfigPath: c.config, Config: settings, DataDir: c.dataDir, Logger: logger, Plugins: bundleSources(paths)}
	options.NoWaitForPython = !c.dev // An author has nothing to use until their plugin has loaded.
	var dev *workbench
	if c.dev {
		if dev, err = newWorkbench(options.Plugins, c.dataDir, logger); err != nil {
			return err
		}
		defer dev.close()
		options.Plugins, options.Builds = dev.buildAll(ctx), dev.status
	}
	server, err := app.Open(ctx, options)
	if errors.Is(err, store.ErrLocked) {
		return fmt.Errorf("%w; stop it, or choose another folder with --data-dir", err)
	} else if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Close()) }()
	if traces := settings.Observability.Traces; traces.Endpoint != "" {
		if err := server.Observer.Export(ctx, traces, logger); err != nil {
			return fmt.Errorf("observability.traces: %w", err)
		}
		defer server.Observer.Close()
	}

	defer hangups.reload(ctx, server)()
	if dev != nil {
		defer dev.watch(ctx, server)()
	}
	return serve(ctx, cmd.ErrOrStderr(), logger, server, listener, c.dataDir)
}

func listen(address string) (net.Listener, error) {
	_, port, err := net.SplitHostPort(address)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		return nil, usagef("--listen %q is not HOST:PORT, such as 127.0.0.1:2026", address)
	}
	listener, err := net.Listen("tcp", address)
	switch {
	case errors.Is(err, syscall.EADDRINUSE):
		return nil, fmt.Errorf("%w; stop what has that port, or choose another address with --listen", err)
	case errors.Is(err, fs.ErrPermission):
		return nil, fmt.Errorf("%w; choose a port above 1023 with --listen, or give this user the right to take that one", err)
	case err != nil:
		return nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	return listener, nil
}
